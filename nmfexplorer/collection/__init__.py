"""Internal. Files on disk → photos, keywords and outlines."""
