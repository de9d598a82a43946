"""The way back from a level of the tree of bases, above every view that shows that level."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from nmfexplorer.discovery.settings import Opening
from nmfexplorer.discovery.tree import TOP, path_to
from nmfexplorer.gui.kit.widgets import STRETCH, button, literal, row, tab_bar, tooltip
from nmfexplorer.gui.state.session import QtSession

_OPENINGS = {
    "Kinds": "The different things that it holds, as an animal is a dog or a cat",
    "Parts": "The pieces of each such thing, as a cow has a head and legs",
}
_STEPS_SHOWN, _WIDEST_STEP = 4, 150


class Breadcrumb(QFrame):
    """It shows itself only below the top level."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._keys: list[int] = []
        self.steps = [button("", "", partial(self._go, n), "flat") for n in range(_STEPS_SHOWN)]
        self.openings = tab_bar("Open it into", _OPENINGS)
        tip = "Take this level and those inside it out of the tree. Undo brings them back"
        self.remove = button("Remove", tip, self._remove, "flat")
        layout = row(*self.steps, self.openings, STRETCH, self.remove, spacing=0)
        layout.setContentsMargins(4, 0, 8, 0)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.openings.currentChanged.connect(self._reopen)
        QShortcut("Alt+Up", self, partial(self._go, -2))
        for signal in (session.settings_changed, session.edits_changed, session.names.changed):
            signal.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        session, levels = self._session, self._session.edits.levels
        self.setVisible(session.level != TOP)
        below = [key for key in path_to(session.level, levels) if key != TOP]
        self._keys = [TOP, *below[1 - _STEPS_SHOWN :]]
        for place, step in enumerate(self.steps):
            step.setVisible(place < len(self._keys))
            if place < len(self._keys):
                skipped = place == 1 and len(below) >= _STEPS_SHOWN
                self._label(step, "› … ›  " if skipped else "›  " if place else "", place)
        level = levels.get(session.level)
        self.openings.setVisible(level is not None and level.parent is not None)
        if level:
            with QSignalBlocker(self.openings):
                self.openings.setCurrentIndex(get_args(Opening).index(level.opening))

    def _label(self, step: QPushButton, separator: str, place: int) -> None:
        title = self._session.level_title(self._keys[place])
        short = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, _WIDEST_STEP)
        step.setText(literal(separator + short))
        up = " (Alt+↑)" if place == len(self._keys) - 2 else ""
        step.setToolTip(tooltip(f"Show the bases of: {title}{up}"))

    def _go(self, place: int) -> None:
        self._session.navigation.go(level=self._keys[place], identity=None)

    def _reopen(self, index: int) -> None:
        parent = self._session.edits.levels[self._session.level].parent
        if parent is not None:
            self._session.look_inside(parent, get_args(Opening)[index])

    def _remove(self) -> None:
        key = self._session.level
        self._go(-2)
        self._session.remove_level(key)
