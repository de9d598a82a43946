"""Segments as pictures and outlines: montages, borders that follow edges, and polygons."""
