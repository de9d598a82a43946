"""Naming the parts of a thing.

Every part of a cow says "cow" far more than "head". So a part is compared only with its siblings in
the same photo, and only on the words for what that thing has.
"""

from collections.abc import Sequence

import numpy as np

from nmfexplorer.features.region_vectors import RegionVectors
from nmfexplorer.runtime.arrays import Array

_LEAST_CONTRAST, _LEAST_LEAD = 0.45, 0.15  # in logits
_SHARE_OF_BEST = 0.75  # of the sibling that a word suits best


def name_parts(
    vectors: RegionVectors, painted: Array, texts: Sequence[str], words: Array
) -> list[str]:
    """Return for each basis the text whose row in `words` sets it apart from its siblings, or "".

    `painted` is bases × photos × parts: the area that each basis has in each of the `vectors`.
    """
    contrasts = _contrasts(vectors, painted, words)
    best, (second, first) = contrasts.argmax(axis=1), np.sort(contrasts, axis=1).T[-2:]
    least = np.maximum(_LEAST_CONTRAST, _SHARE_OF_BEST * contrasts.max(axis=0)[best])
    is_clear = (first >= least) & (first - second >= _LEAST_LEAD)
    names = [texts[word] if clear else "" for word, clear in zip(best, is_clear, strict=True)]
    # A body is most of its animal, and so cannot stand out from it.
    largest = int(painted.sum(axis=(1, 2)).argmax())
    if "head" in names and "body" in texts and not names[largest]:
        names[largest] = "body"
    return names


def _contrasts(vectors: RegionVectors, painted: Array, words: Array) -> Array:
    """Return bases × words: how much more a word fits a basis than its siblings beside it."""
    logits = np.nan_to_num(vectors.logits(words - words.mean(axis=0)), neginf=0)
    areas = painted.sum(axis=2)
    means = np.einsum("bpr,prw->bpw", painted, logits) / np.maximum(areas, 1e-9)[..., None]
    shares = np.sqrt(areas) / np.maximum(np.sqrt(areas).sum(axis=0), 1e-9)
    differences = means - np.einsum("bp,bpw->pw", shares, means)
    weights = shares * (1 - shares)  # a photo with only one of the bases says nothing
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return np.einsum("bp,bpw->bw", weights, differences) / totals
