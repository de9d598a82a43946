"""Bytes ↔ values: images, their metadata and label files. Nothing here knows a collection."""
