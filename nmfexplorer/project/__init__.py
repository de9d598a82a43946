"""What is kept of a user's work: settings, edits and fits, and the file that holds them."""
