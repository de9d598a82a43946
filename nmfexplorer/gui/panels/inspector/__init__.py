"""The panel that shows one photo."""
