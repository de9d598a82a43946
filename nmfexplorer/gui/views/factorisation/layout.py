"""Where the four heat maps lie, and which of their places are in sight."""

from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QRectF

TERMS, PHOTOS, BASES = range(3)
#: Each matrix's rows and columns.
SIDES = {
    "V": (TERMS, PHOTOS),
    "W": (TERMS, BASES),
    "H": (BASES, PHOTOS),
    "residual": (TERMS, PHOTOS),
    "product": (TERMS, PHOTOS),
}
SIGN_WIDTH, BAND, KEY_HEIGHT = 30, 7, 24

_MARGIN = 10
_FEWEST_IN_SIGHT = 6, 6, 10
_WIDEST_RANK = 40  # W is no wider beyond it


class Entry(NamedTuple):
    """A term, a photo and a basis, by their usual numbers. Any may be missing."""

    term: int | None = None
    photo: int | None = None
    basis: int | None = None


@dataclass
class Span:
    """The part of one side that is in sight."""

    side: int
    size: int
    start: float
    length: float

    @property
    def places(self) -> range:
        count = max(round(self.length), 1)
        first = min(round(self.start), self.size - count)
        return range(first, first + count)

    def zoom(self, factor: float, fixed: float) -> None:
        """Zoom about the point at the fraction `fixed` of the way along."""
        length = min(max(self.length / factor, _FEWEST_IN_SIGHT[self.side]), self.size)
        start, self.length = self.start + fixed * (self.length - length), length
        self.move_to(start)

    def move_to(self, start: float) -> None:
        self.start = min(max(start, 0), self.size - self.length)

    def reveal(self, place: int) -> None:
        if place not in self.places:
            self.move_to(place if place < self.start else place + 1 - self.length)

    def fraction(self, place: float) -> float:
        return (place - self.places.start) / len(self.places)

    def place_at(self, fraction: float) -> int:
        places = self.places
        return places[min(max(int(fraction * len(places)), 0), len(places) - 1)]


def lay_out_maps(area: QRectF, rank: int, last: str, line: int) -> tuple[dict[str, QRectF], QRectF]:
    """Return the areas of V, W, H and the `last` matrix, and the room below H.

    `line` is a text's height.

    W widens and H deepens with the rank, while the others stay where they are.
    """
    inner = area.adjusted(_MARGIN + BAND, _MARGIN + line + BAND, -_MARGIN, -KEY_HEIGHT - 4)
    slot = round(inner.width() * 0.13)
    width, height = int((inner.width() - slot - 3 * SIGN_WIDTH) / 3), int(inner.height())
    thickness = round(slot * min(rank / _WIDEST_RANK, 1) ** 0.5)
    deepest = round(height * 0.36)
    V = QRectF(inner.x(), inner.y(), width, height)
    W = QRectF(V.right() + SIGN_WIDTH + (slot - thickness) // 2, V.y(), thickness, height)
    H = QRectF(V.right() + slot + 2 * SIGN_WIDTH, V.y(), width, round(thickness / slot * deepest))
    free = QRectF(H.x(), H.y() + deepest + KEY_HEIGHT + 6, width, 0)
    free.setBottom(area.bottom() - 6)
    return {"V": V, "W": W, "H": H, last: V.translated(H.right() + SIGN_WIDTH - V.x(), 0)}, free
