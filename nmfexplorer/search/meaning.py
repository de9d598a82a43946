"""How well a description fits each photo, in a space that photos and texts share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas

#: The score from which a photo is a good match.
GOOD = 0.5

# In standard deviations, chosen on half of Washington and of MSRC.
_LEAST_OF_BEST = 2.5
_LEAST = 1.5
_SHARE_OF_BEST = 0.5

_PHOTOS_SAMPLED = 1000


@dataclass(frozen=True, eq=False)
class PhotoSpace:
    """The photos' vectors, and how well each photo fits words in general.

    Some photos lie close to every text. A cosine therefore counts by how far it stands above the
    photo's mean over a fixed list of words, which no other query changes.

    Attributes
    ----------
    vectors : array of shape (photos, d)
        Unit rows, or zeros for an unreadable photo.
    means : array of shape (photos,)
        Of each photo's cosines with the words. Infinite if it is unreadable.
    deviation
        The standard deviation of those cosines, for a typical photo.
    """

    vectors: Array
    means: Array
    deviation: float

    @classmethod
    @single_threaded_blas()
    def of(cls, vectors: Array, words: Array) -> Self:
        """Measure the photos against `words`, which holds a unit row for each word of the list."""
        readable = vectors.any(axis=1)
        rows = np.flatnonzero(readable)
        sample = vectors[rows[:: len(rows) // _PHOTOS_SAMPLED + 1]]
        deviation = float(np.median((sample @ words.T).std(axis=1))) if len(rows) else 0.0
        means = np.where(readable, vectors @ words.mean(axis=0), np.inf)
        return cls(vectors, means, deviation or 1.0)

    @single_threaded_blas()
    def scores(self, text: Array) -> Array:
        """Score each photo from 0 to 1: `GOOD` or more if the text with this vector fits it.

        A good match stands out at least half as far as the best one, and there is none unless
        the best stands out clearly. The scores are not probabilities.
        """
        from scipy.special import expit

        standing = (self.vectors @ text - self.means).astype(np.float64) / self.deviation
        best = standing.max(initial=0)
        cut = max(_LEAST, _SHARE_OF_BEST * best) if best >= _LEAST_OF_BEST else _LEAST_OF_BEST
        return np.asarray(expit(standing - cut))
