"""Copying and saving a `Figure`: the right-click menu, and the dialog that asks for a size."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QWidget,
)

from nmfexplorer.evaluation.charts import arrangement
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.figure import CM_PER_INCH, FORMATS, AnyFigure, ChartFigure
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    button,
    column,
    label,
    row,
    show_message,
    tooltip,
)
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.files import reachable
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.figures import render_charts, write_figure
from nmfexplorer.session.stages import Request

_KINDS = {"pdf": "PDF, for print", "svg": "SVG, to edit", "png": "PNG, for slides and the web"}
_RESOLUTIONS = {dpi: f"{dpi} dots per inch" for dpi in (150, 300, 600)}
_LENGTHS = 4, 60  # centimetres
_LEAST_CHART = 8, 7  # with any less, a legend leaves no room for the lines
_CHART_WIDTH, _CHART_HEIGHTS = 17, (10, 15)  # for one row of charts, and for two
_MOST_PIXELS = 150_000_000
_PREVIEW = 560, 340
_COPY_DPI = 192
_MILLISECONDS_BETWEEN_TRIES = 50


def offer_figures(
    widget: QWidget, session: QtSession, figure_at: Callable[[QPoint], AnyFigure | None]
) -> None:
    """Let a right click, or the menu key, copy or save the figure at a point of `widget`.

    In a scrolling widget the point is of its viewport. See `kit.figure` for an example.
    """

    def show_menu(point: QPoint) -> None:
        if figure := figure_at(point):
            menu = QMenu(widget)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            add_figure_actions(menu, session, figure)
            surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            menu.popup(surface.mapToGlobal(point))

    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    widget.customContextMenuRequested.connect(show_menu)


def add_figure_actions(menu: QMenu, session: QtSession, figure: AnyFigure) -> None:
    """Add Copy and Save to a menu that offers other things too. It must have a parent."""
    parent = menu.parentWidget()
    assert parent
    menu.addAction("Copy Figure", lambda: copy_figure(session, figure))
    menu.addAction("Save Figure…", lambda: save_figure(parent, session, _kept(session, figure)))


def copy_figure(session: QtSession, figure: AnyFigure) -> None:
    def copy(content: bytes) -> None:
        QGuiApplication.clipboard().setImage(QImage.fromData(content))
        session.message_posted.emit("Copied the figure.")

    _render(session, figure, "png", _natural_size(figure), _COPY_DPI, copy)


def save_figure(parent: QWidget, session: QtSession, figure: AnyFigure) -> None:
    """Ask for a format, a size and a file."""
    FigureDialog(parent, session, figure).open()


class FigureDialog(QDialog):
    def __init__(self, parent: QWidget, session: QtSession, figure: AnyFigure) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Save Figure")
        self._session, self._figure = session, figure
        self.kind = DropDown(_KINDS, "In PDF and SVG, text stays text and lines stay sharp.")
        self.kind.set_value(preferences().value("figure_format", "pdf"))
        self.dpi = DropDown(_RESOLUTIONS, "Journals usually ask for 300.")
        self.dpi.set_value(300)
        self._charted = isinstance(figure, ChartFigure)
        self.width_cm, self.height_cm = (QDoubleSpinBox(suffix=" cm", decimals=1) for _ in range(2))
        self.width_cm.setRange(_LEAST_CHART[0] if self._charted else _LENGTHS[0], _LENGTHS[1])
        self.height_cm.setRange(_LEAST_CHART[1], _LENGTHS[1])
        for box, length in zip((self.width_cm, self.height_cm), _natural_size(figure), strict=True):
            box.setValue(length)
            box.setKeyboardTracking(False)
        self.width_cm.setToolTip(tooltip("A column is about 8.5 cm wide, and a page 17 cm."))
        self.height_cm.setToolTip(tooltip("With the legend and the caption."))
        self._drawing: Task[bytes] = session.task(self)
        self._drawing.finished.connect(self._show_drawing)
        self.caption = QLineEdit(figure.caption, cursorPosition=0)
        self.caption.setToolTip(tooltip("Printed below the figure."))
        self._size = label(role="muted")
        self._preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setFixedSize(*_PREVIEW)
        self._save = button("Save…", "Choose the file.", self._choose_file, "primary")
        self._save.setDefault(True)
        form = QFormLayout()
        form.addRow("Format", self.kind)
        form.addRow("Width", row(self.width_cm, self._size, STRETCH))
        form.addRow("Height", height := row(self.height_cm, STRETCH))
        form.addRow("Resolution", self.dpi)
        form.addRow("Caption", self.caption)
        buttons = row(STRETCH, button("Cancel", "Save nothing.", self.reject), self._save)
        self.setLayout(column(self._preview, form, buttons, margin=16, spacing=12))
        form.setRowVisible(height, self._charted)
        for changed in (
            self.kind.activated,
            self.dpi.activated,
            self.width_cm.valueChanged,
            self.height_cm.valueChanged,
            self.caption.textEdited,
            session.pictures.arrived,
        ):
            changed.connect(self._follow_choices)
        self._follow_choices()

    def _follow_choices(self) -> None:
        figure = self._figure = replace(self._figure, caption=self.caption.text())
        width, height = self._centimetres
        shown = min(_PREVIEW[0], _PREVIEW[1] * width / height) * self.devicePixelRatio()
        if isinstance(figure, ChartFigure):
            dpi = shown / width * CM_PER_INCH
            self._drawing.request(Request(_draw, figure, "png", (width, height), dpi), queue=True)
        else:
            self._show_preview(figure.image(max(round(shown), 1)))
        raster = self.kind.value == "png"
        across, down = (round(cm / CM_PER_INCH * self._dpi) for cm in (width, height))
        too_large = raster and across * down > _MOST_PIXELS
        pixels = f"{across:,} × {down:,} pixels{': too many' * too_large}" * raster
        self._size.setText(f"× {height:.1f} cm   " * (not self._charted) + pixels)
        self.dpi.setEnabled(raster)
        self._save.setEnabled(not too_large)

    def _show_drawing(self, content: bytes) -> None:
        self._show_preview(QImage.fromData(content))

    def _show_preview(self, image: QImage) -> None:
        image.setDevicePixelRatio(self.devicePixelRatio())
        self._preview.setPixmap(QPixmap.fromImage(image))

    @property
    def _centimetres(self) -> tuple[float, float]:
        width, natural = self.width_cm.value(), _natural_size(self._figure)
        return width, self.height_cm.value() if self._charted else width * natural[1] / natural[0]

    @property
    def _dpi(self) -> int:
        return int(str(self.dpi.value))

    def _choose_file(self) -> None:
        kind = str(self.kind.value)
        name = re.sub(r"[^\w.]+", "-", self._figure.name).strip("-.")[:60] or "figure"
        chosen = files.choose_new_file(
            self, "Save Figure", f"{name}.{kind}", f"{kind.upper()} (*.{kind})"
        )
        if chosen is None:
            return
        preferences().setValue("figure_format", kind)
        typed = chosen.suffix.lower().removeprefix(".")
        kind = typed if typed in FORMATS else kind
        file = chosen if typed == kind else chosen.with_name(f"{chosen.name}.{kind}")
        # The dialog asked about replacing `chosen`, and only if it was there.
        confirmed = file == chosen and reachable(file)
        session, parent = self._session, self.parentWidget()
        assert parent
        write = partial(_write, parent.window(), session, file, confirmed)
        _render(session, self._figure, kind, self._centimetres, self._dpi, write)
        self.accept()


def _kept(session: QtSession, figure: AnyFigure) -> AnyFigure:
    """Recorded if its pictures are here, so that it stays true to its caption in the dialog."""
    if isinstance(figure, ChartFigure):
        return figure
    recorded = figure.recorded()
    return figure if session.pictures.busy else recorded


def _natural_size(figure: AnyFigure) -> tuple[float, float]:
    """Return a figure's natural width and height in centimetres."""
    if isinstance(figure, ChartFigure):
        return _CHART_WIDTH, _CHART_HEIGHTS[arrangement(figure.charts)[0] > 1]
    return figure.natural_width, figure.natural_width * figure.page.height() / figure.page.width()


def _render(
    session: QtSession,
    figure: AnyFigure,
    kind: str,
    size: tuple[float, float],
    dpi: int,
    then: Callable[[bytes], None],
) -> None:
    """Pass a file's content to `then`, once the charts are drawn or the pictures are here."""
    if isinstance(figure, ChartFigure):
        task = session.task(session)
        task.finished.connect(then)
        task.request(Request(_draw, figure, kind, size, dpi))
        task.changed.connect(task.deleteLater)
        return
    figure.image(1)  # asks for its pictures
    if session.pictures.busy:
        again = partial(_render, session, figure, kind, size, dpi, then)
        QTimer.singleShot(_MILLISECONDS_BETWEEN_TRIES, session, again)
    else:
        then(figure.render(kind, size[0], dpi))


def _draw(
    figure: ChartFigure, kind: str, size: tuple[float, float], dpi: float, progress: Progress
) -> bytes:
    return render_charts(figure.charts, figure.caption, kind, size, dpi)


def _write(
    window: QWidget, session: QtSession, file: Path, confirmed: bool, content: bytes
) -> None:
    task = session.task(session)
    task.finished.connect(lambda: session.message_posted.emit(f"Saved {file}"))
    task.failed.connect(lambda reason: show_message(window, "Not saved", reason))
    task.request(Request(write_figure, session.results, file, content, confirmed))
    task.changed.connect(task.deleteLater)
