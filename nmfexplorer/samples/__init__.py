"""Collections to try the app on: the painted demo, and downloads of public data sets."""
