"""Internal. Results → files."""
