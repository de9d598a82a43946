"""V → W and H. Arrays in, arrays out."""
