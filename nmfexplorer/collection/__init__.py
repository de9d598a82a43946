"""A folder → photos with their keywords and outlines. Start at `reader.read_collection`."""
