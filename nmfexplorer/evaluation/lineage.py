"""How bases split as the rank rises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nmfexplorer.factorisation.matching import RELATED_BASIS, basis_cosines
from nmfexplorer.factorisation.model import Factorisation

_RANK_GROWTH = 1.5


@dataclass(frozen=True)
class Generation:
    """The bases at one rank."""

    #: Each basis's share of the total weight.
    shares: tuple[float, ...]
    #: The most similar basis of the generation before, or None if there is nothing like it.
    parents: tuple[int | None, ...]
    #: With the most similar basis of the generation before; 0 in the first.
    cosines: tuple[float, ...]
    #: The bases in an order that keeps siblings together and lines of descent from crossing.
    order: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shares)


class Node(NamedTuple):
    generation: int
    basis: int


def lineage_ranks(rank: int, highest: int) -> list[int]:
    """Return ranks that each grow by about half, from 2 to one step past `rank`."""
    ranks = {rank, min(round(rank * _RANK_GROWTH), highest)}
    while rank > 2:
        rank = round(rank / _RANK_GROWTH)
        ranks.add(rank)
    return sorted(ranks)


def trace_lineage(fits: Sequence[Factorisation]) -> tuple[Generation, ...]:
    """Link each basis to its parent at the previous rank. `fits` share V, in order of rank."""
    generations: list[Generation] = []
    for number, fit in enumerate(fits):
        weights = fit.H.sum(axis=1, dtype=np.float64)
        shares = tuple((weights / (weights.sum() or 1)).tolist())
        if not number:
            order = tuple(range(fit.rank))
            generations.append(Generation(shares, (None,) * fit.rank, (0.0,) * fit.rank, order))
            continue
        cosines = basis_cosines(fits[number - 1].W, fit.W)
        nearest, closeness = cosines.argmax(axis=0), cosines.max(axis=0)
        related = closeness >= RELATED_BASIS
        places = np.argsort(generations[-1].order)
        generations.append(
            Generation(
                shares,
                tuple(
                    int(p) if is_related else None
                    for p, is_related in zip(nearest, related, strict=True)
                ),
                tuple(closeness.tolist()),
                tuple(np.lexsort((-closeness, places[nearest])).tolist()),
            )
        )
    return tuple(generations)


def ancestors(generations: Sequence[Generation], node: Node) -> list[Node]:
    """Return the bases that a node descends from, at the lowest rank first."""
    parent = generations[node.generation].parents[node.basis]
    if parent is None:
        return []
    above = Node(node.generation - 1, parent)
    return [*ancestors(generations, above), above]


def child_nodes(generations: Sequence[Generation], node: Node) -> list[Node]:
    """Return a node's bases at the next rank: the most similar, then any that split from it."""
    if node.generation + 1 == len(generations):
        return []
    below = generations[node.generation + 1]
    return [Node(node.generation + 1, b) for b in below.order if below.parents[b] == node.basis]


def descendants(generations: Sequence[Generation], node: Node) -> list[Node]:
    return [
        each
        for child in child_nodes(generations, node)
        for each in (child, *descendants(generations, child))
    ]
