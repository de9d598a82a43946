"""Active learning: what to ask the user next, so that few answers tag many photos."""

from typing import NamedTuple

import numpy as np

from nmfexplorer.annotation.suggestions.prediction import NameScore, Suggestions
from nmfexplorer.features.graph import NeighbourGraph
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.arrays import Array

NEIGHBOURS = 30  # how many the graph should give each photo

_PLANNED = 200  # the queue is rebuilt long before that many have been answered
_LEAST_CHANCE = 0.05  # below this, asking about a keyword wastes the user's time
_LIKELY, _CONFIDENT = 0.5, 0.7  # as probabilities
_CONFIDENT_BY_NAME = 0.8  # a name's score, which is often far above the chance that it is right
_FEWEST_ASKED = 12
_FEWEST_EXAMPLES = 5
_RECOGNISABLE = 0.3  # the median confidence in a keyword on the photos that have it
_SUSPECT = 0.1  # as a fraction of that median


class Question(NamedTuple):
    """A photo and a keyword to confirm or reject, with the confidence in it."""

    photo: int
    word: str
    chance: float


def is_likely(chance: float) -> bool:
    """Return whether a suggestion is sure enough to be ticked before the user has looked."""
    return chance >= (_CONFIDENT_BY_NAME if isinstance(chance, NameScore) else _LIKELY)


def informative_photos(suggestions: Suggestions, graph: NeighbourGraph) -> Array:
    """Return photos to review: first those with no answer yet, then those with open suggestions.

    Each next photo is the one that most resembles others which nothing answered resembles yet
    (greedy facility location), counting those more whose suggestions are in variance. With no
    keywords at all, that is a tour of the collection's typical scenes.
    """
    answered, confidences = suggestions.answered, suggestions.confidences
    variance = np.einsum("ij,ij->i", confidences, 1 - confidences)
    need = np.where(answered, 0, (variance + 1e-6) / (confidences.sum(axis=1) + 1e-6))
    return np.concatenate(
        [_covering_order(graph, answered, need), _by_best_offer(suggestions, answered)]
    )


def confident_photos(suggestions: Suggestions) -> Array:
    """Return photos with open suggestions, those easiest to accept first."""
    return _by_best_offer(suggestions, np.ones(len(suggestions.offered), bool))


def confident_words(suggestions: Suggestions) -> dict[Keyword, list[int]]:
    """Return the photos of each confident suggestion, the least sure first."""
    has_examples = np.arange(len(suggestions.labels.words)) < suggestions.learnt
    bars = np.where(has_examples, _CONFIDENT, _CONFIDENT_BY_NAME)
    confidences, found = suggestions.confidences, {}
    sure = suggestions.offered & (confidences >= bars)
    for column in np.argsort(-sure.sum(axis=0), kind="stable")[: sure.any(axis=0).sum()]:
        photos = np.flatnonzero(sure[:, column])
        order = np.argsort(confidences[photos, column], kind="stable")
        found[suggestions.labels.words[column]] = photos[order].tolist()
    return found


def keyword_candidates(suggestions: Suggestions, word: str, informative: bool) -> list[Question]:
    """Return photos that may deserve a keyword: the closest calls first, or the likeliest."""
    labels = suggestions.labels
    if (column := labels.column(word)) is None:
        return []
    confidences = suggestions.confidences[:, column]
    unknown = ~labels.confirmed[:, column] & ~labels.rejected[:, column]
    worthwhile = suggestions.offered[:, column] | (confidences >= _LEAST_CHANCE)
    if column in suggestions.asked:  # whoever typed a word wants to see the closest photos
        worthwhile[np.argsort(-confidences * unknown, kind="stable")[:_FEWEST_ASKED]] = True
        worthwhile &= confidences > 0
    photos = np.flatnonzero(unknown & worthwhile)
    target = 0.5 if informative and column < suggestions.learnt else 1  # a new word needs a yes
    order = np.argsort(np.abs(confidences[photos] - target), kind="stable")
    return [Question(p, word, suggestions.confidence(p, column)) for p in photos[order].tolist()]


def doubtful_keywords(suggestions: Suggestions) -> list[Question]:
    """Return keywords on photos that look unlike the others that have them, worst first."""
    labels, found = suggestions.labels, []
    for column in np.flatnonzero(labels.confirmed.sum(axis=0) >= _FEWEST_EXAMPLES):
        photos = np.flatnonzero(labels.confirmed[:, column])
        confidences, word = suggestions.confidences[:, column], labels.words[column]
        if (usual := np.median(confidences[photos])) >= _RECOGNISABLE:
            for photo in photos[confidences[photos] < _SUSPECT * usual].tolist():
                found.append(
                    (confidences[photo] / usual, Question(photo, word, float(confidences[photo])))
                )
    return [question for _, question in sorted(found)]


def _by_best_offer(suggestions: Suggestions, among: Array) -> Array:
    counts = suggestions.offered.sum(axis=1)
    photos = np.flatnonzero(among & (counts > 0))
    sums = suggestions.confidences.sum(axis=1, where=suggestions.offered)
    return photos[np.argsort(-sums[photos] / counts[photos], kind="stable")]


def _covering_order(graph: NeighbourGraph, answered: Array, need: Array) -> Array:
    """Return the unanswered photos in the order of greedy facility location, weighted by `need`."""
    count = len(answered)
    # Row i holds the photos that could represent photo i, itself among them.
    candidates = np.column_stack([np.arange(count), graph.neighbours])
    similarity = np.column_stack([np.ones(count, np.float32), graph.similarities.clip(0, 1)])
    covered = (similarity * answered[candidates]).max(axis=1)

    def gains_from(photos: Array) -> Array:
        more = (similarity[photos] - covered[photos, None]).clip(0) * need[photos, None]
        return np.bincount(candidates[photos].ravel(), more.ravel(), count)

    gains, order = np.where(answered, -np.inf, gains_from(np.arange(count))), []
    for _ in range(min(_PLANNED, count - answered.sum())):
        order.append(best := gains.argmax())
        photos, places = np.nonzero(candidates == best)
        gains -= gains_from(photos)
        covered[photos] = np.maximum(covered[photos], similarity[photos, places])
        gains += gains_from(photos)
        gains[best] = -np.inf
    rest = np.argsort(-gains, kind="stable")[: np.isfinite(gains).sum()]
    return np.array([*order, *rest], np.intp)
