"""The panels around the views: parameters, inspector and status bar."""
