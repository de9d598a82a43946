"""The Curves view: scores over rank and sparseness, and learning curves."""
