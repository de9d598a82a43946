"""Results → files, all written through one guard that protects the user's own."""
