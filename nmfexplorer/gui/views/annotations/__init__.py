"""Predicted beside true keywords."""
