"""Suggesting keywords for a user's own collection, and choosing which to ask about."""
