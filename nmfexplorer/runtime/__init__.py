"""Internal. Progress and cancellation, errors, files, the disk cache and the pool of workers."""
