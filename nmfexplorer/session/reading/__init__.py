"""Filling the cache with each photo's features, and giving results meanwhile."""
