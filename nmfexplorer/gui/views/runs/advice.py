"""Rank advice: held-out error and agreement between seeds over r, and a suggested value."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from nmfexplorer.evaluation.advice import Advice
from nmfexplorer.evaluation.charts import RANK_AXIS, LineChart, Series
from nmfexplorer.evaluation.styles import numbered_style
from nmfexplorer.gui.kit.figure import ChartFigure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.pages import NextStep, Notice, Pages
from nmfexplorer.gui.kit.plot import Plot
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.theme import colours, theme
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.session.experiments import command_line
from nmfexplorer.session.experiments.captions import collection_caption
from nmfexplorer.session.experiments.command_line import Command
from nmfexplorer.session.stages import Request

_TITLES = "Held-out error", "Agreement between seeds"
_STYLE = numbered_style(1)
_ERROR = (
    "Held-out error: how badly the bases predict parts of photos that they were not fitted to. "
    "Lower is better; it stops falling once more bases only fit noise."
)
_AGREEMENT = (
    "Agreement: how nearly fits from different seeds find the same bases. Higher is better; "
    "it drops when the bases are a matter of chance."
)


class AdvicePage(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.heading = label(role="heading")
        self.use = button("Use This Rank", "Set the rank slider to it", self._use, "primary")
        self.notice = Notice()
        self.errors = Plot(RANK_AXIS, _TITLES[0])
        self.agreements = Plot(RANK_AXIS, _TITLES[1])
        #: What is on screen, complete or not.
        self.shown: Advice | None = None
        self._growing: Advice | None = None
        self._asked: Request[Advice] | None = None
        self._advising = self.task()
        self._advising.partial.connect(self._take_partial)
        plots = row(
            column(self.errors, label(_ERROR, "muted", wrap=True)),
            column(self.agreements, label(_AGREEMENT, "muted", wrap=True)),
            spacing=12,
        )
        content = column(row(self.heading, self.use, STRETCH, spacing=12), self.notice, plots)
        self.pages = Pages(frame(content))
        self.setLayout(column(self.pages, margin=12))
        theme().changed.connect(self.invalidate)
        offer_figures(self.errors, session, lambda _: self._figure())
        offer_figures(self.agreements, session, lambda _: self._figure())

    def refresh(self) -> None:
        if (request := self.session.results.bases.rank_advice()) != self._asked:
            self._asked, self._growing = request, None
            self._advising.clear()
        self._advising.request(request)
        if advice := self._advising.result or self._growing:
            self._show(advice)
        else:
            self.shown = None
            reason = self.session.reading.delay("This needs no keywords.")
            self.pages.follow(self._advising, "Trying ranks…", reason)

    def command(self) -> Command:
        return ["advise"], command_line.discovery_flags(self.session.settings, ["rank", "solver"])

    def _take_partial(self, partial: object) -> None:
        if isinstance(partial, Advice):
            self._growing = partial
            self.invalidate()

    def _show(self, advice: Advice) -> None:
        self.shown = advice
        self.pages.show_content()
        found = self.session.bases.discovery
        current = self.session.settings.discovery.rank or (found.bases.rank if found else None)
        self.heading.setText(
            f"Suggested rank: {advice.suggested}" if advice.suggested else "No suggestion yet"
        )
        self.use.setEnabled(advice.suggested not in (None, current))
        self.notice.say(*self._remark(advice))
        for plot, series in zip((self.errors, self.agreements), _series(advice), strict=True):
            plot.clear()
            self._draw_curve(plot, series)
            _mark(plot, current, "current", colours().muted, 0.88)
            _mark(plot, advice.suggested, "suggested", colours().right, 0.95)

    def _figure(self) -> ChartFigure | None:
        if not (advice := self.shown):
            return None
        marks = (
            ((f"Suggested: r = {advice.suggested}", advice.suggested),) if advice.suggested else ()
        )
        charts = tuple(
            LineChart("", RANK_AXIS, title, (series,), marks=marks)
            for title, series in zip(_TITLES, _series(advice), strict=True)
        )
        method = self.session.settings.discovery.part.title
        caption = f"{collection_caption(self.session.results)} · {method} · held-out entries"
        return ChartFigure("rank-advice", caption + " · unfinished" * (not marks), charts)

    def _remark(self, advice: Advice) -> tuple[str] | tuple[str, NextStep]:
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

    def _draw_curve(self, plot: Plot, series: Series) -> None:
        ink = series.style.colour
        ranks, values = [p.x for p in series.points], [p.y for p in series.points]
        curve = plot.plot(
            ranks, values, pen=pg.mkPen(ink, width=2), symbol="o", symbolBrush=ink, symbolPen=None
        )
        curve.sigPointsClicked.connect(self._try_point)

    def _try_point(self, _curve: object, points: list[pg.SpotItem]) -> None:
        self.session.change("discovery.rank", round(points[0].pos().x()))

    def _use(self) -> None:
        if self.shown and self.shown.suggested:
            self.session.change("discovery.rank", self.shown.suggested)


def _series(advice: Advice) -> tuple[Series, Series]:
    ranks = [point.rank for point in advice.points]
    return (
        Series.of("", ranks, [point.error for point in advice.points], _STYLE),
        Series.of("", ranks, [point.agreement for point in advice.points], _STYLE),
    )


def _mark(plot: Plot, rank: int | None, text: str, ink: str, height: float) -> None:
    if rank is not None:
        pen = pg.mkPen(ink, width=1.5, style=Qt.PenStyle.DashLine)
        options = {"color": ink, "position": height}
        plot.addItem(pg.InfiniteLine(rank, pen=pen, label=f"{text} {rank}", labelOpts=options))
