"""Partitioning the training photos by a principal-direction tree, so that costs grow linearly."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_SAMPLE = 1000
_POWER_STEPS = 20


@dataclass(frozen=True, eq=False)
class PartitionNode:
    """A hyperplane that splits the summaries. Each child is a node, or a partition's number."""

    normal: Array
    offset: float
    below: "PartitionNode | int"
    above: "PartitionNode | int"


def build_tree(
    rows: Array, most: int, progress: Progress
) -> tuple[PartitionNode | int, list[Array]]:
    """Return the tree, and the rows of each partition: equally many, and at most `most`."""
    partitions: list[Array] = []

    def cut(members: Array) -> PartitionNode | int:
        parts = -(-len(members) // most)
        if parts == 1:
            partitions.append(np.sort(members))
            return len(partitions) - 1
        progress.check()
        normal = _principal_direction(rows[members[:: max(1, len(members) // _SAMPLE)]])
        projections = (rows @ normal)[members]
        order = np.argsort(projections, kind="stable")
        middle = len(members) * (parts // 2) // parts
        offset = float(projections[order[middle - 1 : middle + 1]].mean())
        return PartitionNode(
            normal, offset, cut(members[order[:middle]]), cut(members[order[middle:]])
        )

    return cut(np.arange(len(rows))), partitions


def partition_of(node: PartitionNode | int, rows: Array) -> Array:
    """Return the number of the partition in which each row falls."""
    if isinstance(node, int):
        return np.full(len(rows), node)
    below = rows @ node.normal <= node.offset
    return np.where(below, partition_of(node.below, rows), partition_of(node.above, rows))


def _principal_direction(rows: Array) -> Array:
    centred = rows - rows.mean(0)
    direction = centred[np.abs(centred).sum(1).argmax()]
    for _ in range(_POWER_STEPS):
        direction = centred.T @ (centred @ direction)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
    return direction
