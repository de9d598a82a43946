"""One vector for each whole photo, such that photos of the same things lie close together."""

import numpy as np
from scipy import sparse

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.descriptors import UnreadablePhoto
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import Summary, feature_type
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_MOST_COLUMNS = 3072


def summarise(index: TermIndex, progress: Progress) -> Array:
    """float32, photos × d. Each row depends on its own photo and the vocabulary alone.

    For each feature type it holds the term counts, and the type's own summary if it has one.
    The row of a photo that was never read is zeros.
    """
    if not index.has_positions:
        return summarise_counts(index.counts)
    kinds = {name: feature_type(name) for name in index.features}
    own = {name: kind.summary for name, kind in kinds.items() if kind.summary}
    terms = np.hstack(
        [
            kind.term_weight * summarise_counts(index.counts[index.vocabulary.span(name)])
            for name, kind in kinds.items()
        ]
    )
    if not own:
        return terms

    def row(position: int) -> Array:
        photo = index.photos[position]
        return np.concatenate(
            [terms[position], *(_own(photo, *each, progress) for each in own.items())]
        )

    count, width = len(terms), terms.shape[1] + sum(summary.length for summary in own.values())
    rows = parallel_map(row, range(count), progress, "Summarising photos")
    return np.fromiter(rows, np.dtype((np.float32, width)), count)


def summarise_counts(counts: Matrix) -> Array:
    """Square-rooted terms × photos `counts` as unit rows; those of empty photos are zeros."""
    roots = sparse.csr_array(counts.T, dtype=np.float32).sqrt()
    terms = roots.shape[1]
    if terms > _MOST_COLUMNS:
        # Terms share columns under random signs, which keeps inner products on average.
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), terms)
        places = np.arange(terms), np.arange(terms) % _MOST_COLUMNS
        roots = roots @ sparse.csr_array((signs, places))
    rows = roots.toarray()
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    return rows


def _own(photo: Photo, feature: str, summary: Summary, progress: Progress) -> Array:
    versions = feature_type(feature).version, summary.version
    key = cache.fingerprint("summary", feature, versions, photo.digest)
    try:
        return cache.cached(key, lambda: {"row": summary.compute(photo).astype(np.float16)})["row"]
    except UnreadablePhoto as error:
        progress.warn(f"{photo.path} has no {feature} summary. {error}")
        return np.zeros(summary.length, np.float16)
