"""Patch features of the user's own, from a file, an array, a function or a feature type."""
