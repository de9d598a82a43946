"""The Curves view: scores over rank and sparseness."""
