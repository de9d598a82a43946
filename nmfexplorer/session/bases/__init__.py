"""Finding the bases of a collection, and naming, judging and steering them."""
