"""Internal. Tagging, reviewing and searching a collection."""
