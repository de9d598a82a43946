"""The error of the fit, pass by pass as it runs, and the sparseness that it reaches."""

from dataclasses import dataclass

import pyqtgraph as pg

from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.evaluation.charts import LineChart, Series
from nmfexplorer.evaluation.styles import Style, numbered_style
from nmfexplorer.factorisation.model import Pass
from nmfexplorer.factorisation.settings import SOLVER, SOLVERS
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit.figure import ChartFigure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.plot import Plot
from nmfexplorer.gui.kit.theme import colours, theme
from nmfexplorer.gui.kit.widgets import column, counted, frame, label
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.runtime.notation import as_html
from nmfexplorer.session.experiments import command_line
from nmfexplorer.session.experiments.captions import collection_caption
from nmfexplorer.session.experiments.command_line import Command

_FITS_SHOWN = 5
_SPARSENESS = (
    "Sparseness runs from 0, when all entries are equal, to 1, when only one is not zero. "
    "S_w is the mean over the bases, and S_h over their weights."
)


@dataclass(frozen=True)
class _Trace:
    title: str
    errors: tuple[float, ...]
    loss: str
    features: FeatureSettings


class ConvergencePage(View):
    """Keeps the last few fits on the plot, so that solvers and settings can be compared."""

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.summary = label(role="section", wrap=True, tip=_SPARSENESS)
        self.notice = Notice()
        self.plot = Plot("Pass", "Relative error", legend=True)
        self.plot.plotItem.legend.setOffset((-8, 8))
        #: The errors of the fit that is under way.
        self.live: list[float] = []
        self._traces: list[_Trace] = []
        self._styles: dict[str, Style] = {}  # by title, so a fit that comes back looks the same
        self.pages = Pages(frame(column(self.summary, self.notice, self.plot, spacing=4)))
        self.setLayout(column(self.pages, margin=12))
        session.bases.passed.connect(self._take_pass)
        session.bases.settled.connect(self._keep_settled)
        theme().changed.connect(self.invalidate)
        offer_figures(self.plot, session, lambda _: self._figure())
        if session.bases.current:
            self._keep_settled()

    def refresh(self) -> None:
        bases = self.session.bases
        if not (self._traces or self.live):
            self.pages.explain("No fit yet", bases.task.message or "It is drawn here as it runs.")
            return
        self.pages.show_content()
        if bases.current and bases.discovery:
            self.summary.setText(_outcome(bases.discovery.bases))
        elif self.live:
            self.summary.setText(f"Pass {len(self.live)}: error {self.live[-1]:.4f}")
        self.notice.follow(bases.task, "Change the solver, rank or sparseness to add a curve.")
        self._draw()

    def command(self) -> Command:
        return command_line.discover_command(self.session.results)

    def _take_pass(self, latest: Pass) -> None:
        self.live[latest.number - 1 :] = [latest.error]
        self.invalidate()

    def _keep_settled(self) -> None:
        self.live = []
        if (found := self.session.bases.discovery) and found.bases.errors:
            bases = found.bases
            loss = _loss(bases.settings)
            trace = _Trace(_title(bases), bases.errors, loss, found.features)
            self._styles.setdefault(trace.title, numbered_style(len(self._styles) + 1))
            others = [each for each in self._traces if each.title != trace.title]
            self._traces = [*others, trace][-_FITS_SHOWN:]

    def _draw(self) -> None:
        self.plot.clear()
        self.plot.set_titles("Pass", _loss(self.session.settings.discovery))
        for trace in self._comparable():
            width = 3 if trace is self._traces[-1] else 1.5
            pen = pg.mkPen(self._styles[trace.title].colour, width=width)
            self._add_curve(trace.errors, pen, as_html(trace.title))
        if self.live:
            self._add_curve(tuple(self.live), pg.mkPen(colours().text, width=1), "under way")

    def _comparable(self) -> list[_Trace]:
        """Return the curves of the same loss and features, since only those can share an axis."""
        settings = self.session.settings
        wanted = _loss(settings.discovery), settings.features
        return [trace for trace in self._traces if (trace.loss, trace.features) == wanted]

    def _figure(self) -> ChartFigure | None:
        if not (traces := self._comparable()):
            return None
        series = tuple(
            Series.of(t.title, range(1, len(t.errors) + 1), t.errors, self._styles[t.title])
            for t in traces
        )
        chart = LineChart("Convergence", "Pass", traces[0].loss, series)
        caption = f"{collection_caption(self.session.results)} · no split"
        return ChartFigure("convergence", caption, (chart,))

    def _add_curve(self, errors: tuple[float, ...], pen: object, title: str) -> None:
        self.plot.plot(range(1, len(errors) + 1), errors, pen=pen, name=title)


def _loss(settings: DiscoverySettings) -> str:
    by_divergence = settings.part.needs_counts or SOLVERS[settings.solver].loss != "frobenius"
    return "Divergence for each count" if by_divergence else "Relative error"


def _title(bases: FittedBases) -> str:
    settings = bases.settings
    solver = [SOLVERS[settings.solver].title] * settings.part.reads(SOLVER)
    parts = [settings.part.title, *solver, f"r = {bases.rank}"]
    wanted = {
        "S_w": settings.sparseness,
        "S_h": settings.sparseness_h,
        "seed": settings.seed or None,
    }
    return ", ".join(parts + [f"{n} = {v:g}" for n, v in wanted.items() if v is not None])


def _outcome(bases: FittedBases) -> str:
    reached = "Sparseness reached: S_w = {:.3f}, S_h = {:.3f}.".format(*bases.sparseness)
    if not bases.errors:
        return reached
    passes = counted(len(bases.errors), "pass", "passes")
    return f"Solver's error {bases.errors[-1]:.4f} after {passes}. {reached}"
