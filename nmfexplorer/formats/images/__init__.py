"""Decoding image files, and telling which picture a file holds."""
