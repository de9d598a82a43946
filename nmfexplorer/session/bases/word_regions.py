"""Finding the regions of a collection that show a word."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.interpretation.naming import Looks, word_scores
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.features.embeddings import Embedder
from nmfexplorer.features.words import word_vectors
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.meaning import GOOD
from nmfexplorer.session.bases.discovery import discoverer
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.search.photo_search import describer, word_features
from nmfexplorer.session.workspace import Workspace

_PHOTOS = 12
_LEVELS = slice(-6, None, 2)  # of the cuts: 3, 7 and 11 segments, on the finer grid


def regions_showing(
    workspace: Workspace, found: Discovery, word: str, tagged: Array | None, progress: Progress
) -> list[tuple[int, Array]]:
    """(photo, mask) of the segment that best fits the word, in each photo that best fits it.

    `tagged` marks the photos that have it as a keyword; without any, the features must know words.
    A segment fits if its terms are peculiar to the word's photos, and if it looks like the word.
    Looks alone would choose the sky around an aeroplane, whose patches know the whole photo.
    """
    from nmfexplorer.discovery.cuts.normalized_cuts import segmentations  # these load Numba
    from nmfexplorer.discovery.steering.proposals import peculiarity

    features, scores, look = found.features, None, None
    if knows_words(workspace, features):
        looks = describer(workspace, word_features(features), progress)
        scores, look = looks.scores(word, progress), _look(looks.embedder, word, progress)
        tagged = scores >= GOOD if tagged is None else tagged
    if tagged is None or not tagged.any():
        return []
    finder = discoverer(workspace, features, progress)
    V = finder.matrix(found.bases, progress)
    peculiar = peculiarity(V, tagged)
    if scores is None:
        scores = (peculiar @ V) / np.maximum(V.sum(axis=0), 1e-12)
    fitting = np.flatnonzero(tagged)
    photos = fitting[np.argsort(-scores[fitting], kind="stable")[:_PHOTOS]].tolist()

    def best_region(position: int) -> tuple[int, Array] | None:
        photo = workspace.collection.photos[position]
        with suppress(InputError):
            cuts = segmentations(photo)[_LEVELS]
            masks = [cut == each for cut in cuts for each in np.unique(cut)]
            columns = [finder.region_column(found.bases, position, m, progress) for m in masks]
            fits = _standardised(np.square(columns) @ peculiar)
            fits += _standardised(look(photo, masks)) if look else 0
            return position, masks[int(fits.argmax())]
        return None

    return list(filter(None, parallel_map(best_region, photos, progress, f"Looking for {word}")))


def _look(
    network: Embedder, word: str, progress: Progress
) -> Callable[[Photo, Sequence[Array]], Array]:
    """A function that scores regions of a photo by how much they look like the word."""
    wanted = word_vectors(network, [word], progress)
    wanted -= word_vectors(network, everyday_words(), progress).mean(axis=0)

    def pooled(rows: Array) -> Array:
        return network.space.pool(rows) if len(rows) else np.zeros(network.width)

    def score(photo: Photo, masks: Sequence[Array]) -> Array:
        sides = np.array([[*map(pooled, network.mean_descriptors(photo, m))] for m in masks])
        fits = word_scores(Looks(sides[:, 0], sides[:, 1], network.logit_scale), wanted)[:, 0]
        return np.nan_to_num(fits, neginf=0)

    return score


def _standardised(values: Array) -> Array:
    return (values - values.mean()) / (values.std() or 1)
