"""Finding the bases of a collection, the segments that show them, and their scores."""
