"""One file for each annotation method: it defines `METHOD`, and is found by that."""
