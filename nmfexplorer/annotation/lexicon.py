"""Keywords as vectors, and what their names alone say about a photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from nmfexplorer.annotation.model import Observations
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.linalg import largest, row_blocks

NEEDS_TEXT = (
    "{} needs a method and features that know words, such as --method auto --features siglip2."
)

_CENTRING = 0.4  # in full, a word that fits every photo would fit none
_PHOTOS_TO_CENTRE = 10
# A network's own log odds are for whole captions, and too sharp and too low for keywords.
_SLOPE, _INTERCEPT = 0.53, -4.7
# A photo's words are spread over the list, so on a short one each is likelier.
_LONG_LIST, _SHORT_LIST_SLOPE, _MOST_SHORT_LIST_GAIN = 100, 0.6, 1.2
_CONTENDERS = 8
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The names of some words, in the space that they share with photos.

    Attributes
    ----------
    vectors
        Words × d, unit rows.
    columns
        Where a photo's vector lies in its summary.
    centre
        What the collection's photos have in common, and so says little about any one of them.
    reference
        The vector of an average word, against which a photo's match with a word is judged.
    scale
        The network's own factor from cosines to log odds.
    open
        Whether words that no training photo has may be predicted.
    """

    vectors: Array
    columns: slice
    centre: Array
    reference: Array
    scale: float
    open: bool = False

    @classmethod
    def of(
        cls, vectors: Array, columns: slice, photos: Array, reference: Array, scale: float
    ) -> "Lexicon":
        """Return the lexicon for a collection with the vectors `photos`.

        It reads none of their keywords.
        """
        count = photos.any(axis=1).sum() + _PHOTOS_TO_CENTRE
        return cls(
            vectors, columns, (photos.sum(axis=0) / count).astype(np.float32), reference, scale
        )

    @cached_property
    def key(self) -> str:
        return fingerprint(
            self.vectors, self.columns, self.centre, self.reference, self.scale, self.open
        )

    def take(self, words: Array) -> "Lexicon":
        return replace(self, vectors=self.vectors[words])

    def logits(self, photos: Observations, words: Array | slice = _ALL) -> Array:
        """Return photos × words: log odds from each word's name and the photo's look alone."""
        return self._log_odds(self.vectors_of(photos), words)

    def usual(self, words: Array | slice = _ALL) -> Array:
        """Return the `logits` of an average photo."""
        return self._log_odds(self.centre, words)

    def start(self) -> float:
        """Return the log odds of a word that fits a photo as well as an average word does."""
        gain = _SHORT_LIST_SLOPE * np.log(_LONG_LIST / max(len(self.vectors), 1)) * self.open
        return float(_INTERCEPT + np.clip(gain, 0, _MOST_SHORT_LIST_GAIN))

    def vectors_of(self, photos: Observations) -> Array:
        """Return the photos' vectors in the space of the names."""
        assert photos.summaries is not None
        return photos.summaries[:, self.columns]

    def chances(self, photos: Observations, words: Array | slice = _ALL) -> Array:
        """Return the `logits` as probabilities, with 0 for a photo that has no features."""
        logits = self.logits(photos, words)
        logits[photos.blank | ~self.vectors_of(photos).any(axis=1)] = -np.inf
        return expit(logits, out=logits)

    def _log_odds(self, vectors: Array, words: Array | slice) -> Array:
        vectors = vectors - np.float32(_CENTRING) * self.centre
        cosines = vectors @ (self.vectors[words] - self.reference).T
        return np.float32(_SLOPE * self.scale) * cosines + np.float32(self.start())

    def shortlist(self, photos: Observations, most: int) -> Array:
        """Return the positions of the `most` words that fit these photos best, ascending."""
        count = len(self.vectors)
        if count <= most:
            return np.arange(count)
        totals = np.zeros(count)
        for block in row_blocks(len(photos), self.vectors.shape):
            chances = self.chances(photos.take(block))
            best = largest(chances, min(_CONTENDERS, count))
            totals += np.bincount(best.ravel(), np.take_along_axis(chances, best, 1).ravel(), count)
        return np.sort(np.argsort(-totals, kind="stable")[:most])
