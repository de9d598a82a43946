"""The controls of the photo map: what colours it, and auditing its selection."""

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from nmfexplorer.audits.model import Groups
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import series_colour
from nmfexplorer.gui.kit.widgets import STRETCH, DropDown, button, label, row, tooltip
from nmfexplorer.gui.panels.photo_menu import audit_selection
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.collection.photo_map import MapLabel, PhotoMap

_COLOURINGS = {"": "Nothing", "bases": "Basis"}
_BY_GROUP = {"keywords": "Keyword", "folders": "Folder", "split": "Split", "dates": "Date"}
_COLOUR_TIP = "A photo takes the colour of its strongest basis, or of its rarest keyword."


class MapBar(QWidget):
    def __init__(self, session: QtSession, photo_map: PhotoMap) -> None:
        super().__init__()
        self._session, self._map = session, photo_map
        self._grouping: Task[dict[str, Groups]] = session.task(self)
        self._coloured: object = None  # what the map's colours and labels were worked out from
        self.colouring = DropDown(_COLOURINGS, _COLOUR_TIP)
        self.colouring.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
        self.names = QCheckBox("Names")
        self.names.setChecked(True)
        self.names.setToolTip(tooltip("Write each name where its photos gather"))
        self.audit = button("Audit the Selection", "See what sets these photos apart", self._audit)
        self.setLayout(row(label("Colour by"), self.colouring, self.names, STRETCH, self.audit))
        self.audit.setEnabled(False)
        for signal in (self.colouring.activated, self.names.toggled, self._grouping.finished):
            signal.connect(self.refresh)
        photo_map.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        """Colour and label the map as the controls say."""
        self._grouping.request(self._session.results.audit.groupings().quiet(), queue=True)
        ways = self._grouping.result or {}
        for name in ways:
            self.colouring.offer(name, _BY_GROUP[name])
        self._map.set_names_shown(self.names.isChecked())
        if groups := ways.get(str(self.colouring.value)):
            self._show_groups(groups)
        else:
            self._show_bases(coloured=self.colouring.value == "bases")

    def _show_bases(self, coloured: bool) -> None:
        session = self._session
        if (tracker := session.bases.tracker) is None:
            return
        weights = tracker.discovery.weights
        labels = [
            MapLabel(
                session.basis_name(basis) or (session.basis_title(basis) if coloured else ""),
                session.name_is_suggested(basis),
                series_colour(tracker.colours[basis]) if coloured else None,
            )
            for basis in range(len(weights))
        ]
        if self._coloured != (shown := (tracker, labels)):
            self._coloured = shown
            strongest = np.where(weights.any(axis=0), weights.argmax(axis=0), -1)
            self._map.set_labels(labels, strongest, weights)

    def _show_groups(self, groups: Groups) -> None:
        if self._coloured is not groups:
            self._coloured = groups
            names = map(self._session.caption, groups.names)
            labels = [MapLabel(name, False, series_colour(n)) for n, name in enumerate(names)]
            self._map.set_labels(labels, groups.narrowest)

    def _follow_selection(self) -> None:
        self.audit.setEnabled(len(self._map.selected_items()) > 1)

    def _audit(self) -> None:
        audit_selection(self._session, self._map.selected_items())
