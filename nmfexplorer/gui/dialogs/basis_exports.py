"""Choosing and labelling bases, for a sheet of their segments or for a training set."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from nmfexplorer.discovery.members import without_copies
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.figure_menu import save_figure
from nmfexplorer.gui.kit.files import choose_folder
from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import draw_tile, segment_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    button,
    column,
    counted,
    label,
    row,
    show_message,
    tooltip,
)
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.experiments.captions import bases_caption
from nmfexplorer.session.files.exports import export_montages
from nmfexplorer.session.files.outline_export import MAPS, PixelRequest, outline_classes

_ICON, _ITEM_WIDTH = 40, 230
_GRIDS = {(5, 4): "20 segments, as in Tang & Lewis", (5, 2): "10 segments", (3, 2): "6 segments"}
_MOST_TILES = 1200  # of a sheet, whose pictures must all be in memory at once
_PITCH, _TILE_PIXELS, _BETWEEN = 56, 176, 14
_MONTAGES = "montages"
_KINDS = {
    "coco": "Outlines (COCO JSON)",
    "yolo": "Outlines (YOLO)",
    MAPS: "Label maps (PNG): each pixel's basis number",
    _MONTAGES: "Montages (PNG): best, typical and weak segments",
}


class BasisList(QListWidget):
    """The bases on screen, each with a tick and a label that can be edited."""

    def __init__(self, session: QtSession, ticked: Sequence[int]) -> None:
        super().__init__()
        tracker = session.bases.tracker
        assert tracker
        self.tracker = tracker
        self.found, self.numbers, self._session = tracker.discovery, tracker.numbers, session
        self.setAccessibleName("Bases")
        self.setToolTip(tooltip("Space ticks a basis. Double-click or F2 changes its label here."))
        self.setIconSize(QSize(_ICON, _ICON))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self._guesses: dict[int, str] = {}
        self._named = [
            b for b, each in enumerate(tracker.identities) if each in session.edits.names
        ]
        for basis, identity in enumerate(tracker.identities):
            own, guess = session.edits.names.get(identity), session.names.of(identity).title
            if guess and not own:
                self._guesses[basis] = f"{guess}?"
            text = own or self._guesses.get(basis, f"basis {self.numbers[basis]}")
            item = QListWidgetItem(text, self)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setSizeHint(QSize(_ITEM_WIDTH, _ICON + 4))
            item.setToolTip(tooltip(session.basis_title(basis)))
            tick = basis in ticked if ticked else identity not in session.edits.hidden
            item.setCheckState(Qt.CheckState.Checked if tick else Qt.CheckState.Unchecked)
        session.pictures.arrived.connect(self._show_icons)
        self._show_icons()

    @property
    def labels(self) -> dict[int, str]:
        """The labels of the ticked bases as they are shown, a suggested one with its "?"."""
        items = enumerate(map(self.item, range(self.count())))
        return {b: item.text() for b, item in items if item.checkState() == Qt.CheckState.Checked}

    @property
    def class_names(self) -> dict[int, str]:
        guessed = self.guessed
        return {b: text[:-1] if b in guessed else text for b, text in self.labels.items()}

    @property
    def guessed(self) -> list[int]:
        """The ticked bases whose label is still a suggested name."""
        return [basis for basis, text in self.labels.items() if text == self._guesses.get(basis)]

    def tick_all(self, tick: bool) -> None:
        for basis in range(self.count()):
            self.item(basis).setCheckState(Qt.CheckState(2 * tick))

    def tick_named(self) -> None:
        self.tick_all(False)
        for basis in self._named:
            self.item(basis).setCheckState(Qt.CheckState.Checked)

    def _show_icons(self) -> None:
        pictures, photos = self._session.pictures, self._session.photos
        for basis, segments in enumerate(self.found.ranking):
            if segments and self.item(basis).icon().isNull():
                picture = segment_picture(pictures, photos, segments[0], 112)
                self.item(basis).setIcon(QIcon(picture) if picture else QIcon())


class _BasesDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget, ticked: Sequence[int]) -> None:
        super().__init__(parent)
        self.resize(760, 620)
        self._session, self._view = session, parent
        self.bases = BasisList(session, ticked)
        self.remark = label(role="muted", wrap=True)
        self._form = QFormLayout()

    def _lay_out(self, title: str, text: str, run: Callable[[], None]) -> None:
        self.setWindowTitle(title)
        self.confirm = button(text, title, run, "primary")
        self.confirm.setDefault(True)
        buttons = row(
            button("All", "Tick every basis", partial(self.bases.tick_all, True), "flat"),
            button("Named", "Tick the bases that you have named", self.bases.tick_named, "flat"),
            button("None", "Tick no basis", partial(self.bases.tick_all, False), "flat"),
            STRETCH,
            button("Cancel", "Write nothing", self.reject),
            self.confirm,
        )
        self.setLayout(column(self._form, self.bases, self.remark, buttons, margin=16, spacing=12))


class SheetDialog(_BasesDialog):
    def __init__(self, session: QtSession, parent: QWidget, ticked: Sequence[int]) -> None:
        super().__init__(session, parent, ticked)
        self.grid = DropDown(_GRIDS, "How many of each basis's top segments to show")
        self._form.addRow("Each basis", self.grid)
        self._lay_out("Sheet of Bases", "Next…", self._save)
        self.bases.itemChanged.connect(self._check)
        self.grid.activated.connect(self._check)
        self._check()

    def _check(self) -> None:
        count, most = len(self.bases.labels), _MOST_TILES // math.prod(self._shape)
        self.confirm.setEnabled(0 < count <= most)
        self.remark.setText(
            f"{counted(count, 'basis', 'bases')}. Double-click a label to change it on the sheet."
            if count <= most
            else f"⚠ A sheet holds {most} bases of this size. Tick fewer, or show fewer segments."
        )

    @property
    def _shape(self) -> tuple[int, int]:
        return list(_GRIDS)[self.grid.currentIndex()]

    def _save(self) -> None:
        labels, guessed = self.bases.labels, self.bases.guessed
        self.accept()
        figure = sheet(
            self._session, self.bases.found, self.bases.numbers, labels, self._shape, bool(guessed)
        )
        save_figure(self._view, self._session, figure)


def sheet(
    session: QtSession,
    found: Discovery,
    numbers: Sequence[int],
    labels: Mapping[int, str],
    shape: tuple[int, int],
    has_guesses: bool,
) -> Figure:
    """Return a figure with a lettered group of top segments for each basis.

    `shape` gives each group's columns and rows. The layout is that of Tang and Lewis.
    """
    (columns, rows), line = shape, 24
    copies = session.results.bases.copies()(Progress())  # the cards have already asked for it
    across = min(len(labels), max(math.isqrt(len(labels)), 2))
    width, height = columns * _PITCH + _BETWEEN, rows * _PITCH + line + _BETWEEN / 2

    def paint(painter: QPainter, area: QRectF) -> None:
        pictures, photos = session.pictures, session.photos
        for number, (basis, text) in enumerate(labels.items()):
            x, y = area.x() + number % across * width, area.y() + number // across * height
            tiles = [
                segment_picture(pictures, photos, segment, _TILE_PIXELS)
                for segment in without_copies(found.ranking[basis], copies)[: columns * rows]
            ] or [pictures.thumbnail(photos[p]) for p in found.photos_with(basis)[: columns * rows]]
            for place, picture in enumerate(tiles):
                left, top = x + place % columns * _PITCH, y + place // columns * _PITCH
                draw_tile(painter, QRectF(left, top, _PITCH - 2, _PITCH - 2), picture)
            below = QRectF(x, y + rows * _PITCH, columns * _PITCH - 2, line - 4)
            which = "" if text == f"basis {numbers[basis]}" else f"basis {numbers[basis]}"
            draw_text(painter, below, which, colours().muted, right=True)
            below.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(f" {which}"), 0)
            draw_text(painter, below, f"({_letters(number)}) {text}", colours().text)

    shown = "segments" if any(found.ranking) else "photos"
    caption = f"Top {shown} of {len(labels)} of {found.bases.rank} bases. "
    caption += "A name with ? is a suggestion. " * has_guesses
    size = QSizeF(across * width - _BETWEEN, -(-len(labels) // across) * height - _BETWEEN / 2)
    return Figure("bases", caption + bases_caption(session.results, found), size, paint)


def _letters(number: int) -> str:
    """a to z, then aa."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("a") + number % 26)


class OutlinesDialog(_BasesDialog):
    def __init__(self, session: QtSession, parent: QWidget, ticked: Sequence[int]) -> None:
        super().__init__(session, parent, ticked)
        self.kind = DropDown(_KINDS, "What to write")
        self.folder = QLineEdit(str(Path.home() / f"{session.collection.root.name}-outlines"))
        self.folder.setAccessibleName("Folder")
        self.folder.setToolTip(tooltip("The folder to write in"))
        self._form.addRow("Format", self.kind)
        self._form.addRow(
            "To", row(self.folder, button("Choose…", "Pick the folder", self._browse))
        )
        self._lay_out("Outlines, Maps or Montages", "Export", self._export)
        for changed in (self.bases.itemChanged, self.kind.activated, self.folder.textChanged):
            changed.connect(self._check)
        self._check()

    def _browse(self) -> None:
        if chosen := choose_folder(self, "Export"):
            self.folder.setText(str(chosen))

    def _check(self) -> None:
        maps = self.kind.value == MAPS
        classes = outline_classes(self.bases.class_names, (), self.bases.numbers)
        self.bases.setEnabled(not maps)
        placed = Path(self.folder.text().strip()).is_absolute()
        self.confirm.setEnabled(placed and (maps or bool(classes)))
        count = counted(len(classes), "class", "classes")
        remark = f"{count}. Double-click a label to change it; bases of one label make one class."
        remark = "A map holds every basis, and 0 where there is none." if maps else remark
        if self.kind.value == _MONTAGES:
            remark = f"{counted(len(self.bases.labels), 'montage')}, under the bases' own names."
        self.remark.setText(remark if placed else "⚠ Give a full path, or use Choose.")

    def _export(self) -> None:
        session, view, folder = self._session, self._view, Path(self.folder.text().strip())
        bases, kind = self.bases, str(self.kind.value)
        if kind == _MONTAGES:
            write = partial(
                export_montages, session.results, bases.tracker, folder, [*bases.labels]
            )
        else:
            request = PixelRequest(session.results, kind, folder)
            classes = outline_classes(bases.class_names, bases.guessed, bases.numbers)
            write = partial(request.write, bases.found, bases.numbers, classes)
        unit = {MAPS: "label map", _MONTAGES: "montage"}.get(kind, "outline")
        task = session.task(session)
        task.finished.connect(
            lambda count: session.message_posted.emit(
                f"Exported {counted(count, unit)} to {folder}"
            )
        )
        task.failed.connect(lambda reason: show_message(view, "Not exported", reason))
        task.request(write)
        task.changed.connect(task.deleteLater)
        self.accept()
