"""What fitted bases mean: their names, how common they are and which are alike."""
