"""Painting the demo's scenes, each with its class mask."""
