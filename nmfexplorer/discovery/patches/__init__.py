"""Discovery at the fineness of patches: the parts of a basis, and bases of colour alone."""
