"""The Audit view: choosing the groups, and the pages of findings."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent
from PySide6.QtWidgets import QMessageBox, QSplitter, QStackedWidget, QWidget

from nmfexplorer.audits.model import GROUPINGS, Groups
from nmfexplorer.audits.report import AuditReport, Finding
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.grid import PhotoGrid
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
    row,
    show_message,
    tab_bar,
)
from nmfexplorer.gui.panels.photo_menu import view_photo
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.audit.doubts import DoubtGrid
from nmfexplorer.gui.views.audit.evidence import EvidencePanel
from nmfexplorer.gui.views.audit.findings import EffectTable, FindingList
from nmfexplorer.gui.views.base import View
from nmfexplorer.session.audit.findings import ShownAudit
from nmfexplorer.session.audit.grouping import AuditQuestion, selections
from nmfexplorer.session.audit.reports import public_audit
from nmfexplorer.session.experiments.command_line import Command, discovery_flags
from nmfexplorer.session.stages import Request

ASSOCIATIONS, TABLE, SHORTCUTS, DIFFERENCES, DOUBTFUL, LEAKS = range(6)

_PAGES = {
    "Findings": "The bases that go with each group, the strongest first.",
    "Table": "The share of each group that shows a basis, less that of the rest, in points. A cell "
    "without a number may be chance.",
    "Shortcuts": "How well one basis alone tells a class, where 50% is chance.",
    "Differences": "What one group has and another lacks, overall and within each class.",
    "Doubtful": "Labels that their photos do not look like. Some will be right but unusual.",
    "Leaks": "Copies, near-copies and bursts that lie in more than one split.",
}
_SELECTION = "own"
_EXPORT = "Export the Audit"
_BY_CHANCE = "No difference is too large to be chance."
_START_WIDTHS = [440, 660]


class AuditView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.listing: Task[dict[str, Groups]] = self.task()
        self.auditing: Task[ShownAudit] = self.task()
        self.exporting: Task[tuple[AuditReport, Path | None]] = session.task(self)
        self.report: AuditReport | None = None
        self._by: str | None = None
        self._between: tuple[str, str] | None = None
        self._selections: tuple[frozenset[int], ...] = ()
        self._ways: dict[str, str] = {}
        self._named: tuple[str, ...] = ()
        self._leak_numbers: dict[int, int] = {}
        self.by = DropDown({}, "How to group the photos")
        self.sides = [DropDown({}, tip).compact(14) for tip in ("One group", "The other group")]
        self.tabs, self.notice = tab_bar("Kinds of finding", _PAGES), Notice()
        self.export = button("Export…", "Write one page, a figure and the tables", self._export)
        self.findings, self.table = FindingList(session.pictures), EffectTable()
        self.evidence, self.doubts = EvidencePanel(session), DoubtGrid(session)
        self.leaks = PhotoGrid(session.pictures, session.photos, self._leak_caption, 200)
        self._comparing = frame(row(self.sides[0], label("against"), self.sides[1]))
        self._lists, self._stack = QStackedWidget(), QStackedWidget()
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=10)
        self.pages = Pages(self._stack)
        self._lay_out()
        self.by.activated.connect(self._choose_grouping)
        for side in self.sides:
            side.activated.connect(self._choose_sides)
        self.tabs.currentChanged.connect(self._turn_page)
        self.findings.selection_changed.connect(self.invalidate)
        self.table.moved.connect(self.invalidate)
        self.leaks.opened.connect(lambda photo: view_photo(session, photo))
        self.exporting.finished.connect(self._announce)
        self.exporting.failed.connect(lambda reason: show_message(self, _EXPORT, reason))
        self.exporting.changed.connect(self.invalidate)

    def command(self) -> Command | None:
        if self._by == _SELECTION:
            return None
        flags = discovery_flags(self.session.settings)
        flags += ["--by", self._by] if self._by else []
        flags += ["--between", *self._between] if self._between else []
        return ["audit"], [*flags, "--out", "audit"]

    def refresh(self) -> None:
        session, bases = self.session, self.session.bases
        self._follow_selections()
        self.listing.request(session.results.audit.groupings(), queue=True)
        self._show_groupings()
        self.export.setEnabled(
            bases.current and not (self.auditing.stale or self.exporting.running)
        )
        if self.listing.result is not None and not self._ways:
            self.notice.say("")
            self.pages.explain(
                "No groups to compare yet",
                "Tag some photos or put them in folders. Or select some in Collection, right-click "
                "and choose Audit the Selection.",
                ("Go to Collection", lambda: session.navigation.go(view="collection")),
            )
            return
        if bases.current and bases.tracker and self.listing.result is not None:
            request = session.results.audit.shown(bases.tracker, self._question)
            self.auditing.request(request, queue=True)
        awaited = self.auditing if bases.current else bases.task
        if (shown := self.auditing.result) is None:
            reason = session.reading.delay("The audit compares the photos by their bases.")
            if self.pages.follow(awaited, "Auditing…", reason):  # earlier bases
                self.pages.explain("Waiting for the bases…")
            return
        self._show(shown, self._report_of(shown))
        if awaited.stale:
            self.notice.follow(awaited, "")

    def hideEvent(self, event: QHideEvent) -> None:
        self.doubts.answered = False
        super().hideEvent(event)

    @property
    def _question(self) -> AuditQuestion:
        if self._by == _SELECTION:
            groups = selections(self._selections, len(self.session.photos))
            return AuditQuestion(groups, self._between, keyword_classes=True)
        return AuditQuestion(self._by, self._between)

    def _lay_out(self) -> None:
        for each in (self.findings, self.table):
            self._lists.addWidget(each)
        self._splitter.addWidget(self._lists)
        self._splitter.addWidget(self.evidence)
        self._splitter.setStyleSheet("QSplitter::handle { background: transparent; }")
        pages: list[QWidget] = [self._splitter, self.doubts, self.leaks]
        for page in pages:
            self._stack.addWidget(page)
        self._splitter.setSizes(_START_WIDTHS)
        self.by.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
        top = row(label("Group by"), self.by, self.tabs, STRETCH, self.export)
        below = row(self.notice, self._comparing)
        below.setStretch(0, 1)
        self._comparing.hide()
        layout = column(top, below, self.pages, margin=12, spacing=4)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)

    def _follow_selections(self) -> None:
        if (wanted := self.session.place.audited) is not self._selections:
            self._selections, self._between = wanted, None
            self._by = _SELECTION if wanted else None
            self.tabs.setCurrentIndex(ASSOCIATIONS)

    def _show_groupings(self) -> None:
        available = self.listing.result or {}
        ways = {name: GROUPINGS[name] for name in available}
        if "keywords" in ways and not self.session.has_keywords:
            ways["keywords"] = "Class folders"
        if self._selections:
            ways[_SELECTION] = "Selection" if len(self._selections) == 1 else "Two selections"
        if ways != self._ways:
            self._ways = ways
            self.by.set_options(ways)
        if self.listing.result is not None and self._by not in ways:
            self._by = next(iter(ways), None)
        self.by.set_value(self._by)

    def _report_of(self, shown: ShownAudit) -> AuditReport:
        """Return the report with the names on screen, or the last one if the bases have changed."""
        session, report = self.session, self.report
        rank = shown.tracker.discovery.bases.rank
        same_audit = report is not None and report.audit is shown.audit
        if shown.tracker.discovery is session.bases.discovery:
            tracker = shown.tracker
            own = tracker.names(session.edits.names)
            titles = (session.names.of(identity).title for identity in tracker.identities)
            offered = [shown.places.get(b) or session.name_caption(t) for b, t in enumerate(titles)]
            names = [name or other for name, other in zip(own, offered, strict=True)]
            suggested = [not name for name in own]
        elif report and same_audit:
            return report
        else:
            names, suggested = [""] * rank, [False] * rank
        if not (report and same_audit and (report.names, report.suggested) == (names, suggested)):
            report = AuditReport(
                shown.audit, session.photos, shown.tracker.numbers, names, suggested
            )
        self.report = report
        return report

    def _show(self, shown: ShownAudit, report: AuditReport) -> None:
        audit, page = report.audit, self.tabs.currentIndex()
        found = audit.associations, None, audit.shortcuts, audit.differences
        for at, each in enumerate((*found, audit.doubtful, audit.leaks)):
            title = list(_PAGES)[at]
            self.tabs.setTabText(at, title if each is None else f"{title} ({len(each):,})")
        self.notice.say(list(_PAGES.values())[page])
        self._comparing.setVisible(page == DIFFERENCES)
        self.pages.show_content()
        if page == DOUBTFUL:
            self._show_doubts(shown)
        elif page == LEAKS:
            self._show_leaks(shown)
        elif finding := self._show_findings(report, page):
            self._stack.setCurrentWidget(self._splitter)
            self.evidence.show_finding(shown.tracker, report, finding)
        elif page == DIFFERENCES and not audit.sides:
            self.pages.explain("Choose two groups", "Pick them at the top right.")
        else:
            self.pages.explain("Nothing was found", _BY_CHANCE)

    def _show_findings(self, report: AuditReport, page: int) -> Finding | None:
        """Show a page's list or table, and return the finding that is chosen in it."""
        if page == TABLE:
            self._lists.setCurrentWidget(self.table)
            self.table.show_report(report)
            return self.table.finding
        if page == DIFFERENCES:
            self._show_sides(report)
            findings = report.differences
        else:
            findings = report.shortcuts if page == SHORTCUTS else report.associations
        self._lists.setCurrentWidget(self.findings)
        if findings is not self.findings.items:
            self.findings.set_items(findings)
        if findings and not self.findings.selected_items():
            self.findings.select_row(0)
        return next(iter(self.findings.selected_items()), None)

    def _show_sides(self, report: AuditReport) -> None:
        audit = report.audit
        compared = audit.sides.names if audit.sides else ()
        named = tuple(dict.fromkeys([*compared, *audit.groups.names]))
        if set(named) != set(self._named):
            self._named = named
            for side in self.sides:
                side.set_options({None: "Choose…"} | {name: name for name in named})
        if not self.auditing.stale:
            for side, name in zip(self.sides, compared, strict=False):
                side.set_value(name)

    def _show_doubts(self, shown: ShownAudit) -> None:
        doubts = self.doubts
        doubts.can_mend = shown.grouping.classes_are_keywords
        if not doubts.answered:
            doubts.set_items(shown.audit.doubtful)
        doubts.repaint_cells()
        self._stack.setCurrentWidget(doubts)
        if not doubts.items:
            self.pages.explain(
                "No label looks wrong", "A label is checked once five photos have it."
            )
        elif not doubts.can_mend and not self.session.has_keywords:
            self.notice.say(
                "These labels are the names of folders. As keywords, they can be mended here.",
                ("Use Folder Names as Keywords", self._use_folder_names),
            )

    def _show_leaks(self, shown: ShownAudit) -> None:
        leaks = shown.audit.leaks
        self._leak_numbers = {photo: n for n, each in enumerate(leaks, 1) for photo in each}
        self.leaks.set_items(list(self._leak_numbers))
        self._stack.setCurrentWidget(self.leaks)
        if leaks:
            self.notice.say(f"{counted(len(leaks), 'picture')} in more than one split.")
        elif shown.grouping.splits.can_differ:
            self.pages.explain("No leaks", "No copies or bursts were found across the splits.")
        else:
            reason = "Splits come from folders named train and test, or a label table's column."
            self.pages.explain("The photos have no split", reason)

    def _leak_caption(self, photo: int) -> str:
        found = self.session.photos[photo]
        return f"{self._leak_numbers.get(photo, '')} · {found.split} · {found.file.name}"

    def _turn_page(self) -> None:
        self.doubts.answered = False
        self.findings.set_items(())
        if self.tabs.currentIndex() == TABLE:
            self._splitter.setSizes(_START_WIDTHS[::-1])
        else:
            self._splitter.setSizes(_START_WIDTHS)
        self.invalidate()

    def _choose_grouping(self) -> None:
        self._by, self._between = str(self.by.value), None
        self._turn_page()

    def _choose_sides(self) -> None:
        first, second = (side.value for side in self.sides)
        if isinstance(first, str) and isinstance(second, str) and first != second:
            self._between = first, second
            self.invalidate()

    def _use_folder_names(self) -> None:
        self.session.read_again(replace(self.session.project.reading, folder_keywords=True))

    def _export(self) -> None:
        if folder := files.choose_folder(self, "Where the audit goes"):
            inputs = self.session.results, self._question, folder, self.session.bases.tracker
            self.exporting.request(Request(public_audit, *inputs))

    def _announce(self, written: tuple[AuditReport, Path]) -> None:
        page = written[1]
        box = show_message(
            self, _EXPORT, f"The page, the figure and the tables are in {page.parent}"
        )
        box.setStandardButtons(QMessageBox.StandardButton.Close)
        opening = box.addButton("Open the Page", QMessageBox.ButtonRole.AcceptRole)
        opening.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(page)))
