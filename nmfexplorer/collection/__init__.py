"""A folder → photos with their keywords and outlines."""
