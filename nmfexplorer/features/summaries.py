"""One vector for each whole photo, such that photos of the same things lie close together."""

import numpy as np
from scipy import sparse

from nmfexplorer.features.index import TermIndex
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.progress import Progress

_MOST_COLUMNS = 3072


def summarise(index: TermIndex, progress: Progress) -> Array:
    """float32, photos × d."""
    progress.check()
    return summarise_counts(index.counts)


def summarise_counts(counts: Matrix) -> Array:
    """Square-rooted terms × photos `counts` as unit rows; those of empty photos are zeros."""
    rows = sparse.csr_array(counts.T, dtype=np.float32).sqrt()
    terms = rows.shape[1]
    if terms > _MOST_COLUMNS:
        # Terms share columns under random signs, which keeps inner products on average.
        signs = np.random.default_rng(0).choice(np.float32([-1, 1]), terms)
        places = np.arange(terms), np.arange(terms) % _MOST_COLUMNS
        rows = rows @ sparse.csr_array((signs, places))
    return _to_unit_length(rows.toarray())


def _to_unit_length(rows: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    return rows
