"""Sorting photos by name or date, or by how much of each is unexplained."""

import enum
import re
from collections.abc import Sequence

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array


class Order(enum.Enum):
    """The value is what the window calls it."""

    FOUND = "Folder, or best match"
    NAME = "File name"
    OLDEST = "Oldest first"
    NEWEST = "Newest first"
    UNEXPLAINED = "Least explained"


def in_order(found: list[int], photos: Sequence[Photo], order: Order) -> list[int]:
    """Sort positions in `photos`. Those without a date come last, and ties stay as they are.

    The order by what is unexplained needs bases, and is left to `least_explained`.
    """
    if order in (Order.FOUND, Order.UNEXPLAINED):
        return found
    if order is Order.NAME:
        return sorted(found, key=lambda position: _natural(photos[position].path.split("/")[-1]))
    dates = {p: taken.replace(tzinfo=None) for p in found if (taken := photos[p].taken)}
    dated = sorted(dates, key=dates.__getitem__, reverse=order is Order.NEWEST)
    return dated + [position for position in found if position not in dates]


def least_explained(found: list[int], unexplained: Array) -> list[int]:
    """Sort positions by the share of each photo that is unexplained, the greatest first."""
    return sorted(found, key=lambda position: -unexplained[position])


def _natural(name: str) -> list[str | int]:
    """Return a key by which IMG_9 comes before IMG_10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]
