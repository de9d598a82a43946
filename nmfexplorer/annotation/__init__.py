"""Predicting keywords for photos, choosing what to ask the user, and scoring both."""
