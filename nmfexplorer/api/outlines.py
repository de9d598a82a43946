"""Where some words lie in every photo."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nmfexplorer.api.progress import run
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.files.outline_export import MAPS, PixelRequest
from nmfexplorer.session.files.word_outlines import WordOutlines

_PathLike = str | os.PathLike[str]


class Outlines:
    """Some words in every photo, as `photos.outline` returns them.

    Attributes
    ----------
    names
        The number that stands for each word in a label map → the word.
    """

    def __init__(self, found: WordOutlines, position: Callable[[_PathLike], int]) -> None:
        self._found, self._position = found, position
        self.names = {number: word for word, number in found.numbers.items()}

    def __repr__(self) -> str:
        return f"<outlines of {len(self.names)} words>"

    def label_map(self, path: _PathLike) -> Array:
        """Return each pixel's word number, or 0, at the upright photo's height × width.

        Examples
        --------
        >>> boats = photos.outline(["boat", "water"]).label_map(photos.paths[0]) == 1
        """
        position = self._position(path)
        photo = self._found.results.workspace.collection.photos[position]
        return self._found.label_map(position, (photo.height, photo.width))

    def export_label_maps(self, out: _PathLike) -> int:
        """Write each photo's `label_map` as `out/<its path>.png`, and return their number."""
        return self.export_outlines(out, MAPS)

    def export_outlines(self, out: _PathLike, format: str = "coco") -> int:
        """Write every outline as "coco" or "yolo" in the folder `out`, and return their number."""
        request = PixelRequest(self._found.results, format, Path(out).expanduser())
        return run(partial(self._found.write, request))
