"""Exporting where some words lie in every photo: label maps, and outlines for a training set."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmfexplorer.export.outlines import OutlineClass
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.formats.files import File
from nmfexplorer.formats.text import TextDecoder
from nmfexplorer.keywords.keyword import Keyword, fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.basis_names import given_words
from nmfexplorer.session.bases.word_regions import Outliner, outliner
from nmfexplorer.session.files.outline_export import PixelRequest
from nmfexplorer.session.reading.preparation import Need
from nmfexplorer.session.results import Results

_BOTH_MODELS = "dinov2+siglip2"


def outline_features(features: FeatureSettings) -> FeatureSettings:
    """Return both models, unless these features know words through a plug-in."""
    is_plug_in = features.knows_words and "siglip2" not in features.names
    return features if is_plug_in else FeatureSettings(_BOTH_MODELS)


def numbered_words(
    names: str | os.PathLike[str] | Iterable[str], progress: Progress, encoding: str | None
) -> dict[str, int]:
    """Return each word with its line in the file, or its place in the list, counted from 1."""
    is_file = isinstance(names, str | os.PathLike)
    if not isinstance(names, str | os.PathLike | Iterable):
        raise InputError("names must be a file, or a list of words.")
    source = names if isinstance(names, str | os.PathLike) else list(names)
    words = given_words(source, progress, encoding) or ()
    lines = source if isinstance(source, list) else []
    if is_file and Path(str(source)).suffix.lower() not in (".xlsx", ".xlsm"):
        path = str(Path(str(source)).expanduser())
        lines = TextDecoder(encoding).read(File(path, path)).splitlines()
    # Blank lines and repeats count too, so each word is looked for after the one before it.
    numbers, line = {}, 0
    for word in words:
        leaf = Keyword(word).leaf.key
        later = (n for n in range(line, len(lines)) if _leaf_of_line(lines[n]) == leaf)
        numbers[str(word)] = line = next(later, line) + 1
    return numbers


@dataclass(frozen=True, eq=False)
class WordOutlines:
    """Some words in a collection's photos. With `fill`, every pixel gets its best word."""

    results: Results
    numbers: Mapping[str, int]
    fill: bool
    outliner: Outliner

    @classmethod
    def of(
        cls,
        results: Results,
        features: FeatureSettings,
        numbers: Mapping[str, int],
        fill: bool,
        progress: Progress,
    ) -> "WordOutlines":
        """Read the photos and the words."""
        results.workspace.read(features, Need.REGIONS, progress)
        return cls(
            results, numbers, fill, outliner(results.workspace, features, tuple(numbers), progress)
        )

    def label_map(self, position: int, shape: tuple[int, int]) -> Array:
        """Return the number of each pixel's word, or 0 where none fits."""
        photo = self.results.workspace.collection.photos[position]
        by_place = np.array([*self.numbers.values(), 0], np.int32)
        return by_place[self.outliner.labels(photo, shape, self.fill)]

    def write(self, request: PixelRequest, progress: Progress) -> int:
        """Return how many maps or outlines were written."""
        request.check()
        classes = [OutlineClass(word, (number - 1,)) for word, number in self.numbers.items()]
        return request.writer.write(lambda *where: self.label_map(*where) - 1, classes, progress)


def _leaf_of_line(line: str) -> str:
    return fold(Keyword(line.strip().strip('"')).leaf)
