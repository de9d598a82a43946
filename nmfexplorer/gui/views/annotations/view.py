"""The Annotations view: a method learns from one half of the photos and is marked on the other."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QMenu, QSpinBox, QTabWidget, QWidget

from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.evaluation.splits import OPEN_VOCABULARY, SPLIT
from nmfexplorer.gui.kit.figure import cell_figure
from nmfexplorer.gui.kit.figure_menu import add_figure_actions, save_figure
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    button,
    column,
    counted,
    frame,
    label,
    literal,
    pop_up,
    row,
    tooltip,
)
from nmfexplorer.gui.panels.keyword_chips import add_chip_actions
from nmfexplorer.gui.state.navigation import SplitModel
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.annotations import tables
from nmfexplorer.gui.views.annotations.figure import ACROSS, samples_figure
from nmfexplorer.gui.views.annotations.filters import FilterBar
from nmfexplorer.gui.views.annotations.rows import AnnotationRows
from nmfexplorer.gui.views.annotations.tables import ScoreTable
from nmfexplorer.gui.views.base import View
from nmfexplorer.project.results import RunScores
from nmfexplorer.session.experiments.captions import split_caption
from nmfexplorer.session.experiments.command_line import Command, annotation_flags
from nmfexplorer.session.experiments.error_analysis import (
    ConfusionRow,
    ErrorAnalysis,
    Filter,
    FolderRow,
    KeywordRow,
    analyse_errors,
)
from nmfexplorer.session.experiments.evaluation import SplitPredictions
from nmfexplorer.session.stages import Request

_E_NS = (
    "E_ns is recall less a small penalty for each wrong keyword: 1 is perfect, and predicting "
    "none or all scores 0. Precision is the share of predictions that are right; recall is the "
    "share of true keywords found."
)
_LEGEND = "✓ right  ✗ wrong  ○ missed"
_NEEDS_WORDS = "It needs features that know words, such as SigLIP 2."
_MOST_IN_A_FIGURE = 12


class AnnotationsView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.predicting: Task[list[SplitPredictions]] = self.task()
        self.analysing: Task[ErrorAnalysis] = self.task()
        self.checking: Task[list[str]] = self.task()
        self.kind = DropDown(
            {name: f"{name.title()} split" for name in SPLIT.choices},
            "\n".join(map(str, SPLIT.choices.values())),
        )
        self.number = QSpinBox(minimum=1, prefix="no. ")
        self.number.setKeyboardTracking(False)
        self.number.setToolTip(tooltip("Which of the repeated splits to show"))
        self.open_vocabulary = QCheckBox(OPEN_VOCABULARY.label)
        self.open_vocabulary.setToolTip(tooltip(f"{OPEN_VOCABULARY.description} {_NEEDS_WORDS}"))
        self.others = QMenu(self)
        self.make_figure = button(
            "Make Figure",
            f"Of the selected photos, up to {_MOST_IN_A_FIGURE}, or else of the first {ACROSS}. "
            "Hold Ctrl to select several.",
            self._save_samples,
        )
        self.filters, self.notice = FilterBar(), Notice()
        self.summary = label(role="section", wrap=True, tip=_E_NS)
        self.caveats = label(wrap=True)
        self.rows = AnnotationRows(session)
        self.keywords = ScoreTable(tables.KEYWORDS, "Scores of each keyword", "True")
        self.confusions = ScoreTable(tables.CONFUSIONS, "Confused keywords", "Excess")
        self.folders = ScoreTable(tables.FOLDERS, "Scores of each folder", "E_ns")
        self.tabs, self._tools = QTabWidget(), QWidget()
        self._tab_pages = list(
            map(Pages, (self.rows, self.keywords, self.confusions, self.folders))
        )
        self.pages = Pages(
            frame(column(self.summary, self.caveats, self.filters, self.tabs, spacing=4))
        )
        self._showing: tuple[ErrorAnalysis, object] | None = None
        self._lay_out()
        self.kind.activated.connect(self._choose_kind)
        self.open_vocabulary.clicked.connect(self._open_vocabulary)
        for signal in (self.number.valueChanged, self.filters.changed):
            signal.connect(self.invalidate)
        self.predicting.finished.connect(self._record)
        self.rows.photo_picked.connect(self._show_photo)
        self.rows.word_picked.connect(self._explain)
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.rows.customContextMenuRequested.connect(self._show_menu)
        for table in (self.keywords, self.confusions, self.folders):
            table.row_picked.connect(self._filter_by)

    def _lay_out(self) -> None:
        for method in ANNOTATORS.values():
            action = self.others.addAction(literal(method.title))
            action.setCheckable(True)
            action.setData(method.name)
            action.toggled.connect(self.invalidate)
        compare = button("Compare With", "Show other methods' keywords too", lambda: None)
        compare.setMenu(self.others)
        titles = {
            "Photos": "Each test photo's true and predicted keywords",
            "Keywords": "Each keyword's training photos, mistakes and scores",
            "Confusions": "Keywords that are missed on the photos where another is wrongly given",
            "Folders": "The scores of each folder's test photos",
        }
        for page, (title, tip) in zip(self._tab_pages, titles.items(), strict=True):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tooltip(tip))
        tip = "Click a keyword to see why. On the right are the most similar training photos."
        self.tabs.setCornerWidget(label(_LEGEND, "muted", tip=tip))
        self._tools.setLayout(
            row(self.kind, self.number, self.open_vocabulary, STRETCH, compare, self.make_figure)
        )
        layout = column(self._tools, self.notice, self.pages, margin=12, spacing=4)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)

    def command(self) -> Command:
        flags = annotation_flags(self.session.settings)
        return ["evaluate"], [*flags, "--only-split", str(self.number.value())]

    def refresh(self) -> None:
        session = self.session
        others = [action.data() for action in self.others.actions() if action.isChecked()]
        self._show_settings(others)
        if not session.has_keywords:
            self.notice.say("")
            self.pages.explain(
                "No keywords to learn from yet",
                "Tag a few photos, and this view will show how well the rest can be predicted.",
                ("Start Tagging", lambda: session.navigation.go(view="review")),
            )
            return
        self.predicting.request(
            session.results.experiments.split_predictions(self.number.value() - 1, others)
        )
        if predictions := self.predicting.result:
            photos, wanted = session.collection.photos, self.filters.value
            request = Request(analyse_errors, photos, tuple(predictions), wanted)
            self.analysing.request(request, queue=True)
        self._show_caveats()
        latest = self.analysing if predictions else self.predicting
        self.pages.follow(latest, "Learning from the training half…", self.session.reading.delay())
        if found := self.analysing.result:
            self._show(found)
        else:
            self.notice.say("")
        self.make_figure.setEnabled(self._current and bool(self.rows.items))

    @property
    def _current(self) -> bool:
        """Whether what is shown is of the present settings, which a caption names."""
        return not (self.predicting.stale or self.analysing.stale)

    def _show_caveats(self) -> None:
        if self.predicting.result and not self.predicting.stale:
            request = self.session.results.experiments.caveats(self.predicting.result[0])
            self.checking.request(request.quiet().in_background())
        else:
            self.checking.clear()
        caveats = [] if self.checking.stale else self.checking.result or []
        self.caveats.setText(" ".join(caveats))
        self.caveats.setVisible(bool(caveats))

    def _show_settings(self, others: list[str]) -> None:
        settings = self.session.settings
        splits, methods = settings.splits, [settings.annotation.method, *others]
        self._tools.setVisible(self.session.has_keywords)
        self.kind.set_value(splits.split)
        with QSignalBlocker(self.number):
            self.number.setMaximum(1 if splits.split == "given" else splits.repeats)
        tick, ticked = self.open_vocabulary, splits.open_vocabulary
        tick.setChecked(ticked)
        tick.setVisible(ticked or any(ANNOTATORS[name].reads_text for name in methods))
        own_matrix = self.session.collection.matrix is not None
        tick.setEnabled(ticked or (settings.features.knows_words and not own_matrix))

    def _show(self, found: ErrorAnalysis) -> None:
        first, order = found.predictions[0], self.filters.order.value
        split = first.tried.trial.split
        passing = f" {len(found.rows):,} pass the filter." * (found.filter != Filter())
        behind = not self.predicting.stale and list(found.predictions) != self.predicting.result
        self.notice.follow(
            self.analysing if behind else self.predicting,
            f"Fitted on this split's {len(split.train):,} training photos alone, and scored on "
            f"its {counted(len(split.test), 'test photo')}.{passing}",
        )
        before, self._showing = self._showing, (found, order)
        if before == self._showing:
            return
        self.summary.setText("\n".join(map(_summary, found.predictions)))
        self.filters.set_folders(found.tested_folders)
        keys = {"name": first.photos, "worst": first.by_photo.e_ns, "best": -first.by_photo.e_ns}
        rows = found.rows[np.argsort(keys[str(order)][found.rows], kind="stable")].tolist()
        self.rows.show_rows(found.predictions, rows)
        if before and (before[0].filter, before[1]) != (found.filter, order):
            self.rows.scrollToTop()
        several = len(found.predictions) > 1
        self.keywords.show_rows(found.keywords, several)
        self.confusions.show_rows(found.confusions, several)
        self.folders.show_rows(found.folders, several)
        contents = rows, found.keywords, found.confusions, found.folders
        for page, content in zip(self._tab_pages, contents, strict=True):
            if content:
                page.show_content()
            elif found.filter == Filter():
                page.explain("No confusions", "No photo has both a missed and a wrong keyword.")
            else:
                reason = "Nothing in the test half passes this filter."
                page.explain("Nothing matches", reason, ("Show All", self.filters.clear))

    def _record(self, predictions: list[SplitPredictions]) -> None:
        self.session.split_shown.emit(len(predictions[0].tried.trial.split.train))
        # Runs are compared on the first split.
        if self.number.value() == 1 and not self.predicting.stale:
            scores = {"e_ns_split": float(predictions[0].scores.e_ns)}
            keywords = predictions[0].tried.study.keywords_key
            self.session.record(RunScores(self.session.settings, scores, keywords))

    def _choose_kind(self) -> None:
        self.session.change("split", self.kind.value)

    def _open_vocabulary(self) -> None:
        self.session.change(OPEN_VOCABULARY.name, self.open_vocabulary.isChecked())

    def _filter_by(self, picked: KeywordRow | ConfusionRow | FolderRow) -> None:
        if isinstance(picked, KeywordRow):
            self.filters.choose_keyword(picked.keyword)
        elif isinstance(picked, ConfusionRow):
            self.filters.choose_pair(picked.missed, picked.wrong)
        else:
            self.filters.choose_folder(picked.folder)
        self.tabs.setCurrentIndex(0)

    def _show_photo(self, photo: int) -> None:
        self.session.navigation.select(photo=photo)

    def _explain(self, photo: int, word: str, method: int) -> None:
        name = self.rows.predictions[method].method.name if method else None
        model = SplitModel(name, self.number.value() - 1)
        self.session.navigation.go(photo=photo, explained=word, model=model)

    def _show_menu(self, point: QPoint) -> None:
        rows, session = self.rows, self.session
        at = rows.indexAt(point).row()
        if at < 0:
            return
        item = rows.items[at]
        with pop_up(rows, rows.viewport().mapToGlobal(point)) as menu:
            if chip := rows.chip_at(at, point.toPointF()):
                for outcome in ("wrong", "missed"):
                    text = f"Show Where “{chip.caption}” Is {outcome.title()}"
                    show = partial(self.filters.choose_keyword, chip.word, outcome)
                    menu.addAction(literal(text), show)
                photo = int(rows.predictions[0].photos[item])
                add_chip_actions(menu, session, replace(chip, photos=(photo,)))
                menu.addSeparator()
            titles = "; ".join(each.title for each in rows.predictions)
            figure = cell_figure(rows, point, "annotation", self._caption(f"{titles} · "))
            if figure and self._current:
                add_figure_actions(menu, session, figure)
                if (count := min(len(rows.selected_items()), _MOST_IN_A_FIGURE)) > 1:
                    menu.addAction(f"Make Figure of {count} Photos…", self._save_samples)
            else:
                menu.addAction("Figures wait for the update").setEnabled(False)

    def _save_samples(self) -> None:
        rows = self.rows.selected_items()[:_MOST_IN_A_FIGURE] or self.rows.items[:ACROSS]
        predictions, metrics = self.rows.predictions, self.fontMetrics()
        figure = samples_figure(self.session, predictions, rows, self._caption(), metrics)
        save_figure(self, self.session, figure)

    def _caption(self, methods: str = "") -> str:
        data = split_caption(self.session.results, self.number.value() - 1)
        return f"{data} · {methods}{_LEGEND.replace('  ', ', ')}"


def _summary(predictions: SplitPredictions) -> str:
    scores = predictions.scores
    return (
        f"{predictions.title}:  E_ns {scores.e_ns:.3f} · precision {scores.precision:.3f} · "
        f"recall {scores.recall:.3f} · {scores.words:.1f} keywords a photo"
    )
