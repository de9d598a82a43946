"""Rank advice: held-out error and agreement between seeds over r, and a suggested value."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from nmfexplorer.evaluation.advice import Advice
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.plot import Plot
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.theme import colours, theme
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row
from nmfexplorer.gui.state.session import Session
from nmfexplorer.gui.views.base import Command, View
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import advising, command_line

_FINDING = "rank advice"
_ERROR = (
    "Held-out error: how badly the bases predict parts of photos that they were not fitted to. "
    "Lower is better; it stops falling once more bases only fit noise."
)
_AGREEMENT = (
    "Agreement: how nearly fits from different seeds find the same bases. Higher is better; "
    "it drops when the bases are a matter of chance."
)


class AdvicePage(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.heading = label(role="heading")
        self.use = button("Use This Rank", "Set the rank slider to it", self._use, "primary")
        self.notice = Notice()
        self.errors = Plot("Rank r", "Held-out error")
        self.agreements = Plot("Rank r", "Agreement between seeds")
        #: What is on screen, complete or not.
        self.shown: Advice | None = None
        self._photos_key = fingerprint(session.workspace.digests)
        self._growing: Advice | None = None
        self._asked = ""
        self._advising = self.task()
        self._advising.partial.connect(self._take_partial)
        self._advising.finished.connect(self._keep)
        plots = row(
            column(self.errors, label(_ERROR, "muted", wrap=True)),
            column(self.agreements, label(_AGREEMENT, "muted", wrap=True)),
            spacing=12,
        )
        content = column(row(self.heading, self.use, STRETCH, spacing=12), self.notice, plots)
        self.pages = Pages(frame(content))
        self.setLayout(column(self.pages, margin=12))
        theme().changed.connect(self.invalidate)

    def refresh(self) -> None:
        key = fingerprint(self._photos_key, advising.advice_inputs(self.session.settings))
        if key != self._asked:
            self._asked, self._growing = key, None
            self._advising.clear()
        if saved := self.session.project.findings.get(_FINDING, {}).get(key):
            self._show(Advice.from_json(saved))
            return
        self._request(key)
        if self._growing:
            self._show(self._growing)
        else:
            self.shown = None
            self.pages.follow(self._advising, "Trying ranks…", "This needs no keywords.")

    def command(self) -> Command:
        names = ["discovery", *command_line.TERMS, "sparseness", "sparseness_h", "segmentations"]
        return ["advise"], command_line.flags(self.session.settings, names)

    def _request(self, key: str) -> None:
        workspace, settings = self.session.workspace, self.session.settings

        def advise(progress: Progress) -> tuple[str, Advice]:
            return key, advising.rank_advice(workspace, settings, progress)

        self._advising.request(advise, key)

    def _take_partial(self, partial: object) -> None:
        if isinstance(partial, Advice):
            self._growing = partial
            self.invalidate()

    def _keep(self, answer: tuple[str, Advice]) -> None:
        key, advice = answer
        findings = self.session.project.findings
        kept = {**findings.get(_FINDING, {}), key: advice.to_json()}
        self.session.keep(findings={**findings, _FINDING: kept})

    def _show(self, advice: Advice) -> None:
        self.shown = advice
        self.pages.show_content()
        found = self.session.bases.discovery
        current = self.session.settings.rank or (found.bases.rank if found else None)
        self.heading.setText(
            f"Suggested rank: {advice.suggested}" if advice.suggested else "No suggestion yet"
        )
        self.use.setEnabled(advice.suggested not in (None, current))
        self.notice.say(*self._remark(advice))
        ranks = [point.rank for point in advice.points]
        for plot, values in (
            (self.errors, [point.error for point in advice.points]),
            (self.agreements, [point.agreement for point in advice.points]),
        ):
            plot.clear()
            self._draw_curve(plot, ranks, values)
            _mark(plot, current, "current", colours().muted, 0.88)
            _mark(plot, advice.suggested, "suggested", colours().right, 0.95)

    def _remark(self, advice: Advice) -> tuple:
        if self._advising.state is State.CANCELLED:
            return "⚠ Cancelled before the last rank.", ("Resume", self._advising.retry)
        if self._advising.state is State.FAILED:
            return (f"⚠ {self._advising.message}",)
        if advice.suggested is None:
            return ("⟳ Trying more ranks…",)
        if advice.at_limit:
            return ("This is the highest rank tried, so more may be better still.",)
        return (
            "The best balance of low error and high agreement. Click any point to try its rank.",
        )

    def _draw_curve(self, plot: Plot, ranks: list[int], values: list[float]) -> None:
        ink = colours().accent
        curve = plot.plot(
            ranks, values, pen=pg.mkPen(ink, width=2), symbol="o", symbolBrush=ink, symbolPen=None
        )
        curve.sigPointsClicked.connect(self._try_point)

    def _try_point(self, _curve: object, points: list[pg.SpotItem]) -> None:
        self.session.change(rank=round(points[0].pos().x()))

    def _use(self) -> None:
        if self.shown and self.shown.suggested:
            self.session.change(rank=self.shown.suggested)


def _mark(plot: Plot, rank: int | None, text: str, ink: str, height: float) -> None:
    if rank is not None:
        pen = pg.mkPen(ink, width=1.5, style=Qt.PenStyle.DashLine)
        options = {"color": ink, "position": height}
        plot.addItem(pg.InfiniteLine(rank, pen=pen, label=f"{text} {rank}", labelOpts=options))
