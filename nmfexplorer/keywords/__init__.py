"""A keyword as a path in a tree, the user's answers, and the photos × keywords matrix."""
