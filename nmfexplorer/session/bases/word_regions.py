"""Finding where in the photos some words lie."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.interpretation.outlines import (
    Box,
    WordFamilies,
    backdrop_handicaps,
    best_words,
    match_box,
    match_mask,
    surest_mask,
)
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.features.region_vectors import SHOWN, RegionVectors
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.keywords.everyday import is_scene
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map, single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.interpretation.word_space import WordSpace

__all__ = ["Box", "Outliner", "outliner", "regions_showing", "seen_at", "word_boxes"]

_PHOTOS = 12
_LEVELS = slice(-6, None, 2)  # of the cuts: 3, 7 and 11 segments, on the finer grid


class Example(NamedTuple):
    """Where a word is in one photo. The masks cover the whole photo."""

    photo: int
    mask: Array
    surroundings: Array  # where it surely is not


@dataclass(frozen=True, eq=False)
class Outliner:
    """Outlines some words in any photo. Its methods raise `InputError` for an unreadable one."""

    space: "WordSpace"
    words: tuple[str, ...]
    rows: Array  # of the words
    things: Array  # whether each word is for one
    families: WordFamilies

    @classmethod
    def of(cls, space: "WordSpace", words: Sequence[str], progress: Progress) -> "Outliner":
        rows, families = space.words(words, progress), space.families(words, progress)
        return cls(space, tuple(words), rows, space.are_things(rows), families)

    def fits(self, photo: Photo) -> tuple[Array, Array]:
        """Return how well each word fits each part (words × parts), and the part of each pixel."""
        with single_threaded_blas():
            vectors, part_map = self._parts(photo)
            return self._fits(vectors, part_map).T, part_map

    def coarse_labels(self, photo: Photo, fill: bool = False) -> Array:
        """Return each pixel's word, or -1 where none fits, on a small grid over the photo."""
        with single_threaded_blas():
            vectors, part_map = self._parts(photo)
            fits = None if fill else self._fits(vectors, part_map)
            return best_words(vectors, self.rows, self.things, fits)[part_map]

    def labels(self, photo: Photo, shape: tuple[int, int], fill: bool = False) -> Array:
        """Return `coarse_labels` at (rows, columns), with borders on the photo's edges."""
        from nmfexplorer.discovery.drawing.snapping import snapped_labels

        return snapped_labels(self.coarse_labels(photo, fill), photo, shape)

    def boxes(self, photo: Photo) -> list[Box | None]:
        """Return where each word lies. A scene, or a word that fits no one place, gives None."""
        fits, part_map = self.fits(photo)
        pairs = zip(self.words, fits, strict=True)
        return [None if is_scene(word) else match_box(row, part_map) for word, row in pairs]

    def _parts(self, photo: Photo) -> tuple[RegionVectors, Array]:
        source = self.space.source
        return self.space.vectors_of([source.parts(photo)]), source.part_map(photo)

    def _fits(self, vectors: RegionVectors, part_map: Array) -> Array:
        """Return parts × words. The water round a boat says "boat" too, and so counts less."""
        (fits,), (stuff,) = self.families.fits(vectors), vectors.fits(self.space.stuff)
        fits[:, self.things] -= backdrop_handicaps(stuff, part_map)[:, None]
        return fits


@stage(keep=2)
def outliner(
    workspace: Workspace, features: FeatureSettings, words: tuple[str, ...], progress: Progress
) -> Outliner:
    if not knows_words(workspace, features):
        raise InputError("Outlining words needs the pretrained models: choose DINOv2 + SigLIP 2.")
    return Outliner.of(workspace.word_space(features, progress), words, progress)


def seen_at(
    workspace: Workspace, features: FeatureSettings, case: tuple[int, str], progress: Progress
) -> Box | None:
    """Return the box round where a keyword is seen in a photo, given as (photo, keyword)."""
    position, word = case
    with suppress(InputError):
        photo = workspace.collection.photos[position]
        return outliner(workspace, features, (word,), progress).boxes(photo)[0]
    return None


def word_boxes(
    space: "WordSpace", photos: Sequence[Photo], words: Sequence[str], progress: Progress
) -> list[Box | None]:
    """Return for each photo the box round all those of the words that lie in one place."""
    if not words:
        return [None] * len(photos)
    outliner = Outliner.of(space, words, progress)

    def box(photo: Photo) -> Box | None:
        with suppress(InputError):
            if boxes := list(filter(None, outliner.boxes(photo))):
                left, top, right, bottom = zip(*boxes, strict=True)
                return min(left), min(top), max(right), max(bottom)
        return None

    return list(parallel_map(box, photos, progress, "Outlining"))


def regions_showing(
    workspace: Workspace, found: Discovery, word: str, tagged: Array | None, progress: Progress
) -> list[Example]:
    """Return what the word stands for, in the photos that show it best.

    `tagged` marks the photos that have it as a keyword; without any, the features must know words.
    """
    if knows_words(workspace, found.features):
        space = workspace.word_space(found.features, progress)
        regions = workspace.region_vectors(found.features, progress)
        fits = space.families([word], progress).fits(regions)[..., 0]
        best = fits.max(axis=1)
        scores = workspace.subset.spread(np.exp(best) * (best >= SHOWN))
        shown = scores > 0 if tagged is None else (scores > 0) & tagged
        if tagged is None or 2 * shown.sum() >= tagged.sum():  # or it is a name such as "Gran"
            outliner, photos = Outliner.of(space, [word], progress), workspace.collection.photos
            examples = []
            for position in _best_photos(scores, shown):
                with suppress(InputError):
                    (row,), part_map = outliner.fits(photos[position])
                    match = match_mask(row, part_map)
                    if match is not None:
                        examples.append(Example(position, surest_mask(row, part_map), ~match))
            return examples
    return [] if tagged is None else _peculiar_regions(workspace, found, word, tagged, progress)


def _peculiar_regions(
    workspace: Workspace, found: Discovery, word: str, tagged: Array, progress: Progress
) -> list[Example]:
    """Return the segments whose terms are most peculiar to the `tagged` photos."""
    from nmfexplorer.discovery.cuts.normalized_cuts import segmentations  # these load Numba
    from nmfexplorer.discovery.steering.proposals import peculiarity

    finder = discoverer_for(workspace, found, progress)
    V = finder.matrix(found.bases, progress)
    peculiar = peculiarity(V, tagged)
    photos = _best_photos((peculiar @ V) / np.maximum(V.sum(axis=0), 1e-12), tagged)

    def best_region(position: int) -> Example | None:
        with suppress(InputError):
            cuts = segmentations(workspace.collection.photos[position])[_LEVELS]
            masks = [cut == each for cut in cuts for each in np.unique(cut)]
            columns = [finder.region_column(found.bases, position, m, progress) for m in masks]
            best = masks[int(np.argmax(np.square(columns) @ peculiar))]
            return Example(position, best, np.zeros_like(best))
        return None

    return list(filter(None, parallel_map(best_region, photos, progress, f"Looking for {word}")))


def _best_photos(scores: Array, among: Array) -> list[int]:
    photos = np.flatnonzero(among)
    return photos[np.argsort(-scores[photos], kind="stable")[:_PHOTOS]].tolist()
