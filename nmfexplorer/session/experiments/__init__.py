"""Scoring methods on held-out photos, and comparing runs."""
