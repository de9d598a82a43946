"""From probabilities to an order of words, and to how many a photo gets."""

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import largest

_RARITIES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_FEWEST_TO_TUNE = 50
_UNTUNED_RARITY = 0.1
_WORTH_OF_WORDS = 0.25  # against 1 for photos; most words have few photos, so theirs is noisier
_MOST_WORDS = 50


def favour_rare(chances: Array, examples: Array, rarity: float) -> Array:
    """At 0, the probability; at 1, how much likelier the word is here than on any photo."""
    return chances / examples.astype(np.float32) ** rarity


def tune_rarity(chances: Array, present: Array, examples: Array) -> float:
    """The rarity that best serves both the photos and the words, from held-out probabilities.

    Recall for each photo wants common words, and F1 for each word rare ones; this adds the two.
    """
    tagged = present.any(1)
    if tagged.sum() < _FEWEST_TO_TUNE:
        return _UNTUNED_RARITY
    chances, present = chances[tagged], present[tagged]
    count, occurring = int(np.ceil(present.sum(1).mean())), present.any(0)
    others = np.maximum(examples - present, 1)

    def merit(rarity: float) -> float:
        chosen = np.zeros_like(present)
        np.put_along_axis(chosen, largest(favour_rare(chances, others, rarity), count), True, 1)
        right = chosen & present
        by_photo = np.mean(right.sum(1) / present.sum(1))
        by_word = np.mean(2 * right.sum(0)[occurring] / (chosen.sum(0) + present.sum(0))[occurring])
        return float(by_photo + _WORTH_OF_WORDS * by_word)

    return max(_RARITIES, key=merit)


def word_counts(chances: Array, scores: Array) -> Array:
    """For each photo, how many of its best words give the highest expected F1."""
    order = largest(scores, min(_MOST_WORDS, scores.shape[1]))
    right = np.take_along_axis(chances, order, axis=1).cumsum(1)
    offered = np.arange(1, order.shape[1] + 1)
    return offered[np.argmax(right / (offered + chances.sum(1, keepdims=True)), axis=1)]
