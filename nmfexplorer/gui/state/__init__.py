"""What the window knows about the open collection. No widgets."""
