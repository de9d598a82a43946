"""Which bases are alike: their cosines, and an order and a map that keep like with like."""

import math
from dataclasses import dataclass

import numpy as np

from nmfexplorer.factorisation.matching import basis_cosines
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_SHARE_FILLED = 0.75  # the empty cells are what sets groups apart
_ASPECT = 1.4
_ROUNDS = 8
_MOST_ORDERED = 300  # the best order of a tree's leaves takes cubic time


@dataclass(frozen=True, eq=False)
class Likeness:
    cosines: Array  # r × r, of the columns of W, with zeros on the diagonal
    order: list[int]

    def nearest(self, basis: int, count: int) -> list[int]:
        """Return the other bases, most alike first."""
        others = np.argsort(-self.cosines[basis], kind="stable").tolist()
        return [other for other in others if other != basis][:count]


def likeness(W: Array) -> Likeness:
    """Compare the bases, and order them as the leaves of an average-linkage tree."""
    from scipy.cluster import hierarchy

    cosines = basis_cosines(W, W).astype(np.float64)
    np.fill_diagonal(cosines, 0)
    if len(cosines) < 2:
        return Likeness(cosines, [0])
    distances = 1 - cosines[np.triu_indices(len(cosines), 1)]
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(cosines) <= _MOST_ORDERED)
    return Likeness(cosines, hierarchy.leaves_list(tree).tolist())


def map_cells(alike: Likeness, progress: Progress) -> Array:
    """Give each basis its own (column, row), with the most alike side by side.

    The bases wind through the grid in their order. Then each in turn takes the cell, swapping if
    it must, that most lowers the sum of distances weighted by the cubes of the cosines.
    """
    count = len(alike.order)
    height = max(round(math.sqrt(count / _SHARE_FILLED / _ASPECT)), 1)
    width = math.ceil(count / _SHARE_FILLED / height)
    row, column = np.divmod(np.arange(width * height), width)
    cells = np.column_stack([np.where(row % 2, width - 1 - column, column), row])
    distances = np.linalg.norm(cells[:, None] - cells, axis=2)
    starts = np.arange(count) * len(cells) // count
    occupants = np.full(len(cells), count)  # the last, of no weight, stands for an empty cell
    occupants[starts] = alike.order
    weights = np.pad(alike.cosines**3, (0, 1))[np.ix_(occupants, occupants)]
    costs = weights @ distances  # of each cell's occupant, were it in each cell
    for cell in np.tile(np.arange(len(cells)), _ROUNDS):
        progress.check()
        gains = costs[cell, cell] + costs.diagonal() - costs[cell] - costs[:, cell]
        gains -= 2 * weights[cell] * distances[cell]
        if gains[other := gains.argmax()] > 1e-12:
            costs += np.outer(weights[cell] - weights[other], distances[other] - distances[cell])
            pair, swapped = [cell, other], [other, cell]
            for array in (occupants, costs, weights, weights.T):
                array[pair] = array[swapped]
    placed = cells[np.argsort(occupants, kind="stable")[:count]]
    return placed - placed.min(axis=0)
