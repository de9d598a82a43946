"""One file for each way of improving W and H, a pass at a time."""
