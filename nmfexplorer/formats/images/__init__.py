"""Decoding photos, and telling one picture from another."""
