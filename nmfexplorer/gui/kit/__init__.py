"""Widgets, painting and background tasks that know nothing of a session."""
