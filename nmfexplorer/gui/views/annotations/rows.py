"""A card for each test photo: its true keywords, each method's, and its neighbours."""

from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from nmfexplorer.gui.kit.chips import Chip, chip_height, draw_chip, place_chips
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.experiments.evaluation import SplitPredictions

_PADDING = 10
_PHOTO_WIDTH = 168
_NEIGHBOUR_WIDTH = 54
_NEIGHBOURS = 3
_LABEL_CHARACTERS = "Vector spacem"
_FEWEST_LINES, _MOST_LINES = 2, 5
_TYPICAL_CHIP = "✓ building"


def chip_bands(
    session: QtSession, predictions: Sequence[SplitPredictions], row: int
) -> list[list[Chip]]:
    """Return a test photo's true keywords, and then each method's.

    Misses are marked among the true keywords, or with several methods after each one's own.
    """

    def chip(word: str, kind: str, note: str = "") -> Chip:
        return Chip(word, kind, note, caption=session.caption(word))

    several, true_words = len(predictions) > 1, predictions[0].true_words(row)
    bands = [[chip(word, "plain" if found or several else "missed") for word, found in true_words]]
    for each in predictions:
        calibrated = each.tried.trial.response.confidences is not None
        sure = calibrated and each.prediction.neighbours is None
        bands.append([chip(word, mark, f"{p:.0%}" * sure) for word, mark, p in each.marked(row)])
        missed = [word for word, found in each.true_words(row) if several and not found]
        bands[-1] += [chip(word, "missed") for word in missed]
    return bands


class AnnotationRows(Grid[int]):
    word_picked = Signal(int, str, int)  # a photo, a word, and which of the methods gave it
    photo_picked = Signal(int)

    def __init__(self, session: QtSession) -> None:
        self._session, self._photos = session, session.photos
        self.predictions: Sequence[SplitPredictions] = ()
        self._presses = 0
        self._chip_counts = [0, 0]  # that each band should have room for
        self._lines = [_FEWEST_LINES] * 2
        super().__init__(session.pictures, cell_width=760)
        self.setAccessibleName("Test photos")
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.picked.connect(self._pick_photo)

    def show_rows(self, predictions: Sequence[SplitPredictions], rows: list[int]) -> None:
        if rows != self.items:
            self.clearSelection()
        self.predictions, truth = predictions, predictions[0].truth
        shown = [each.prediction.chosen | truth & (len(predictions) > 1) for each in predictions]
        self._chip_counts = [np.quantile(each.sum(axis=1), 0.9) for each in (truth, *shown)]
        self.fit_cells()
        self.set_items(rows)

    def cell_height(self, width: int) -> int:
        room = self._band_area(QRectF(0, 0, width, 0), 0).width()
        across = room / (self.fontMetrics().horizontalAdvance(_TYPICAL_CHIP) + 20)
        needed = np.ceil(np.divide(self._chip_counts, across))
        self._lines = needed.clip(_FEWEST_LINES, _MOST_LINES).astype(int).tolist()
        return sum(self._lines) * chip_height(self.fontMetrics()) + self._line + 2 * _PADDING

    def describe(self, item: int) -> str:
        first = self.predictions[0]
        lines = [
            f"{name}: {', '.join(chip.text for chip in chips)}" for name, chips in self._bands(item)
        ]
        return "\n".join([self._photos[first.photos[item]].path, *lines])

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        first, palette = self.predictions[0], colours()
        photo, scores = self._photos[first.photos[item]], first.by_photo
        draw_card(painter, area, selected)
        height = min(area.height() - 2 * _PADDING, _PHOTO_WIDTH * 0.75)
        picture = QRectF(area.x() + _PADDING, area.y() + _PADDING, _PHOTO_WIDTH, height)
        draw_picture(painter, picture, self.pictures.thumbnail(photo))
        top = self._band_area(area, 0).translated(0, -self._line)
        top.setHeight(self._line - 6)
        top.setLeft(top.left() - self._label_width)
        summary = (
            f"E_ns {scores.e_ns[item]:.2f} · precision {scores.precision[item]:.2f} · "
            f"recall {scores.recall[item]:.2f}"
        )
        if len(self.predictions) > 1:
            summary = f"{first.method.title}: {summary}"
        room = self.fontMetrics().horizontalAdvance(summary) + 12
        title, middle = top.adjusted(0, 0, -room, 0), Qt.TextElideMode.ElideMiddle
        draw_text(painter, title, photo.path, palette.text, bold=True, elide=middle)
        draw_text(painter, top, summary, palette.muted, right=True)
        for number, (name, chips) in enumerate(self._bands(item)):
            self._paint_band(painter, self._band_area(area, number), name, chips)
        for neighbour, place in self._neighbours(area, item):
            draw_picture(painter, place, self.pictures.thumbnail(self._photos[neighbour]))

    def click(self, item: int, area: QRectF, point: QPointF) -> None:
        photo = int(self.predictions[0].photos[item])
        for number, chip, place in self.chips(area, item):
            if place.contains(point):
                self.word_picked.emit(photo, chip.word, max(number - 1, 0))
                return
        clicked = (each for each, place in self._neighbours(area, item) if place.contains(point))
        self.photo_picked.emit(next(clicked, photo))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space does what a click does, for each keyword of the current photo in turn."""
        row = self.currentIndex().row()
        if event.key() != Qt.Key.Key_Space or row < 0:
            super().keyPressEvent(event)
            return
        item, area = self.items[row], self.cell_area(row)
        places = [place for _, _, place in self.chips(area, item)]
        if places:
            self.click(item, area, places[self._presses % len(places)].center())
            self._presses += 1

    def chips(self, area: QRectF, item: int) -> Iterator[tuple[int, Chip, QRectF]]:
        """Yield each chip with its band and its place. The true keywords are band 0."""
        for number, (_, chips) in enumerate(self._bands(item)):
            places = place_chips(chips, self.fontMetrics(), self._band_area(area, number))
            yield from ((number, chip, place) for chip, place in zip(chips, places, strict=False))

    def chip_at(self, row: int, point: QPointF) -> Chip | None:
        chips = self.chips(self.cell_area(row), self.items[row])
        return next((chip for _, chip, place in chips if place.contains(point)), None)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 8

    @property
    def _label_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(_LABEL_CHARACTERS)

    def _bands(self, item: int) -> Iterator[tuple[str, list[Chip]]]:
        several = len(self.predictions) > 1
        names = ["True", *(p.method.title if several else "Predicted" for p in self.predictions)]
        return zip(names, chip_bands(self._session, self.predictions, item), strict=True)

    def _band_area(self, area: QRectF, number: int) -> QRectF:
        left = area.x() + _PHOTO_WIDTH + 2 * _PADDING + self._label_width
        right = area.right() - _NEIGHBOUR_WIDTH - 2 * _PADDING
        pitch = chip_height(self.fontMetrics())
        top = area.y() + _PADDING + self._line + sum(self._lines[:number]) * pitch
        return QRectF(left, top, max(right - left, 40), self._lines[number] * pitch)

    def _paint_band(self, painter: QPainter, area: QRectF, name: str, chips: list[Chip]) -> None:
        line = chip_height(self.fontMetrics()) - 4
        heading = QRectF(area.x() - self._label_width, area.y(), self._label_width - 6, line)
        draw_text(painter, heading, name, colours().muted)
        places = place_chips(chips, self.fontMetrics(), area)
        for chip, place in zip(chips, places, strict=False):
            draw_chip(painter, chip, place)
        if left_out := len(chips) - len(places):
            draw_text(
                painter, heading.translated(0, line + 4), f"+{left_out} more", colours().muted
            )

    def _neighbours(self, area: QRectF, item: int) -> Iterator[tuple[int, QRectF]]:
        height = min(_NEIGHBOUR_WIDTH * 0.72, (area.height() - 2 * _PADDING + 4) / _NEIGHBOURS - 4)
        for number, photo in enumerate(self.predictions[0].neighbours(item, _NEIGHBOURS)):
            top = area.y() + _PADDING + number * (height + 4)
            yield (
                photo,
                QRectF(area.right() - _PADDING - _NEIGHBOUR_WIDTH, top, _NEIGHBOUR_WIDTH, height),
            )

    def _pick_photo(self, item: int) -> None:
        self._presses = 0
        self.photo_picked.emit(int(self.predictions[0].photos[item]))
