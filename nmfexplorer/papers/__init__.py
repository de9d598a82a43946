"""The tables, figures and claims of the two papers, measured on a collection."""
