"""Accepting and rejecting keywords, from the keyboard."""
