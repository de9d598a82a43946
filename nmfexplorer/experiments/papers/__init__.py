"""Internal. The tables and figures of the two papers, measured on any collection."""
