"""Where in a photo each basis lies."""

import numpy as np

from nmfexplorer.discovery.cuts import Cuts
from nmfexplorer.discovery.segments import SegmentTable
from nmfexplorer.runtime.arrays import Array


def basis_shares(cuts: Cuts, table: SegmentTable, weights: Array) -> Array:
    """Bases × rows × columns, summing to 1 at each pixel that has any weight.

    The segments over a pixel vote with their `weights` (bases × segments), and whole ones count
    for more. So the maps follow the photo's edges, whatever the spacing of its terms.
    """
    stacked = cuts.stacked()
    energies = np.square(weights)
    votes = np.zeros((len(stacked), int(stacked.max()) + 1, len(weights)), np.float32)
    votes[table.levels, table.labels] = (energies * table.wholeness).T
    totals = sum(level_votes[labels] for level_votes, labels in zip(votes, stacked, strict=True))
    shares = totals / np.maximum(np.sum(totals, axis=2, keepdims=True), 1e-12)
    return np.ascontiguousarray(shares.transpose(2, 0, 1))
