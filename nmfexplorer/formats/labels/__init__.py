"""Readers of keywords and outlines: a module for each format, which declares a `LabelFormat`."""
