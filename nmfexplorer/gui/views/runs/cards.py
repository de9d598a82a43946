"""The two lists of a comparison: matched montages, and photos whose keywords changed."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.chips import Chip, chip_height, draw_chip, place_chips
from nmfexplorer.gui.kit.figure import draw_typeset
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, segment_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.experiments.comparison import BasesComparison, BasisPair, Disagreement

_PADDING = 8
_LINE = 22
_TILES_A_SIDE = 4
_TILE = 96
_BETWEEN_SIDES = 14
_THUMBNAIL = (120, 88)
_ONE_COLUMN = 480
_RELATIONS = {
    "same": "In A, {a} is the same as {b} in B.",
    "split": "In B, {b} split from {a} in A.",
    "merged": "In A, {a} merged into {b} in B.",
    "appeared": "In B, {b} is like none in A.",
    "vanished": "In A, {a} is like none in B.",
}


class PairGrid(Grid[BasisPair]):
    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._compared: BasesComparison | None = None
        self._numbered_by: BasisTracker | None = None
        self._numbers: dict[str, dict[int, int]] = {}  # run → basis → the number on its card
        super().__init__(session.pictures, _ONE_COLUMN)
        self.setAccessibleName("Matched bases")

    def show_comparison(self, compared: BasesComparison | None) -> None:
        tracker = self._session.bases.tracker
        if compared is not self._compared or tracker is not self._numbered_by:
            fits = {"A": compared.first, "B": compared.second} if compared else {}
            self._numbers = {run: tracker.numbers_in(fit) for run, fit in fits.items() if tracker}
            self.viewport().update()
        self._compared, self._numbered_by = compared, tracker
        self.set_items(compared.pairs if compared else ())

    def cell_height(self, width: int) -> int:
        return int(_side_width(width) / _TILES_A_SIDE) + _LINE + _PADDING

    def describe(self, item: BasisPair) -> str:
        first, second = self._title("A", item.first), self._title("B", item.second)
        return _RELATIONS[item.relation].format(a=first, b=second)

    def paint_cell(self, painter: QPainter, area: QRectF, item: BasisPair, selected: bool) -> None:
        draw_card(painter, area, selected)
        for run, basis, side in zip("AB", (item.first, item.second), _sides(area), strict=True):
            heading = QRectF(side.x(), area.y() + 2, side.width(), _LINE)
            if basis is None:
                draw_text(painter, side, f"Nothing like it in {run}", colours().muted)
            else:
                draw_text(
                    painter, heading, f"{run}: {self._title(run, basis)}", colours().text, bold=True
                )
        draw_text(painter, heading, _likeness(item), colours().muted, right=True)
        for place, segment in self._tiles(item, area):
            picture = segment_picture(self.pictures, self._session.photos, segment, _TILE)
            draw_picture(painter, place, picture)

    def click(self, item: BasisPair, area: QRectF, point: QPointF) -> None:
        for place, segment in self._tiles(item, area):
            if place.contains(point):
                self._session.navigation.go(view="bases", photo=segment.photo, segment=segment)

    def _title(self, run: str, basis: int | None) -> str:
        number = None if basis is None else self._numbers.get(run, {}).get(basis)
        return f"basis {number}" if number else "a basis with no card"

    def _tiles(self, item: BasisPair, area: QRectF) -> list[tuple[QRectF, RankedSegment]]:
        assert self._compared is not None
        rankings = self._compared.first.ranking, self._compared.second.ranking
        tiles = []
        for ranking, basis, side in zip(
            rankings, (item.first, item.second), _sides(area), strict=True
        ):
            pitch = side.width() / _TILES_A_SIDE
            for place, segment in enumerate(
                () if basis is None else ranking[basis][:_TILES_A_SIDE]
            ):
                tiles.append(
                    (QRectF(side.x() + place * pitch, side.y(), pitch - 2, pitch - 2), segment)
                )
        return tiles


class ChangeGrid(Grid[Disagreement]):
    def __init__(self, session: QtSession) -> None:
        self._session = session
        super().__init__(session.pictures, _ONE_COLUMN)
        self.setAccessibleName("Photos whose keywords changed")
        self.opened.connect(self._inspect)

    def cell_height(self, width: int) -> int:
        return _THUMBNAIL[1] + 2 * _PADDING

    def describe(self, item: Disagreement) -> str:
        return (
            f"{self._session.photos[item.photo].path}\nTrue: {', '.join(item.truth)}\n"
            f"Only A predicts: {', '.join(item.only_first) or 'nothing'}\n"
            f"Only B predicts: {', '.join(item.only_second) or 'nothing'}\n"
            "Double-click to open the photo."
        )

    def paint_cell(
        self, painter: QPainter, area: QRectF, item: Disagreement, selected: bool
    ) -> None:
        draw_card(painter, area, selected)
        photo, palette = self._session.photos[item.photo], colours()
        picture = QRectF(area.x() + _PADDING, area.y() + _PADDING, *_THUMBNAIL)
        draw_picture(painter, picture, self.pictures.thumbnail(photo))
        left = picture.right() + _PADDING
        line = QRectF(left, picture.y(), area.right() - _PADDING - left, _LINE)
        ink = palette.right if item.gain > 0 else palette.wrong if item.gain else palette.muted
        draw_typeset(painter, line, f"E_ns {item.gain:+.2f}", ink, Qt.AlignmentFlag.AlignRight)
        draw_text(painter, line.adjusted(0, 0, -96, 0), photo.path, palette.text)
        for title, words in (("Only A", item.only_first), ("Only B", item.only_second)):
            line = line.translated(0, chip_height(self.fontMetrics()) + 4)
            draw_text(painter, line, title, palette.muted)
            kinds = {word: "right" if word in item.truth else "wrong" for word in words}
            chips = [Chip(w, kind, caption=self._session.caption(w)) for w, kind in kinds.items()]
            self._draw_chips(painter, line.adjusted(56, 0, 0, 4), chips)

    def _draw_chips(self, painter: QPainter, line: QRectF, chips: list[Chip]) -> None:
        places = place_chips(chips, self.fontMetrics(), line.adjusted(0, 0, -28, 0))
        for chip, place in zip(chips, places, strict=False):
            draw_chip(painter, chip, place)
        if left_out := len(chips) - len(places):
            draw_text(
                painter, line.adjusted(0, 0, 0, -8), f"+{left_out}", colours().muted, right=True
            )

    def _inspect(self, change: Disagreement) -> None:
        self._session.navigation.go(view="collection", photo=change.photo)


def _likeness(pair: BasisPair) -> str:
    return "" if pair.cosine is None else f"{pair.relation}, {pair.cosine:.0%} alike"


def _side_width(width: float) -> float:
    return (width - 2 * _PADDING - _BETWEEN_SIDES) / 2


def _sides(area: QRectF) -> tuple[QRectF, QRectF]:
    width = _side_width(area.width())
    left = QRectF(area.x() + _PADDING, area.y() + _LINE + 2, width, width / _TILES_A_SIDE)
    return left, left.translated(width + _BETWEEN_SIDES, 0)
