"""Keeping a project's keywords in step with the files that other programs change too."""
