"""Why a photo was given a keyword or not: the verdict, and each sum as a list of bars."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame

from nmfexplorer.annotation.explanations.explanation import Explanation
from nmfexplorer.annotation.model import Breakdown, Contribution
from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.gui.kit.grid import Grid, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import DropDown, column, label, row
from nmfexplorer.gui.state.navigation import Place, SplitModel
from nmfexplorer.gui.state.session import QtSession

_ASPECT = 4 / 3
_BAR = 4


class Reasons(QFrame):
    photo_picked = Signal(int)

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self.title, self.verdict = label(role="section", wrap=True), label(wrap=True)
        self.method = DropDown(
            {name: each.title for name, each in ANNOTATORS.items()},
            "Whose reasons to show, for the same photo, keyword and split",
        ).compact(9)
        self._views: list[BreakdownView] = []
        self._shown: Explanation | None = None
        heading = row(self.title, self.method)
        heading.setStretch(0, 1)
        self._layout = column(heading, self.verdict, spacing=6)
        self.setLayout(self._layout)
        self.method.activated.connect(self._choose_method)

    @property
    def sums(self) -> list["BreakdownView"]:
        return [each for each in self._views if not each.isHidden()]

    def follow(self, task: Task[Explanation], place: Place) -> None:
        """Show the result of `task`, which explains the place's keyword."""
        self.setVisible(place.explained is not None)
        if place.explained is None:
            return
        session, found = self._session, None if task.stale else task.result
        negation = "not " if found and place.model and not found.given else ""
        self.title.setText(f"Why {negation}“{session.caption(place.explained)}”")
        self.method.setVisible(place.model is not None)
        self.method.set_value(
            (place.model and place.model.method) or session.settings.annotation.method
        )
        waiting = "Cancelled." if task.state is State.CANCELLED else "Working it out…"
        self.verdict.setText(found.verdict if found else task.message or waiting)
        if found is not self._shown:
            self._shown = found
            self._show_sums(found.breakdowns if found else ())

    def _show_sums(self, sums: tuple[Breakdown, ...]) -> None:
        while len(self._views) < len(sums):
            self._views.append(view := BreakdownView(self._session))
            self._layout.addWidget(view)
            view.parts.picked.connect(self._pick)
        notes = [each.note for each in sums]
        for number, view in enumerate(self._views):
            view.setVisible(number < len(sums))
            if number < len(sums):
                view.show_sum(sums[number], notes[number] not in notes[number + 1 :])

    def _pick(self, part: Contribution) -> None:
        if part.photo is not None:
            self.photo_picked.emit(part.photo)

    def _choose_method(self) -> None:
        if model := self._session.place.model:
            self._session.navigation.select(model=SplitModel(str(self.method.value), model.split))


class BreakdownView(QFrame):
    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.title, self.total = label(role="section", wrap=True), label(role="section")
        self.parts, self._note = _PartBars(session), label(role="muted", wrap=True)
        heading = row(self.title, self.total)
        heading.setStretch(0, 1)
        heading.setContentsMargins(0, 4, 6, 0)
        self.setLayout(column(heading, self.parts, self._note, spacing=0))

    def show_sum(self, breakdown: Breakdown, with_note: bool) -> None:
        self.title.setText(breakdown.title)
        self.total.setText(_number(breakdown.total, ""))
        self.parts.show_parts(breakdown)
        self._note.setText(breakdown.note)
        self._note.setVisible(with_note and bool(breakdown.note))


class _PartBars(Grid[Contribution]):
    """A bar for each part, to the right of zero if it adds and to the left if it takes away."""

    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._low, self._high, self._total = 0.0, 1.0, 0.0
        super().__init__(session.pictures, cell_width=10_000)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_parts(self, breakdown: Breakdown) -> None:
        values = [0.0, *(part.value for part in breakdown.parts)]
        self._low, self._high, self._total = min(values), max(values), breakdown.total
        self.setAccessibleName(breakdown.title)
        self.set_items(breakdown.parts)
        self.clearSelection()
        self.fit_cells()
        self.setFixedHeight(len(self.items) * self.gridSize().height() + 2)

    def cell_height(self, width: int) -> int:
        photos = any(part.photo is not None for part in self.items)
        return self.fontMetrics().height() + (20 if photos else _BAR + 1)

    def describe(self, item: Contribution) -> str:
        share = f", {item.value / self._total:.0%} of the sum" if self._total > 0 else ""
        text = f"{item.title}: {_number(item.value)}{share * (self._low == 0)}"
        if item.photo is None:
            return text
        keywords = ", ".join(map(self._session.caption, self._session.keywords(item.photo)))
        return f"{text}\n{self._session.photos[item.photo].path}\n{keywords}\nClick to open it."

    def paint_cell(
        self, painter: QPainter, area: QRectF, item: Contribution, selected: bool
    ) -> None:
        palette, line = colours(), self.fontMetrics().height()
        if any(part.photo is not None for part in self.items):
            picture = QRectF(area.x(), area.y(), area.height() * _ASPECT, area.height())
            if item.photo is not None:
                thumbnail = self.pictures.thumbnail(self._session.photos[item.photo])
                draw_picture(painter, picture, thumbnail)
            area = area.adjusted(picture.width() + 8, 0, 0, 0)
        text = QRectF(area.x(), area.center().y() - (line + _BAR + 1) / 2, area.width(), line)
        value = _number(item.value)
        room = self.fontMetrics().horizontalAdvance(value) + 6
        ink = palette.accent if selected else palette.text
        draw_text(painter, text.adjusted(0, 0, -room, 0), item.title, ink)
        draw_text(painter, text, value, palette.muted, right=True)
        track = QRectF(text.x(), text.bottom() + 1, text.width(), _BAR)
        scale = track.width() / (self._high - self._low or 1)
        bar = QRectF(track.x() - self._low * scale, track.y(), item.value * scale, _BAR)
        painter.fillRect(track, QColor(palette.raised))
        painter.fillRect(
            bar.normalized(), QColor(palette.accent if item.value > 0 else palette.wrong)
        )


def _number(value: float, sign: str = "+") -> str:
    digits = ".2f" if abs(value) >= 0.1 else ".3f"
    return f"{value:{sign}{digits}}".replace("-", "−") if value else "0"
