"""Internal. Bases, and the segments that show them."""
