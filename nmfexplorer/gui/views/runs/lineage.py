"""How the bases split as the rank rises: the whole tree, and one basis's ancestry."""

from PySide6.QtCore import QSizeF

from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.runs.tree import Ancestry, Tree
from nmfexplorer.session.experiments import command_line
from nmfexplorer.session.experiments.captions import bases_caption
from nmfexplorer.session.experiments.command_line import Command


class LineagePage(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.tree = Tree(session)
        self.ancestry = Ancestry(session, self.tree)
        self.notice = Notice()
        self.go = button("", "Go to the selected basis, or to its rank", self._go)
        self._tracing = self.task()
        self.tree.selected.connect(self.invalidate)
        self.tree.opened.connect(self._go)
        content = column(row(self.notice, STRETCH, self.go), self.tree, self.ancestry, spacing=4)
        content.setStretch(1, 1)
        self.pages = Pages(frame(content))
        self.setLayout(column(self.pages, margin=12))
        offer_figures(self.tree, session, lambda _: self._figure())

    def refresh(self) -> None:
        self._tracing.request(self.session.results.bases.lineage())
        self.pages.follow(self._tracing, "Fitting other ranks…", self.session.reading.delay())
        if (traced := self._tracing.result) is None:
            return
        self.tree.show_lineage(traced)
        self.ancestry.update()
        self.notice.follow(
            self._tracing,
            "Each row is a fit. A line joins each basis to the one above that is most like it; "
            "dashed lines mark splits.",
        )
        own = self._basis_on_screen() is not None
        self.go.setText("Open This Basis" if own else f"Use r = {self.tree.rank}")

    def command(self) -> Command:
        return ["advise"], ["--bases", *command_line.discovery_flags(self.session.settings)]

    def _figure(self) -> Figure | None:
        if not (traced := self.tree.lineage):
            return None
        caption = bases_caption(self.session.results, traced.around)
        return Figure("lineage", caption, QSizeF(self.tree.size()), self.tree.paint_tree)

    def _basis_on_screen(self) -> int | None:
        """Return the selected basis, if it is one of those that the Bases view shows."""
        traced, found = self._tracing.result, self.session.bases.discovery
        own = traced and found and traced.around is found and self.tree.rank == found.bases.rank
        return self.tree.node.basis if own else None

    def _go(self) -> None:
        basis, tracker = self._basis_on_screen(), self.session.bases.tracker
        if basis is None or tracker is None:
            self.session.change("discovery.rank", self.tree.rank)
        else:
            self.session.navigation.go(view="bases", identity=tracker.identities[basis])
