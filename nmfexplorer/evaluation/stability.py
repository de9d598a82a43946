"""How far fits from different seeds find the same bases."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from nmfexplorer.factorisation.matching import basis_cosines, best_pairs
from nmfexplorer.runtime.arrays import Array


def basis_stability(W: Array, others: Sequence[Array]) -> Array:
    """For each column of W, from 0 to 1: its mean cosine with its partner in each other W."""
    stability = np.zeros(W.shape[1])
    for other in others:
        cosines = basis_cosines(W, other)
        bases, partners = best_pairs(cosines)
        stability[bases] += cosines[bases, partners]
    return stability / len(others)


def agreement(fits: Sequence[Array]) -> float:
    """The mean cosine between partners, over every pair of these W."""
    return float(np.mean([basis_stability(a, [b]) for a, b in combinations(fits, 2)]))
