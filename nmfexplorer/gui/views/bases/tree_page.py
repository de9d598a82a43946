"""The overview of the bases on screen and of all the levels that have been opened inside them."""

from collections.abc import Mapping

import numpy as np

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import SuggestedName, montage_tiles
from nmfexplorer.discovery.tree import level_of
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import column
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.bases.treemap import Node, Treemap
from nmfexplorer.session.bases.levels import NamedLevel
from nmfexplorer.session.experiments.captions import bases_caption


class TreePage(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.treemap = Treemap(session.pictures, session.photos)
        self.finding: Task[Mapping[int, NamedLevel]] = self.task()
        self._levels: Mapping[int, NamedLevel] = {}
        self.setLayout(column(self.treemap))
        self.setFocusProxy(self.treemap)
        self.finding.partial.connect(self._take)
        self.finding.finished.connect(self._keep)
        self.treemap.opened.connect(self._open)
        offer_figures(self.treemap, session, lambda _: self._figure())

    def refresh(self) -> None:
        session, tracker = self.session, self.session.bases.tracker
        if session.bases.current:
            self.finding.request(session.results.bases.levels_inside())
        if tracker:
            names = [session.names.of(identity) for identity in tracker.identities]
            self.treemap.show_nodes(self._nodes(tracker, names, 1.0))

    def _nodes(
        self, tracker: BasisTracker, suggested: list[SuggestedName], share: float
    ) -> tuple[Node, ...]:
        found, edits = tracker.discovery, self.session.edits
        weights = found.bases.H.sum(axis=1, dtype=float)
        shares = share * weights / (weights.sum() or 1)
        nodes = []
        for basis, identity in enumerate(tracker.identities):
            if identity in edits.hidden:
                continue
            opening, children = "", tuple[Node, ...]()
            if inner := self._inside(tracker, basis):
                opening = edits.levels[inner.tracker.level].opening
                children = self._nodes(inner.tracker, inner.suggested, shares[basis])
            name = self.session.shown_name(identity, suggested[basis])
            best = montage_tiles(found.bases, found.ranking, basis)
            number, colour = tracker.numbers[basis], tracker.colours[basis]
            nodes.append(
                Node(identity, number, name, colour, shares[basis], best, opening, children)
            )
        return tuple(nodes)

    def _inside(self, tracker: BasisTracker, basis: int) -> NamedLevel | None:
        """Return the basis's kinds, or else its parts, unless they are of an earlier fit."""
        identity, W = tracker.identities[basis], tracker.discovery.bases.W
        own = {
            level.opening: self._levels[key]
            for key, level in self.session.edits.levels.items()
            if level.parent == identity and key in self._levels
            if (inside := self._levels[key].tracker.discovery.inside)
            if np.array_equal(inside.parent.bases.W, W)
        }
        return own.get("kinds") or own.get("parts")

    def _take(self, levels: Mapping[int, NamedLevel]) -> None:
        self._levels = {**self._levels, **levels}
        self.invalidate()

    def _keep(self, levels: Mapping[int, NamedLevel]) -> None:
        self._take(levels)
        for key, each in levels.items():
            if each.tracker is not self.session.project.level_fits.get(key):
                self.session.keep_bases(each.tracker)
            self.session.names.remember(each.tracker.identities, each.suggested)

    def _open(self, node: Node) -> None:
        if node.children:
            self.session.navigation.go(level=level_of(node.children[0].identity))
        else:
            self.session.navigation.go(identity=node.identity)

    def _figure(self) -> Figure | None:
        found = self.session.bases.discovery
        return self.treemap.figure(bases_caption(self.session.results, found)) if found else None
