"""Dialogs. None blocks: they are opened with `open` or `show`."""
