"""Bytes ↔ values: images, their metadata, and label files."""
