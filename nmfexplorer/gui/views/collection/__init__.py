"""Browsing, searching and tagging the photos."""
