"""One module for each feature type, named after it and defining `FEATURE`."""
