"""Exporting where some words lie in every photo: label maps, and outlines for a training set."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmfexplorer.export.outlines import OutlineClass
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.formats.word_list import read_numbered_words
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.arrays import Array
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
    if isinstance(names, str | os.PathLike):
        numbered = read_numbered_words(Path(names).expanduser(), progress, encoding)
        return {str(word): line for word, line in numbered.items()}
    listed = list(names) if isinstance(names, Iterable) else []
    words = given_words(listed, progress, encoding) or ()
    places = {fold(word): place for place, word in reversed(list(enumerate(listed, 1)))}
    return {str(word): places[fold(word)] for word in words}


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
