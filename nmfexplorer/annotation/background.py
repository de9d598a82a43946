"""Negative examples for when the user has tagged only one corner of the collection.

Shown nothing but stadiums, an annotator would call every photo a stadium.
"""

import numpy as np

from nmfexplorer.annotation.model import Observations
from nmfexplorer.features.graph import centred
from nmfexplorer.features.summaries import summarise_counts
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas

#: The word that negative examples carry. No real keyword is empty.
UNFAMILIAR = Keyword("")

_SAMPLE = 600
_UNLIKELY = 0.05
_LEAST_SHARE = 0.3  # of the whole collection; chance alone would give `_UNLIKELY`
_MOST_ANSWERED = 0.3
_FEWEST, _MOST = 40, 300


def background_photos(observations: Observations, answered: Array, narrow: bool = False) -> Array:
    """Sample the photos unlike all those `answered` (a mask), to use as negative examples.

    Empty unless such photos are common, so a random sample of answers gives none. `narrow`
    keywords may fit most photos and still not the rest, so for those only the rest count.
    """
    if not answered.any() or answered.all() or (answered.mean() > _MOST_ANSWERED and not narrow):
        return np.zeros(0, np.intp)
    known, unknown = (
        _evenly_spaced(np.flatnonzero(mask), _SAMPLE) for mask in (answered, ~answered)
    )
    seen = observations.take(np.concatenate([known, unknown]))
    rows = summarise_counts(seen.counts) if seen.summaries is None else seen.summaries
    with single_threaded_blas():
        vectors = centred(rows)
        similarities = vectors[len(known) :] @ vectors.T
    nearest_known = similarities[:, : len(known)].max(axis=1, keepdims=True)
    closer = ((similarities[:, len(known) :] > nearest_known).sum(axis=1) - 1).clip(0) / len(
        unknown
    )
    # The chance that as many photos, drawn at random, would all lie that far away.
    outliers = unknown[(1 - closer) ** len(known) < _UNLIKELY]
    if len(outliers) / len(unknown) * (1 if narrow else 1 - answered.mean()) < _LEAST_SHARE:
        return np.zeros(0, np.intp)
    return _evenly_spaced(outliers, int(np.clip(len(known), _FEWEST, _MOST)))


def _evenly_spaced(photos: Array, most: int) -> Array:
    return photos[np.linspace(0, len(photos) - 1, min(most, len(photos))).astype(int)]
