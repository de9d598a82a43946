"""One finding with its outlined examples and its exceptions."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from nmfexplorer.audits.model import Evidence
from nmfexplorer.audits.report import AuditReport, Finding
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.grid import Grid, draw_card
from nmfexplorer.gui.kit.pictures import draw_picture, draw_tile, segment_picture
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, label, row
from nmfexplorer.gui.panels.photo_menu import view_photo
from nmfexplorer.gui.state.session import QtSession

_TILE_PIXELS, _CELL_WIDTH = 160, 125
_INTERVAL = (
    "The share of these photos that show the basis, less that of the others. Copies count once, "
    "and the interval allows for the number of bases and groups that were tried."
)


class ExampleGrid(Grid[int]):
    """Photos, each with its segment outlined if it has one. A click opens the photo."""

    def __init__(self, session: QtSession, name: str) -> None:
        self._photos = session.photos
        self.segments: dict[int, RankedSegment] = {}
        super().__init__(session.pictures, _CELL_WIDTH)
        self.setAccessibleName(name)
        self.opened.connect(lambda photo: view_photo(session, photo))

    def cell_height(self, width: int) -> int:
        return width

    def describe(self, item: int) -> str:
        return f"{self._photos[item].path}\nDouble-click to view it."

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        if selected:
            draw_card(painter, area.adjusted(-3, -3, 3, 3), selected)
        if segment := self.segments.get(item):
            tile = segment_picture(self.pictures, self._photos, segment, _TILE_PIXELS)
            draw_tile(painter, area, tile)
        else:
            draw_picture(painter, area, self.pictures.thumbnail(self._photos[item]), crop=False)


class EvidencePanel(QWidget):
    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._identity: int | None = None
        self.sentence = label(role="section", wrap=True)
        self.interval = label(role="muted", wrap=True, tip=_INTERVAL)
        self.showing = ExampleGrid(session, "Photos that show the basis")
        self.lacking = ExampleGrid(session, "Photos that lack the basis")
        self._titles = ElidedLabel("section"), ElidedLabel("section")
        self._outlining: Task[list[RankedSegment]] = session.task(self)
        self._outlining.changed.connect(self._show_outlines)
        opening = button("Open the Basis", "See all of it, or name it", self._open_basis, "flat")
        details = row(self.interval, opening)
        details.setStretch(0, 1)
        first, second = self._titles
        self.setLayout(
            column(self.sentence, details, first, self.showing, second, self.lacking, spacing=4)
        )

    def show_finding(self, tracker: BasisTracker, report: AuditReport, finding: Finding) -> None:
        self._identity = tracker.identities[finding.basis]
        self.sentence.setText(finding.sentence)
        threshold = report.audit.thresholds[finding.basis]
        self.interval.setText(
            f"{finding.contrast.describe()} A photo shows this basis when it makes up more than "
            f"{threshold:.1%} of it."
        )
        evidence: Evidence = report.evidence(finding)
        titles = finding.showing_title, finding.lacking_title
        grids = self.showing, self.lacking
        for heading, title, grid, photos in zip(self._titles, titles, grids, evidence, strict=True):
            heading.setText(title if photos else f"{title}: none")
            if photos != grid.items:
                grid.set_items(photos)
                grid.scrollToTop()
        requests = self._session.results.audit
        self._outlining.request(
            requests.outlined(tracker.discovery, finding.basis, evidence.showing).quiet()
        )

    def _show_outlines(self) -> None:
        segments = () if self._outlining.stale else self._outlining.result or ()
        self.showing.segments = {segment.photo: segment for segment in segments}
        self.showing.repaint_cells()

    def _open_basis(self) -> None:
        self._session.navigation.go(view="bases", identity=self._identity)
