"""Inspecting one photo."""
