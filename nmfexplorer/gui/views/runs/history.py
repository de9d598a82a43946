"""Every setting that has been tried, with its scores."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt, Signal

from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.table import Column, Table, TableRow
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, row, show_message
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.project.results import Run, RunScores
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.registry import Part
from nmfexplorer.session.experiments import command_line, comparison
from nmfexplorer.session.experiments.command_line import Command

_SCORES = {
    "rebuilt": ("V rebuilt", "1 − ‖V − W H‖² / ‖V‖², as in the Factorisation view."),
    "error": ("Solver's error", "On what W was learnt from. Earlier releases recorded it."),
    "overlap": ("Overlap ρ", "Mean overlap with the true outlines, each class by its best basis."),
    "e_ns": ("E_ns", "How well keywords are predicted, over all splits. 1 is perfect."),
    "e_ns_split": ("E_ns, one split", "The same on the first split, as Annotations shows it."),
}
_OF_KEYWORDS = ("e_ns", "e_ns_split")
_OLD = "†"
_ALWAYS_SHOWN = ("discovery.rank", "discovery.sparseness")
_TITLES = {
    "rank": "r",
    "sparseness": "S_w",
    "sparseness_h": "S_h",
    "neighbours": "M",
    "threshold": "T",
    "discovery": "Bases by",
    "method": "Keywords by",
}


class _OldScore(float):
    """A score that was measured on other keywords than today's."""


class HistoryPage(View):
    compare_wanted = Signal(int, int)

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self._shown: object = None
        self.table = self._make_table()
        self.restore = button("Restore", "Go back to the selected run's settings", self._restore)
        self.compare = button(
            "Compare",
            "Compare the two selected runs, or the selected one with the current one",
            self._compare,
            "primary",
        )
        self.score = button(
            "Measure E_ns", "Score every run whose E_ns is missing or out of date", self._score
        )
        self.notice = Notice()
        self._scoring, self._keys = self.task(), self.task()
        self._scoring.partial.connect(self._record)
        buttons = row(self.compare, self.restore, self.score, STRETCH)
        self.pages = Pages(frame(column(buttons, self.notice, self.table, spacing=4)))
        self.setLayout(column(self.pages, margin=12))
        session.project_changed.connect(self.invalidate)

    def refresh(self) -> None:
        runs = self.session.project.runs
        if not runs:
            self.pages.explain("No runs yet", "Each setting that you try will be listed here.")
            return
        self.pages.show_content()
        self._keys.request(self.session.results.experiments.keywords_keys())
        self._show_runs(runs)
        self.restore.setEnabled(len(self._selected()) == 1)
        self.compare.setEnabled(len(self._pair()) == 2)
        self.score.setVisible(self.session.has_keywords)
        self.score.setEnabled(bool(self._unscored()) and not self._scoring.running)
        if self._scoring.state is State.FAILED:
            self.notice.say(f"⚠ {self._scoring.message}")
        elif any(isinstance(cell, _OldScore) for each in self.table.rows for cell in each):
            self.notice.say(
                f"{_OLD} Measured before the keywords last changed, so not comparable with newer "
                "scores. Measure E_ns, or Annotations for one split, brings it up to date."
            )
        else:
            self.notice.say(
                "Each setting that you try is added here. Select a run to restore it or to "
                "compare it with the current one; hold Ctrl to select two."
            )

    def command(self) -> Command:
        """Return the command that scores the current run."""
        settings = self.session.settings
        if self.session.has_keywords:
            return ["evaluate"], command_line.annotation_flags(settings)
        return command_line.discover_command(self.session.results.using(settings))

    def _make_table(self) -> Table:
        table = Table((), "Double-click a run to restore it")
        table.setAccessibleName("Runs")
        table.setStyleSheet("QTableView::item { padding: 0 5px; }")  # in line with the header
        header = table.horizontalHeader()
        header.setMinimumSectionSize(72)
        header.setResizeContentsPrecision(20)
        header.setSortIndicator(0, Qt.SortOrder.DescendingOrder)
        table.selectionModel().selectionChanged.connect(self.invalidate)
        table.activated.connect(self._restore)
        return table

    def _show_runs(self, runs: Sequence[Run]) -> None:
        """List the runs, with only the settings that differ and the scores that some run has."""
        if self._shown == (showing := (runs, self.session.settings, self._keys.result)):
            return
        self._shown, selected = showing, self._selected()
        varied = comparison.differing([run.settings for run in runs])
        names = list(dict.fromkeys([*_ALWAYS_SHOWN, *varied]))
        scored = [name for name in _SCORES if any(name in run.scores for run in runs)]
        rows: list[TableRow] = [
            (
                number,
                *(run_value(run, name, len(self.session.photos)) for name in names),
                *(self._score_of(run, name) for name in scored),
                run.time,
            )
            for number, run in enumerate(runs)
        ]
        current = next((r for r in rows if runs[r[0]].settings == self.session.settings), None)
        marks = {n: "  (not installed)" for n, run in enumerate(runs) if run.settings.missing()}
        marks |= {current[0]: "  (current)"} if current else {}
        columns = [
            Column("Run", text=lambda number: f"{number + 1}{marks.get(number, '')}"),
            *(Column(_setting_title(name), text=partial(_setting_text, name)) for name in names),
            *(
                Column(_SCORES[name][0], 0, _SCORES[name][1], partial(_score_text, name))
                for name in scored
            ),
            Column("Time", text=lambda time: f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M}"),
        ]
        self.table.set_rows(rows, columns, current)
        self.table.select_where(lambda row: row[0] in selected)
        header = self.table.horizontalHeader()
        header.setStretchLastSection(False)  # or the last column keeps its fitted width
        self.table.resizeColumnsToContents()
        header.setStretchLastSection(True)

    def _score_of(self, run: Run, name: str) -> float | None:
        score = run.scores.get(name)
        now = (self._keys.result or {}).get(run.settings.labels.min_count)
        if score is None or now is None or name not in _OF_KEYWORDS:
            return score
        # Release 1 noted no keywords, so any edit may have come since.
        old = run.keywords[name] != now if name in run.keywords else bool(self.session.labelling)
        return _OldScore(score) if old else score

    def _selected(self) -> list[int]:
        return sorted(row[0] for row in self.table.selected_rows())

    def _pair(self) -> list[int]:
        selected = self._selected()
        if len(selected) != 1:
            return selected
        now = [
            n
            for n, run in enumerate(self.session.project.runs)
            if run.settings == self.session.settings
        ]
        return list(dict.fromkeys(selected + now))

    def _unscored(self) -> list[Settings]:
        return [
            run.settings
            for run in self.session.project.runs
            if isinstance(self._score_of(run, "e_ns"), _OldScore | None)
        ]

    def _restore(self) -> None:
        if len(selected := self._selected()) == 1:
            settings = self.session.project.runs[selected[0]].settings
            try:
                comparison.require_installed(settings)
            except InputError as error:
                show_message(self, "Not restored", str(error))
            else:
                self.session.set_settings(settings)

    def _compare(self) -> None:
        if len(pair := self._pair()) == 2:
            self.compare_wanted.emit(*pair)

    def _score(self) -> None:
        self._scoring.clear()
        self._scoring.request(self.session.results.experiments.score_runs(self._unscored()))

    def _record(self, scored: object) -> None:
        if isinstance(scored, RunScores):
            self.session.record(scored)


def run_value(run: Run, name: str, photos: int) -> object:
    """Return a run's value of an option. For a default rank, that is the number that it meant."""
    value = run.settings.value(name)
    if name != "discovery.rank" or value is not None:
        return value
    if "rank" in run.scores:
        return int(run.scores["rank"])
    return None if run.settings.missing() else run.settings.discovery.resolve(photos).rank


def describe_run(run: Run, names: Sequence[str], photos: int) -> str:
    """Describe some of a run's settings in short, such as "r 20, S_w off"."""
    values = {name: run_value(run, name, photos) for name in names}
    return ", ".join(f"{_setting_title(n)} {_setting_text(n, v)}" for n, v in values.items())


def _setting_title(name: str) -> str:
    """Return the title of a qualified option. Those of the bases get no prefix."""
    task, _, option = name.rpartition(".")
    title = _TITLES.get(option) or Settings().parameter(name).label
    return f"{title} (keywords)" if task == "annotation" else title


def _setting_text(name: str, value: object) -> str:
    """Return a value as its control shows it. A part that is not installed keeps its name."""
    if value is None:
        return "off" if "sparseness" in name else "default"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    if name == "features":
        return " + ".join(_choice_title(FEATURE_TYPES, each) for each in str(value).split("+"))
    return _choice_title(Settings().parameter(name).choices, str(value))


def _choice_title(choices: Mapping[str, object], name: str) -> str:
    if name not in choices:
        return name
    choice = choices[name]
    return choice.title if isinstance(choice, Part) else name.capitalize()


def _score_text(name: str, score: float | None) -> str:
    if score is None:
        return ""
    text = f"{score:z.0%}" if name == "rebuilt" else f"{score:.3f}"
    return f"{text} {_OLD}" if isinstance(score, _OldScore) else text
