"""Explaining a predicted keyword by a region of the photo, and by similar training photos."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.retrieval import photo_rows
from nmfexplorer.annotation.training import Model
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import dense, unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_MOST_SOURCES = 8
_MOST_OF_EACH_KIND = 2000  # photos with the word, and without
_FULL_FROM = 0.92  # this quantile, so that one peak does not dim the rest
_BLUR = 0.035  # of the photo's longer side


@dataclass(frozen=True, eq=False)
class Explanation:
    #: float32 over the photo, 1 where support is strongest. Zeros if no part supports the
    #: word, or if its terms have no positions.
    region: Array
    #: Training photos that have the word, as positions among them, the most influential first.
    sources: tuple[int, ...]


def explain(
    model: Model,
    training: Observations,
    query: Observations,
    located: LocatedTerms,
    word: int,
    shape: tuple[int, int],
    progress: Progress,
) -> Explanation:
    """Explain one word for one photo, given as `query` and `located`, whatever the method.

    `shape` is the (rows, columns) of the region.
    """
    has_word = model.keywords[:, word]
    if not has_word.any():
        return Explanation(np.zeros(shape, np.float32), ())
    neighbours = model.respond(query, progress.quiet()).neighbours
    assert neighbours is not None
    with single_threaded_blas():
        sources = _sources(training, query, neighbours[0], has_word)
    # A term that is repeated says less each time, so that a wide sky does not drown a small car.
    repeats = np.bincount(located.terms)[located.terms]
    support = _term_support(training, has_word)[located.terms] / repeats**0.25
    return Explanation(_heat_map(located.positions, support, shape), sources)


def _rows(counts: Matrix) -> Matrix:
    return unit_rows(photo_rows(Observations(sparse.csc_array(counts).sqrt())))


def _sources(
    training: Observations, query: Observations, neighbours: Array, has_word: Array
) -> tuple[int, ...]:
    """The method's own neighbours that have the word, then the most similar others that do."""
    positives = np.flatnonzero(has_word)
    similarities = dense(_rows(training.counts[:, positives]) @ _rows(query.counts).T).ravel()
    others = positives[np.argsort(-similarities, kind="stable")[:_MOST_SOURCES]]
    ordered = dict.fromkeys([*neighbours[has_word[neighbours]].tolist(), *others.tolist()])
    return tuple(ordered)[:_MOST_SOURCES]


def _term_support(training: Observations, has_word: Array) -> Array:
    """How much more of each visual term the photos with the word hold than those without.

    The weights of a regression outline objects less well: they spread over the background.
    """
    support = np.zeros(training.counts.shape[0])
    for sign, photos in ((1, np.flatnonzero(has_word)), (-1, np.flatnonzero(~has_word))):
        if len(photos):
            sample = photos[:: len(photos) // _MOST_OF_EACH_KIND + 1]
            support += sign * np.asarray(_rows(training.counts[:, sample]).mean(axis=0)).ravel()
    return support


def _heat_map(positions: Array, support: Array, shape: tuple[int, int]) -> Array:
    """The local mean of the support, squared for contrast, and fading where terms are few."""
    from scipy import ndimage

    x, y = positions.T
    totals, density = (
        ndimage.gaussian_filter(
            np.histogram2d(y, x, shape, [(0, 1), (0, 1)], weights=weights)[0], _BLUR * max(shape)
        )
        for weights in (support, None)
    )
    region = (np.maximum(totals, 0) / (density + 0.2 * density.mean() + 1e-12)) ** 2
    full = max(np.quantile(region, _FULL_FROM), 0.3 * region.max()) or 1
    return np.minimum(region / full, 1).astype(np.float32)
