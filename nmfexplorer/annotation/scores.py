"""Predicted against true keywords: for each photo as in the papers, and for each keyword."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nmfexplorer.annotation.model import Prediction
from nmfexplorer.runtime.arrays import Array


class Scores(NamedTuple):
    """One test set in a few numbers. All but `words` and `n_plus` are fractions."""

    words: float  # predicted for a photo, on average
    precision: float
    recall: float
    e_ns: float
    keyword_precision: float  # means over the keywords that some test photo has
    keyword_recall: float
    keyword_f1: float  # of those two means
    n_plus: float  # keywords found at least once
    mean_average_precision: float


@dataclass(frozen=True, eq=False)
class PhotoScores:
    precision: Array
    recall: Array
    e_ns: Array


@dataclass(frozen=True, eq=False)
class KeywordScores:
    true: Array  # how many photos have the word
    predicted: Array
    precision: Array
    recall: Array
    f1: Array
    average_precision: Array


def photo_scores(chosen: Array, truth: Array) -> PhotoScores:
    """Score each photo by E_ns = r/n − w/(N − n).

    r words are right and w wrong, the photo truly has n, and the dictionary has N.
    """
    right, predicted, true = (words.sum(axis=1) for words in (chosen & truth, chosen, truth))
    recall = _ratio(right, true)
    wrong_share = _ratio(predicted - right, truth.shape[1] - true)
    return PhotoScores(_ratio(right, predicted), recall, recall - wrong_share)


def keyword_scores(prediction: Prediction, truth: Array) -> KeywordScores:
    chosen = prediction.chosen
    right, predicted, true = (words.sum(axis=0) for words in (chosen & truth, chosen, truth))
    return KeywordScores(
        true,
        predicted,
        _ratio(right, predicted),
        _ratio(right, true),
        _ratio(2 * right, predicted + true),
        _average_precisions(prediction.strengths, truth),
    )


def score(prediction: Prediction, truth: Array) -> Scores:
    """Score a prediction against `truth`: bool, photos × words, with a word for every photo."""
    photos, keywords = photo_scores(prediction.chosen, truth), keyword_scores(prediction, truth)
    present = keywords.true > 0
    precision, recall = keywords.precision[present].mean(), keywords.recall[present].mean()
    return Scores(
        float(prediction.chosen.sum(axis=1).mean()),
        float(photos.precision.mean()),
        float(photos.recall.mean()),
        float(photos.e_ns.mean()),
        float(precision),
        float(recall),
        float(_ratio(2 * precision * recall, precision + recall)),
        float(np.count_nonzero(keywords.recall)),
        float(keywords.average_precision[present].mean()),
    )


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, 1)


def _average_precisions(strengths: Array, truth: Array) -> Array:
    """Return each word's average precision. Tied photos share the last of their places."""
    averages = np.zeros(truth.shape[1])
    ranked = np.sort(-strengths.T, axis=1)
    for word in np.flatnonzero(truth.any(axis=0)):
        hits = np.sort(-strengths[truth[:, word], word])
        precisions = hits.searchsorted(hits, "right") / ranked[word].searchsorted(hits, "right")
        averages[word] = precisions.sum() / len(hits)
    return averages
