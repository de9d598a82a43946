"""Internal. Keywords for photos, and their scores."""
