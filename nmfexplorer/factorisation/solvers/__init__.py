"""The algorithms that minimise ‖V − WH‖, one to a file."""
