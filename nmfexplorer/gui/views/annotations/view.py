"""The Annotations view: a method learns from one half of the photos and is marked on the other."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QMenu, QSpinBox, QTabWidget, QWidget

from nmfexplorer.annotation.registry import METHODS
from nmfexplorer.evaluation.splits import SPLITS
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import Choice, button, column, counted, frame, label, row, tooltip
from nmfexplorer.gui.state.navigation import Teacher
from nmfexplorer.gui.state.session import Session
from nmfexplorer.gui.views.annotations.keyword_table import KeywordScoresTable
from nmfexplorer.gui.views.annotations.rows import AnnotationRows
from nmfexplorer.gui.views.base import Command, View
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.project.settings import Settings
from nmfexplorer.session import annotating
from nmfexplorer.session.command_line import annotation_flags, flags
from nmfexplorer.session.verdicts import Verdicts, judge

_ORDERS = {"name": "By name", "best": "Best first", "worst": "Worst first"}
_E_NS = (
    "E_ns is recall less a small penalty for each wrong keyword: 1 is perfect, and 0 is no "
    "better than predicting none or all. Precision is the share of predictions that are right; "
    "recall is the share of true keywords found."
)
_LEGEND = "✓ right  ✗ wrong  ○ missed"


class AnnotationsView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.judging: Task[list[Verdicts]] = self.task()
        self.kind = Choice(
            {name: f"{name.title()} split" for name in SPLITS}, "\n".join(SPLITS.values())
        )
        self.number = QSpinBox(minimum=1, prefix="no. ")
        self.number.setKeyboardTracking(False)
        self.number.setToolTip(tooltip("Which of the repeated splits to show"))
        self.order = Choice(_ORDERS, "Sort the photos by their E_ns")
        self.filter = QLineEdit(placeholderText="Filter by keyword", clearButtonEnabled=True)
        self.filter.setToolTip(tooltip("Photos that have, or were given, a keyword with this text"))
        self.others = QMenu(self)
        self._showing: object = None
        self.notice = Notice()
        self.summary = label(role="section", wrap=True, tip=_E_NS)
        self.rows = AnnotationRows(session.pictures, session.photos)
        self.table = KeywordScoresTable()
        self.tabs = QTabWidget()
        self._tools = QWidget()
        self._row_pages = Pages(self.rows)
        self.pages = Pages(frame(column(self.summary, self.tabs, spacing=2)))
        self._lay_out()
        self.kind.activated.connect(self._choose_kind)
        for signal in (self.number.valueChanged, self.order.activated, self.filter.textChanged):
            signal.connect(self.invalidate)
        self.tabs.currentChanged.connect(self.invalidate)
        self.judging.finished.connect(self._record)
        self.rows.photo_picked.connect(self._show_photo)
        self.rows.word_picked.connect(self._explain)
        self.table.word_picked.connect(self._filter_by)

    def _lay_out(self) -> None:
        for method in METHODS.values():
            action = self.others.addAction(method.title)
            action.setCheckable(True)
            action.setData(method.name)
            action.toggled.connect(self.invalidate)
        compare = button("Compare With", "Show other methods' keywords too", lambda: None)
        compare.setMenu(self.others)
        self.tabs.addTab(self._row_pages, "Photos")
        self.tabs.addTab(self.table, "Keywords")
        tip = "Click a keyword to see why. On the right are the most similar training photos."
        self.tabs.setCornerWidget(label(_LEGEND, "muted", tip=tip))
        self._tools.setLayout(row(self.kind, self.number, self.order, self.filter, compare))
        layout = column(self._tools, self.notice, self.pages, margin=12, spacing=4)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)

    def command(self) -> Command:
        settings = self.session.settings
        return ["evaluate"], [*annotation_flags(settings), *flags(settings, ["split", "repeats"])]

    def refresh(self) -> None:
        session, settings = self.session, self.session.settings
        self.kind.set_value(settings.split)
        with QSignalBlocker(self.number):
            self.number.setMaximum(1 if settings.split == "given" else settings.repeats)
        self._tools.setVisible(session.has_keywords)
        if not session.has_keywords:
            self.notice.say("")
            self.pages.explain(
                "No keywords to learn from yet",
                "Tag a few photos, and this view will show how well the rest can be predicted.",
                ("Start Tagging", lambda: session.navigation.go(view="review")),
            )
            return
        workspace, labelling, split = session.workspace, session.labelling, self.number.value() - 1
        methods = [settings, *self._compared(settings)]
        self.judging.request(
            lambda progress: judge(workspace, methods, labelling, split, progress),
            key=(
                [(annotating.inputs(m, labelling), m.decision()) for m in methods],
                settings.split,
                split,
            ),
        )
        self.pages.follow(self.judging, "Learning from the training half…")
        if verdicts := self.judging.result:
            self._show(verdicts)
        else:
            self.notice.say("")

    def _compared(self, settings: Settings) -> list[Settings]:
        names = [action.data() for action in self.others.actions() if action.isChecked()]
        return [
            replace(settings, method=name, variant=None)
            for name in names
            if name != settings.method
        ]

    def _show(self, verdicts: list[Verdicts]) -> None:
        first = verdicts[0]
        split = first.tried.trial.split
        self.notice.follow(
            self.judging,
            f"Fitted on this split's {len(split.train):,} training photos alone, and scored on "
            f"its {counted(len(split.test), 'test photo')}.",
        )
        showing = verdicts, self.filter.text(), self.order.value, self.tabs.currentIndex()
        if showing == self._showing:
            return
        self._showing = showing
        self.summary.setText("\n".join(map(_summary, verdicts)))
        self.rows.verdicts = verdicts
        self.rows.fit_cells()
        self.rows.set_items(self._chosen_rows(first))
        if self.rows.items:
            self._row_pages.show_content()
        else:
            reason = "No test photo has such a keyword, or was given one."
            self._row_pages.explain("Nothing matches", reason, ("Show All", self.filter.clear))
        if self.tabs.currentWidget() is self.table:
            self.table.show_scores(first)

    def _chosen_rows(self, verdicts: Verdicts) -> list[int]:
        rows = np.arange(len(verdicts.photos))
        if text := fold(self.filter.text()):
            words = [fold(word) for word in verdicts.words]
            wanted = [word == text if text in words else text in word for word in words]
            rows = rows[
                (verdicts.truth[:, wanted] | verdicts.prediction.chosen[:, wanted]).any(axis=1)
            ]
        keys = {
            "name": verdicts.photos,
            "worst": verdicts.by_photo.e_ns,
            "best": -verdicts.by_photo.e_ns,
        }
        return rows[np.argsort(keys[str(self.order.value)][rows], kind="stable")].tolist()

    def _record(self, verdicts: list[Verdicts]) -> None:
        if self.number.value() == 1:  # so that runs are compared on one split
            self.session.record(
                verdicts[0].settings, {"e_ns_split": float(verdicts[0].scores.e_ns)}
            )

    def _choose_kind(self) -> None:
        self.session.change(split=self.kind.value)

    def _filter_by(self, word: str) -> None:
        self.filter.setText(word)
        self.tabs.setCurrentIndex(0)

    def _show_photo(self, photo: int) -> None:
        self.session.navigation.select(photo=photo)

    def _explain(self, photo: int, word: str, method: int) -> None:
        teacher = Teacher(self.rows.verdicts[method].settings.method, self.number.value() - 1)
        self.session.navigation.go(photo=photo, explained=word, teacher=teacher)


def _summary(verdicts: Verdicts) -> str:
    scores = verdicts.scores
    return (
        f"{verdicts.title}:  E_ns {scores.e_ns:.3f} · precision {scores.precision:.3f} · "
        f"recall {scores.recall:.3f} · {scores.words:.1f} keywords a photo"
    )
