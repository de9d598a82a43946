"""The open session with Qt signals, autosave and navigation. It has no widgets."""
