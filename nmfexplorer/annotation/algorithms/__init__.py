"""The numerical routines that the annotation methods are built from."""
