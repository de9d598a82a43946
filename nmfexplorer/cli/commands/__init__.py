"""One file for each command; its `run` is the command."""
