"""Editing a collection's keywords, and suggesting and explaining more."""
