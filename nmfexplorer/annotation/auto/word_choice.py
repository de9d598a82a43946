"""Ranking a photo's words from their probabilities, and choosing how many it gets."""

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import largest

#: With text, no word is chosen below this. A list of many words always holds a least bad one.
LEAST_CHANCE = 0.1

_RARITIES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_FEWEST_TO_TUNE = 50
_UNTUNED_RARITY = 0.1
_PER_WORD_WEIGHT = 0.25  # against 1 for photos; most words have few photos, so theirs is noisier
_MOST_WORDS = 50


def favour_rare(predicted: Array, frequencies: Array, rarity: float) -> Array:
    """Scores for ranking: each probability over its word's frequency to the power `rarity`."""
    return predicted / np.maximum(frequencies, 1).astype(np.float32) ** rarity


def tune_rarity(predicted: Array, present: Array, frequencies: Array) -> float:
    """Return the rarity with the best weighted sum of per-photo recall and per-word F1.

    The first favours common words and the second rare ones. The probabilities must be held out.
    """
    tagged = present.any(1)
    if tagged.sum() < _FEWEST_TO_TUNE:
        return _UNTUNED_RARITY
    predicted, present = predicted[tagged], present[tagged]
    count, occurring = int(np.ceil(present.sum(1).mean())), present.any(0)
    others = np.maximum(frequencies - present, 1)

    def objective(rarity: float) -> float:
        chosen = np.zeros_like(present)
        np.put_along_axis(chosen, largest(favour_rare(predicted, others, rarity), count), True, 1)
        right = chosen & present
        by_photo = np.mean(right.sum(1) / present.sum(1))
        by_word = np.mean(2 * right.sum(0)[occurring] / (chosen.sum(0) + present.sum(0))[occurring])
        return float(by_photo + _PER_WORD_WEIGHT * by_word)

    return max(_RARITIES, key=objective)


def word_counts(predicted: Array, scores: Array) -> Array:
    """Return, for each photo, how many of its best words give the highest expected F1.

    The expectation is approximated by the F1 of the expected counts.
    """
    order = largest(scores, min(_MOST_WORDS, scores.shape[1]))
    right = np.take_along_axis(predicted, order, axis=1).cumsum(1)
    offered = np.arange(1, order.shape[1] + 1)
    return offered[np.argmax(right / (offered + predicted.sum(1, keepdims=True)), axis=1)]


def likely_counts(predicted: Array, scores: Array) -> Array:
    """Return `word_counts`, capped at the number of words that reach `LEAST_CHANCE`."""
    return np.minimum(word_counts(predicted, scores), (predicted >= LEAST_CHANCE).sum(axis=1))
