"""One open collection, without Qt: its stages, edits, undo and saving."""
