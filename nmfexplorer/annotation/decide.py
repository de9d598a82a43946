"""Choosing keywords from a response. Quick, so that M and the word count can follow a slider."""

import numpy as np

from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Prediction, Response
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import largest


def decide(
    response: Response, keywords: Array, decision: Decision, true_counts: Array | None = None
) -> Prediction:
    """Choose each query's words. `keywords` are the training photos', bool photos × words."""
    if not decision.generates and (decision.neighbours or response.word_counts is None):
        return _propagate(response, keywords, decision.neighbours or 1)
    scores = response.scores
    if scores is None:
        votes = _votes(response, keywords, MAX_NEIGHBOURS)
        scores = np.where(keywords.any(axis=0), votes, -np.inf)
    measure = scores if response.confidences is None else response.confidences
    eligible = np.isfinite(scores)
    if decision.threshold is not None:
        eligible &= measure > decision.threshold
    counts = _word_counts(response, decision, true_counts)
    chosen = eligible if counts is None else _best(scores, eligible, counts)
    return Prediction(chosen, scores, measure.clip(0, 1), None)


def vote_weights(count: int) -> Array:
    """Return the shares of `count` neighbours in a vote, the i-th counting 1 / i.

    Ranks are used because similarities are on another scale in every method.
    """
    weights = 1 / np.arange(1, count + 1, dtype=np.float32)
    return weights / weights.sum()


def _propagate(response: Response, keywords: Array, count: int) -> Prediction:
    votes = _votes(response, keywords, count)
    return Prediction(votes > 0, votes, votes, count)


def _votes(response: Response, keywords: Array, count: int) -> Array:
    """Return the weighted share of the nearest photos that have each word."""
    assert response.neighbours is not None
    neighbours = response.neighbours[:, :count]
    votes = np.zeros((len(neighbours), keywords.shape[1]), np.float32)
    for photos, weight in zip(neighbours.T, vote_weights(neighbours.shape[1]), strict=True):
        votes += keywords[photos] * weight
    return np.minimum(votes, 1, out=votes)


def _word_counts(response: Response, decision: Decision, true_counts: Array | None) -> Array | None:
    if decision.words == "truth":
        if true_counts is None:
            raise InputError(
                "Only photos that already have keywords have a true word count. Give a number."
            )
        return true_counts
    if decision.words is not None:
        return np.array([min(decision.words, np.iinfo(np.int32).max)])
    return response.word_counts if decision.threshold is None else None


def _best(scores: Array, eligible: Array, counts: Array) -> Array:
    most = int(np.clip(counts.max(initial=1), 1, scores.shape[1]))
    order = largest(np.where(eligible, scores, -np.inf), most)
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, order, np.arange(most) < counts[:, None], axis=1)
    return chosen & eligible
