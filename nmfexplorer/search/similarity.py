"""Finding photos by how they look. Each search gives positions, best first."""

from collections.abc import Sequence

import numpy as np

from nmfexplorer.features.graph import NeighbourGraph
from nmfexplorer.features.index import TermIndex
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

#: The cosine, between centred summaries, from which two photos count as near-duplicates.
NEAR_DUPLICATE = 0.9

_FEWEST_TERMS = 4


def by_example(embeddings: Array, photo: int) -> Array:
    """Rank photos by their cosine with one photo. `embeddings` are centred summaries."""
    return _best_first(embeddings @ embeddings[photo])


def by_region(index: TermIndex, photo: int, box: tuple[float, float, float, float]) -> Array:
    """Rank photos by the terms that they share with a box in one photo.

    The box is its left, top, right and bottom, as fractions.
    """
    located = index.located(photo)
    if not len(located.terms):
        raise InputError("No visual terms are placed in this photo. Search by the whole photo.")
    outside = np.linalg.norm(located.positions - located.positions.clip(box[:2], box[2:]), axis=1)
    # A box too small to hold any takes the nearest.
    reach = np.sort(outside)[:_FEWEST_TERMS].max()
    terms, wanted = np.unique(located.terms[outside <= reach], return_counts=True)
    held = index.counts[terms, :].tocsr()
    frequencies = np.diff(held.indptr)
    idf = np.log((len(index.photos) + 1) / (frequencies + 0.5))
    # Histogram intersection: whatever else a photo shows does not count against it.
    shared = np.sqrt(np.minimum(held.data, np.repeat(wanted, frequencies)))
    weights = shared * np.repeat(idf * np.sqrt(wanted), frequencies)
    return _best_first(np.bincount(held.indices, weights, len(index.photos)))


def duplicate_groups(
    graph: NeighbourGraph, digests: Sequence[str], least: float = NEAR_DUPLICATE
) -> list[Array]:
    """Return groups of two or more photos that are copies or nearly so, the largest first."""
    from scipy.sparse import coo_array, csgraph

    count = len(digests)
    _, firsts, copies = np.unique(digests, return_index=True, return_inverse=True)
    photos, places = np.nonzero(graph.similarities >= least)
    starts = np.concatenate([photos, np.arange(count)])
    ends = np.concatenate([graph.neighbours[photos, places], firsts[copies]])
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    labels = csgraph.connected_components(links, directed=False)[1]
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)


def _best_first(scores: Array) -> Array:
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
