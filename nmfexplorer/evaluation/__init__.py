"""Splits, scores over them, sweeps, rank advice and clusters."""
