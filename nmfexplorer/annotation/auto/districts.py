"""Dividing many photos into districts of similar ones, so that costs grow only linearly."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_SAMPLE = 1000
_POWER_STEPS = 20


@dataclass(frozen=True, eq=False)
class Border:
    """A plane through the summaries. On each side lies another, or a district's number."""

    normal: Array
    offset: float
    below: "Border | int"
    above: "Border | int"


def divide(rows: Array, most: int, progress: Progress) -> tuple[Border | int, list[Array]]:
    """The borders, and the rows of each district: equally many, and at most `most`."""
    districts: list[Array] = []

    def cut(members: Array) -> Border | int:
        parts = -(-len(members) // most)
        if parts == 1:
            districts.append(np.sort(members))
            return len(districts) - 1
        progress.check()
        normal = _widest_direction(rows[members[:: max(1, len(members) // _SAMPLE)]])
        heights = (rows @ normal)[members]
        order = np.argsort(heights, kind="stable")
        middle = len(members) * (parts // 2) // parts
        offset = float(heights[order[middle - 1 : middle + 1]].mean())
        return Border(normal, offset, cut(members[order[:middle]]), cut(members[order[middle:]]))

    return cut(np.arange(len(rows))), districts


def district_of(border: Border | int, rows: Array) -> Array:
    if isinstance(border, int):
        return np.full(len(rows), border)
    below = rows @ border.normal <= border.offset
    return np.where(below, district_of(border.below, rows), district_of(border.above, rows))


def _widest_direction(rows: Array) -> Array:
    centred = rows - rows.mean(0)
    direction = centred[np.abs(centred).sum(1).argmax()]
    for _ in range(_POWER_STEPS):
        direction = centred.T @ (centred @ direction)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
    return direction
