"""Scores over rank, sparseness or the number of tagged photos, filling in as fits finish."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from nmfexplorer.evaluation import charts
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.figure import ChartFigure
from nmfexplorer.gui.kit.figure_menu import offer_figures, save_figure
from nmfexplorer.gui.kit.pages import NextStep, Notice, Pages
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    button,
    column,
    confirm,
    counted,
    frame,
    row,
    show_message,
)
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.curves.chart_panel import ChartPanel
from nmfexplorer.gui.views.curves.choices import DECISIONS, ChartChoices, Swept
from nmfexplorer.gui.views.curves.editor import GridEditor
from nmfexplorer.gui.views.curves.in_use import InUse
from nmfexplorer.gui.views.curves.second_features import SecondFeatures
from nmfexplorer.runtime.files import reachable
from nmfexplorer.session.experiments import command_line
from nmfexplorer.session.experiments.captions import learning_caption, split_caption
from nmfexplorer.session.experiments.command_line import Command
from nmfexplorer.session.files.figures import export_charts
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request

_MILLISECONDS_BETWEEN_DRAWS = 400
_MOST_PHOTOS_TO_START_UNASKED = 5000


class CurvesView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.sweeping, self._exporting = self.task(), session.task(self)
        self._scoring_in_use: Task[Sweep] = self.task()
        self.shown: Sweep | None = None
        self._wanted = len(session.photos) <= _MOST_PHOTOS_TO_START_UNASKED
        self._asked: object = None
        self._answered: object = None  # the request that `shown` belongs to
        self._drawn: object = None
        self._learning = False  # the kind of sweep that `shown` is
        self._pace = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_DRAWS)
        self.editor, self.chart_panel, self.notice = GridEditor(session), ChartPanel(), Notice()
        self.second = SecondFeatures(session)
        self.pause_when_hidden(self.second.task)
        self.pages = Pages(self.chart_panel)
        self._lay_out()
        self._pace.timeout.connect(self.invalidate)
        self.sweeping.partial.connect(self._take)
        self.sweeping.finished.connect(self._take)
        self.second.changed.connect(self.invalidate)
        self.second.grown.connect(self._draw_soon)
        self.editor.submitted.connect(self._start)
        self.chart_panel.picked.connect(self._adopt)
        self._exporting.finished.connect(self._report_export)
        self._exporting.failed.connect(self._report_failed_export)
        offer_figures(self.chart_panel, session, lambda _: self._figure())

    def _lay_out(self) -> None:
        self.choices = ChartChoices()
        self.choices.changed.connect(self.chart_panel.reset_zoom)
        self.choices.changed.connect(self.invalidate)
        self.use_best = button(
            "Use the Best",
            "Set the sliders to the best point. It asks first if the method in use is better.",
            self._use_best,
        )
        self.edit = button(
            "Edit Grid", "Choose the ranks, sparseness and splits.", self._toggle_editor
        )
        self.export = button("Export", "Save what is drawn, or its numbers.", lambda: None)
        self.export.setMenu(menu := QMenu(self))
        menu.addAction("Figure (PDF, SVG or PNG)…", self._save_figure)
        menu.addAction("Numbers (CSV)…", self._export_numbers)
        buttons = self.use_best, self.edit, self.export
        self._tools = frame(row(self.choices, self.second, STRETCH, *buttons))
        layout = column(self._tools, self.editor, self.notice, self.pages, margin=12, spacing=6)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.editor.hide()

    def refresh(self) -> None:
        self.editor.follow_settings()
        self.second.follow_settings()
        if self._learning != self.choices.learning:
            self._learning, self.shown = self.choices.learning, None
            self.sweeping.clear()
        self.use_best.setVisible(not self._learning)
        self._tools.setVisible(self.session.has_keywords)
        if not self.session.has_keywords:
            self._show_empty(
                "No keywords to learn from yet",
                "Tag a few photos, and this view will show which settings predict the rest best.",
                ("Start Tagging", lambda: self.session.navigation.go(view="review")),
            )
        elif not self._wanted:
            reason = "On a collection this large they take a while, so they wait for you."
            self._show_empty("No curves yet", reason, ("Compute the Curves", self._start))
        else:
            self._request()
            self._show()
        comparable = self._current and not self._scoring_in_use.running
        self.use_best.setEnabled(comparable and self.shown is not None)
        self.export.setEnabled(self._current and self.shown is not None)

    def command(self) -> Command:
        if self._learning:
            return command_line.curve_command(self.session.settings)
        options = command_line.sweep_flags(self.session.settings, self._grid())
        return ["sweep"], [*options, "--out", "sweep"]

    @property
    def _current(self) -> bool:
        return self._answered == self._asked

    @property
    def _in_use(self) -> InUse | None:
        """The scores of the method in use, if they are whole and belong with the sweep shown."""
        task = self._scoring_in_use
        if self._current and not task.stale and task.result and not task.result.failures:
            return InUse(task.result.results)
        return None

    @property
    def _measure(self) -> str:
        return str(self.choices.measure.value)

    def _show_empty(self, title: str, reason: str, offer: NextStep) -> None:
        self._scoring_in_use.clear()
        self.sweeping.clear()
        self.second.clear()
        self.shown = None
        self.notice.say("")
        self.pages.explain(title, reason, offer)

    def _grid(self) -> SweepGrid:
        return self.editor.plan.grid.for_solver(self.session.settings.annotation.solver)

    def _start(self) -> None:
        self._wanted = True
        self.sweeping.clear()  # so that the same grid runs again after a failure or Cancel
        self._scoring_in_use.clear()
        self.second.clear()
        self.invalidate()

    def _request(self) -> None:
        results = self.session.results
        if self._learning:
            self._scoring_in_use.clear()
        else:
            self._scoring_in_use.request(results.experiments.method_in_use(DECISIONS))
        self._asked = request = self._sweep_of(results)
        self.sweeping.request(request)
        self.second.request(self._sweep_of)

    def _sweep_of(self, results: Results) -> Request[Sweep]:
        if self._learning:
            return results.experiments.learning_curve()
        return results.experiments.sweep(self._grid(), DECISIONS, self.editor.plan.scheduler)

    def _take(self, so_far: object) -> None:
        if isinstance(so_far, Sweep) and so_far.results:
            if not self._current:
                self.chart_panel.reset_zoom()
            self.shown, self._answered = so_far, self._asked
            self._draw_soon()

    def _draw_soon(self) -> None:
        if not self._pace.isActive():
            self._pace.start()

    def _show(self) -> None:
        task, shown = self.sweeping, self.shown
        if task.state is State.DONE and task.result and not task.result.results:
            self._answered, self.shown = self._asked, None
            self.notice.say("")
            self.pages.explain("Every fit failed", str(task.result.failures[0]))
        elif task.state is State.FAILED and not (shown and self._current):
            self.notice.say("")
            self.pages.explain("No curves", task.message, ("Edit the Grid", self.editor.show))
        elif shown is None:
            self.notice.say("")
            reason = self.session.reading.delay("The curves fill in as fits end.")
            self.pages.follow(task, "Fitting the first points", reason)
        else:
            self.pages.show_content()
            self._draw(shown)
            self._show_progress(shown)

    def _draw(self, sweep: Sweep) -> None:
        self.chart_panel.mark_settings(self.session.settings.annotation)
        swept: Swept = {self.session.settings.features: sweep.results}
        if self._current:  # old scores must not stand beside new ones, nor under a new name
            swept = {**swept, **self.second.swept}
        in_use = self._in_use
        if self._drawn != (drawing := (swept, in_use, self.choices.state)):
            self._drawn = drawing
            cautions = self.choices.cautions_about(swept)
            best = self.choices.best_of(sweep.results) if in_use else None
            if in_use and best and in_use.better_than(best, self._measure):
                cautions.insert(0, "The method in use beats the best point.")
            self.chart_panel.show_charts(self.choices.charts_of(swept, in_use), cautions)

    def _show_progress(self, sweep: Sweep) -> None:
        if not self._current:
            self.notice.follow(self.sweeping, "")
        elif unfinished := self._progress(self.sweeping, sweep):
            self.notice.say(*unfinished)
        elif (other := self.second.features) and (
            unfinished := self._progress(self.second.task, self.second.shown)
        ):
            self.notice.say(f"{other.title}: {unfinished[0]}", unfinished[1])
        else:
            splits = len(sweep.results[0].splits)
            scored = f"Scored on the test photos of {counted(splits, 'split')}."
            self.notice.say(f"{scored} {self.choices.explanation(splits)}")

    def _progress(self, task: Task[Sweep], sweep: Sweep | None) -> tuple[str, NextStep] | None:
        """Return what to say of a sweep that is not whole."""
        count = f"{sweep.done:,} of {sweep.total:,} fits" if sweep else "no fits so far"
        if task.running:
            return f"⟳ Filling in: {count}.", ("Stop", task.cancel)
        if task.state is not State.DONE:
            return f"Stopped after {count}. {task.message}", ("Resume", partial(self._resume, task))
        if sweep and sweep.failures:
            return f"⚠ {count}. {sweep.failures[0]}", ("Try Again", self._start)
        return None

    def _resume(self, task: Task[Sweep]) -> None:
        self._scoring_in_use.retry()
        task.retry()

    def _toggle_editor(self) -> None:
        self.editor.setVisible(self.editor.isHidden())
        self.editor.ranks.setFocus()

    def _use_best(self) -> None:
        if not (self.shown and (best := self.choices.best_of(self.shown.results))):
            return
        if not (in_use := self._in_use):
            doubt = "The method in use has not been scored, so the best point may be worse."
        elif loss := in_use.loss_from(best, self._measure):
            doubt = f"The method in use is better than the best point.\n\n{loss}"
        else:
            self._adopt(best)
            return
        confirm(self, "Use the Best", doubt, "Switch Anyway", partial(self._adopt, best))

    def _adopt(self, result: Result, features: str = "") -> None:
        point, session = result.settings, self.session
        options = {
            "method": point.method,
            "rank": point.rank or session.settings.annotation.rank,
            "sparseness": point.sparseness,
            "sparseness_h": point.sparseness_h,
            "neighbours": result.decision.neighbours,
        }
        source = f"{charts.point_label(point)}, {result.decision}"
        if self._learning:  # a point's rank is limited by its few photos, so only the method counts
            options, source = {"method": point.method}, point.part.title
        if (other := self.second.features) and features == other.features:
            self.second.choose(session.settings.features.features)  # the two change places
            options["features"] = features
            source += f", with {other.title} features"
        message, in_use = f"Keywords now come from {source}.", self._in_use
        if in_use and (loss := in_use.loss_from(result, self._measure)):
            message += f" That is worse than before. {loss}"
        session.set_options(options, "annotation")
        session.message_posted.emit(message)

    def _figure(self) -> ChartFigure | None:
        """Return the charts as a figure, or None while they are of earlier settings."""
        if not (self._current and self.shown):
            return None
        results, drawn = self.session.results, tuple(self.chart_panel.charts)
        features = [
            FeatureSettings(name) for name in dict.fromkeys(c.features for c in drawn) if name
        ]
        if self._learning:
            caption = learning_caption(results, *features)
        else:
            caption = split_caption(results, None, *features)
        sweeps = filter(None, (self.shown, self.second.shown))
        caption += " · unfinished" * any(sweep.done < sweep.total for sweep in sweeps)
        return ChartFigure(str(self.choices.kind.value), caption, drawn)

    def _save_figure(self) -> None:
        if figure := self._figure():
            save_figure(self, self.session, figure)

    def _export_numbers(self) -> None:
        name, drawn = f"{self.choices.kind.value}.csv", self.chart_panel.charts
        if path := files.choose_new_file(self, "Export", name, "CSV (*.csv)"):
            target = path if path.suffix.lower() == ".csv" else path.with_name(f"{path.name}.csv")
            # The dialog asked about replacing `path`, and only if it was there.
            confirmed = target == path and reachable(path)
            request = Request(export_charts, self.session.results, target, drawn, "", confirmed)
            self._exporting.request(request, queue=True)

    def _report_export(self, path: Path) -> None:
        self.session.message_posted.emit(f"Saved {path}")

    def _report_failed_export(self, reason: str) -> None:
        show_message(self, "Not exported", reason)
