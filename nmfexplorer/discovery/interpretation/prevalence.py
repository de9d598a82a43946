"""Relating bases to keywords: how common each is, names for it, and a threshold to tag by."""

import numpy as np

from nmfexplorer.factorisation.model import shares
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array

#: A photo shows a basis when that has at least this share of its weight.
PRESENT = 0.1

_LEAST_CORRELATION = 0.15
_MOST_NAMES = 5
_FEWEST_PHOTOS = 2
_BINS = 256


def prevalence(H: Array) -> Array:
    """Return, for each basis, the fraction of the photos that show it."""
    return (shares(H) >= PRESENT).mean(axis=1)


def suggest_names(H: Array, labels: LabelMatrix) -> list[list[tuple[str, float]]]:
    """Return, for each basis, the keywords that go with it and their correlations, best first.

    Only photos with some keyword count, since nothing is known about the others.
    """
    tagged = labels.tagged
    if not tagged.any():
        return [[] for _ in H]
    words = labels.confirmed[tagged]
    weights = np.sqrt(shares(H)[:, tagged])
    correlations = _standardised(weights) @ _standardised(words.T.astype(np.float32)).T
    correlations[:, words.sum(axis=0) < _FEWEST_PHOTOS] = 0
    return [
        [
            (labels.words[word], float(row[word]))
            for word in np.argsort(-row, kind="stable")[:_MOST_NAMES]
            if row[word] >= _LEAST_CORRELATION
        ]
        for row in correlations
    ]


def suggest_threshold(share: Array, has_word: Array, tagged: Array) -> float:
    """Return the share of a basis above which a photo should get a keyword.

    It is the cut that agrees best with the tagged photos (by F1) if some have the keyword
    and some do not, and otherwise the one that best parts the shares into two groups.
    """
    known, truth = share[tagged], has_word[tagged]
    if min(truth.sum(), (~truth).sum()) >= _FEWEST_PHOTOS:
        order = np.argsort(-known, kind="stable")
        agreement = np.cumsum(truth[order]) / (np.arange(1, len(order) + 1) + truth.sum())
        if (cut := known[order[agreement.argmax()]]) > 0:
            return float(cut)
    from skimage.filters import threshold_otsu

    half_a_bin = np.ptp(share) / _BINS / 2  # Otsu gives the middle of the last bin to leave out
    return float(threshold_otsu(share, nbins=_BINS) + half_a_bin)


def _standardised(rows: Array) -> Array:
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 1e-6, lengths, np.inf)
