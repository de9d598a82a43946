"""The tour's stop on faces, at which S_w turns whole faces into their parts."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from nmfexplorer.factorisation.settings import SPARSENESS
from nmfexplorer.gui.kit.grid import draw_card, draw_text
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import STRETCH, column
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.drawing import draw_pictures
from nmfexplorer.session.bases.painted_faces import FACES, RANK, FaceFit, fit_faces
from nmfexplorer.session.stages import Request

WHOLE, PARTS = 0.2, 0.72  # values of S_w
_LIMITS = 0.1, 0.8
_MARGIN = 14


class FacesPage(QWidget):
    """Painted faces, their bases and one face built up from those. It changes no setting."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.fitting: Task[FaceFit] = session.task(self)
        self.fitting.changed.connect(self.update)
        tip = "Of the bases of these faces. Your own bases stay as they are."
        self.sparseness = SliderBox(SPARSENESS.label, tip, _LIMITS, WHOLE, step=0.01)
        self.sparseness.edited.connect(self.fit)
        self.setLayout(column(self.sparseness, STRETCH, margin=_MARGIN))
        self.setAccessibleName("Painted faces and their bases")

    def fit(self, sparseness: float) -> None:
        self.sparseness.set_value(sparseness)
        self.fitting.request(Request(fit_faces, sparseness), queue=True)

    def showEvent(self, event: QShowEvent) -> None:
        self.fit(self.sparseness.value or WHOLE)

    def areas(self) -> tuple[QRectF, QRectF, QRectF]:
        """Return where the faces, the bases and the sums are drawn, each below its heading."""
        top = self.sparseness.geometry().bottom() + _MARGIN
        inner = QRectF(self.rect()).adjusted(_MARGIN, top, -_MARGIN, -_MARGIN)
        width, height = inner.width() / 2 - _MARGIN, inner.height() * 0.8
        faces = QRectF(inner.x(), inner.y(), width, height)
        sums = inner.adjusted(0, height + _MARGIN / 2, 0, 0)
        return faces, faces.translated(inner.width() - width, 0), sums

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, QRectF(self.rect()), False)
            if (fit := self.fitting.result) is None:
                waiting = self.fitting.message or "Painting faces…"
                draw_text(painter, self.areas()[0], waiting, colours().muted)
                return
            headings = (
                f"V: {len(fit.faces)} of {FACES} painted faces",
                f"W: their {RANK} bases at S_w = {fit.sparseness:.2f}",
                "The first face, as its bases are added one by one",
            )
            line = self.fontMetrics().height() + 4
            for area, heading, pictures in zip(
                self.areas(), headings, (fit.faces, fit.bases, fit.sums), strict=True
            ):
                above = QRectF(area.x(), area.y(), area.width(), line - 4)
                draw_text(painter, above, heading, colours().text, bold=True)
                draw_pictures(painter, area.adjusted(0, line, 0, 0), pictures)
