"""Two runs side by side."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFormLayout

from nmfexplorer.gui.kit.figure import Figure, cell_figure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.widgets import DropDown, column, counted, frame, label, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.runs.cards import ChangeGrid, PairGrid
from nmfexplorer.gui.views.runs.history import describe_run
from nmfexplorer.project.settings import Settings
from nmfexplorer.session.experiments import command_line, comparison
from nmfexplorer.session.experiments.captions import bases_caption, split_caption
from nmfexplorer.session.experiments.command_line import Command
from nmfexplorer.session.experiments.comparison import BasesComparison, KeywordsComparison


class ComparisonPage(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.first = DropDown({}, "Run A, whose splits both runs are scored on").compact(24)
        self.second = DropDown({}, "Run B").compact(24)
        self.verdict = label(wrap=True)
        self._verdict_frame = frame(column(self.verdict, margin=8), "notice")
        self.pairs = PairGrid(session)
        self.changes = ChangeGrid(session)
        self.bases_notice, self.keywords_notice = Notice(), Notice()
        self.bases_pages, self.keywords_pages = Pages(self.pairs), Pages(self.changes)
        self._listed = 0
        self._chosen: tuple[int, int] | None = None
        self._bases, self._keywords = self.task(), self.task()
        self._keywords.finished.connect(self._record)
        self.first.activated.connect(self._take_choices)
        self.second.activated.connect(self._take_choices)
        self._lay_out()
        session.project_changed.connect(self.invalidate)
        offer_figures(self.pairs, session, self._pair_figure)
        offer_figures(self.changes, session, self._change_figure)

    def choose(self, first: int, second: int) -> None:
        """Choose the two runs by their places in the history."""
        self._chosen = first, second
        self._bases.clear()
        self._keywords.clear()
        self.invalidate()

    def refresh(self) -> None:
        runs = self.session.project.runs
        if len(runs) < 2:
            self.pages.explain(
                "Nothing to compare yet", "Move a slider on the left to make a second run."
            )
            return
        self.pages.show_content()
        self._chosen = self._chosen or (len(runs) - 2, len(runs) - 1)
        self._list_runs()
        self.first.set_value(self._chosen[0])
        self.second.set_value(self._chosen[1])
        self._refresh_bases(*self._settings())
        self._refresh_keywords(*self._settings())

    def command(self) -> Command | None:
        if self._chosen is None:
            return None
        return ["compare"], command_line.comparison_flags(self.session.settings, *self._settings())

    def _lay_out(self) -> None:
        choices = QFormLayout()  # a row each, since a run's settings make a long line
        choices.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        choices.addRow(label("A", "heading"), self.first)
        choices.addRow(label("B", "heading"), self.second)
        sides = row(
            column(
                label("Bases, the most changed first", "section"),
                self.bases_notice,
                self.bases_pages,
                spacing=0,
            ),
            column(
                label("Keywords that changed", "section"),
                self.keywords_notice,
                self.keywords_pages,
                spacing=0,
            ),
        )
        content = column(choices, self._verdict_frame, sides)
        for layout, place in ((sides, 0), (sides, 1), (content, 2)):
            layout.setStretch(place, 1)
        self.pages = Pages(frame(content))
        self.setLayout(column(self.pages, margin=12))

    def _settings(self) -> tuple[Settings, Settings]:
        assert self._chosen is not None
        runs = self.session.project.runs
        return runs[self._chosen[0]].settings, runs[self._chosen[1]].settings

    def _pair_figure(self, point: QPoint) -> Figure | None:
        if not (compared := self._bases.result):
            return None
        a, b = (bases_caption(self.session.results, f) for f in (compared.first, compared.second))
        return cell_figure(self.pairs, point, "matched-bases", f"A: {a}\nB: {b}")

    def _change_figure(self, point: QPoint) -> Figure | None:
        if not (compared := self._keywords.result):
            return None
        first, second = self._settings()
        features = dict.fromkeys((first.features, second.features))
        data = split_caption(self.session.results.using(first), 0, *features)
        a, b = (f"{r.settings.title}, {r.decision}" for r in (compared.first, compared.second))
        return cell_figure(self.changes, point, "changed-keywords", f"{data}\nA: {a}. B: {b}.")

    def _list_runs(self) -> None:
        runs, photos = self.session.project.runs, len(self.session.photos)
        if len(runs) != self._listed:
            self._listed, names = len(runs), comparison.differing([run.settings for run in runs])
            titles: dict[object, str] = {
                number: f"Run {number + 1}: {describe_run(run, names, photos)}"
                for number, run in enumerate(runs)
            }
            self.first.set_options(titles)
            self.second.set_options(titles)

    def _take_choices(self) -> None:
        chosen = self.first.currentIndex(), self.second.currentIndex()
        if chosen != self._chosen:
            self.choose(*chosen)

    def _refresh_bases(self, first: Settings, second: Settings) -> None:
        self._bases.request(self.session.results.experiments.compare_bases(first, second))
        self.bases_pages.follow(self._bases, "Matching the bases…")
        compared: BasesComparison | None = self._bases.result
        self.pairs.show_comparison(compared)
        if compared is None:
            self.bases_notice.say("")
            return
        matched = compared.kept
        self.bases_notice.say(
            f"{counted(matched, 'basis', 'bases')} in both, "
            f"{compared.first.bases.rank - matched} only in A, "
            f"{compared.second.bases.rank - matched} only in B."
        )

    def _refresh_keywords(self, first: Settings, second: Settings) -> None:
        session = self.session
        if session.has_keywords:
            self._keywords.request(session.results.experiments.compare_keywords(first, second))
            self.keywords_pages.follow(self._keywords, "Scoring both runs on the same splits…")
        else:
            self._keywords.clear()
            self.keywords_pages.explain(
                "No keywords to compare", "Tag some photos, and both runs will be scored here."
            )
        compared: KeywordsComparison | None = self._keywords.result
        self.verdict.setText(compared.verdict if compared else "")
        self._verdict_frame.setVisible(compared is not None)
        self.changes.set_items(compared.changes if compared else ())
        if compared is None:
            self.keywords_notice.say("")
            return
        tested = counted(compared.tested, "test photo")
        self.keywords_notice.follow(
            self._keywords,
            f"{len(compared.changes):,} of the first split's {tested} get other keywords.",
        )
        if not compared.changes:
            self.keywords_pages.explain("No keywords changed", _why_unchanged(first, second))

    def _record(self, compared: KeywordsComparison) -> None:
        for scores in compared.scores:
            self.session.record(scores)


def _why_unchanged(first: Settings, second: Settings) -> str:
    if first.using(discovery=second.discovery) == second:
        return (
            "The runs differ only in how the bases are found. Keywords have settings of their "
            "own, under Predicting keywords."
        )
    return "Both runs give every test photo of the first split the same keywords."
