"""Counter-examples for when the user has tagged only one corner of the collection.

Shown nothing but stadiums, an annotator would call every photo a stadium.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Observations, Prediction, Response
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.features.graph import centred
from nmfexplorer.features.summaries import summarise_counts
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas

#: The word that counter-examples carry. No real keyword is empty.
UNFAMILIAR = ""

_SAMPLE = 600
_UNLIKELY = 0.05
_LEAST_SHARE = 0.3  # of the whole collection; chance alone would give `_UNLIKELY`
_MOST_ANSWERED = 0.3
_FEWEST, _MOST = 40, 300


def background_photos(observations: Observations, answered: Array) -> Array:
    """Some of the photos unlike all those `answered` (a mask), if there are many such.

    They teach the annotator to say "none of these". A fair sample of answers gives none.
    """
    if not 0 < answered.mean() <= _MOST_ANSWERED:
        return np.zeros(0, np.intp)
    known, unknown = (_spread(np.flatnonzero(mask), _SAMPLE) for mask in (answered, ~answered))
    seen = observations.take(np.concatenate([known, unknown]))
    rows = summarise_counts(seen.counts) if seen.summaries is None else seen.summaries
    with single_threaded_blas():
        looks = centred(rows)
        likeness = looks[len(known) :] @ looks.T
    nearest_known = likeness[:, : len(known)].max(axis=1, keepdims=True)
    closer = ((likeness[:, len(known) :] > nearest_known).sum(axis=1) - 1).clip(0) / len(unknown)
    # The chance that as many photos, drawn at random, would all lie that far away.
    strangers = unknown[(1 - closer) ** len(known) < _UNLIKELY]
    if len(strangers) / len(unknown) * (1 - answered.mean()) < _LEAST_SHARE:
        return np.zeros(0, np.intp)
    return _spread(strangers, int(np.clip(len(known), _FEWEST, _MOST)))


def choose_words(
    response: Response, words: Sequence[str], keywords: Array, decision: Decision
) -> Prediction:
    """`decide`, but a photo whose best word is `UNFAMILIAR` may get none.

    Whoever asks for a number of words still gets that many real ones.
    """
    real = np.array([word != UNFAMILIAR for word in words])
    if decision.words and response.scores is not None:
        response = replace(response, scores=np.where(real, response.scores, -np.inf))
    prediction = decide(response, keywords, decision)
    return replace(prediction, chosen=prediction.chosen & real)


def _spread(photos: Array, most: int) -> Array:
    return photos[np.linspace(0, len(photos) - 1, min(most, len(photos))).astype(int)]
