"""Collections to try: the painted demo, and downloads of public data sets."""
