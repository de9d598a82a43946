"""Progress, errors, atomic files, the cache, the pool of workers and the registry of parts."""
