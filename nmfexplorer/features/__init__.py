"""Pixels → descriptors with positions → visual terms → V; whole-photo vectors."""
