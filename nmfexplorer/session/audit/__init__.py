"""Auditing a collection: which bases go with which groups, and which labels look wrong."""
