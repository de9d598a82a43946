"""The Collection view: browsing, searching and tagging the photos."""
