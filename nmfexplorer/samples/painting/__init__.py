"""Painting the synthetic outdoor scenes of the demo."""
