"""Internal. The window."""
