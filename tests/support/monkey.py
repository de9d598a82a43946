"""Seeded random use of the real window, checking that nothing stale ever looks current."""

import random
from unittest import mock

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QFileDialog,
    QGraphicsView,
    QLineEdit,
    QTabBar,
)

from nmfexplorer.gui.kit.widgets import DropDown
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.gui.views.curves.editor import GridEditor
from nmfexplorer.runtime.progress import Progress

_KEYS = [Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Space]
_SLIDERS = [
    *(f"discovery.{name}" for name in ("rank", "rank", "sparseness", "sparseness_h")),
    *(f"annotation.{name}" for name in ("rank", "sparseness", "sparseness_h")),
    "neighbours",
]
_TEXTS = ["", "sky", "<b>x</b>", "=1+1", "R&D", "?tree", "-car, road", "a;b", "7"]
_MENUS = ["undo", "redo", "save", "back", "forward", "cancel", "command", "light", "dark"]
_RARE_MENUS = ["reread", "refit", "problems", "sources", "keywords", "export", "reproduce"]


class Monkey:
    def __init__(self, driver, folders, seed):
        self.driver, self.folders, self.random = driver, folders, random.Random(seed)

    def run(self, steps, after_each=lambda step: None):
        actions = {
            self.slide: 18,
            self.click: 34,
            self.choose: 6,
            self.key: 6,
            self.type: 4,
            self.switch_view: 10,
            self.menu: 12,
            self.rare_menu: 2,
            self.switch_collection: 1,
            self.pause: 7,
        }
        # File dialogs would wait for a person: every one is answered with Cancel.
        with mock.patch.multiple(
            QFileDialog,
            getExistingDirectory=lambda *_: "",
            getOpenFileName=lambda *_: ("", ""),
            getSaveFileName=lambda *_: ("", ""),
        ):
            for step in range(steps):
                self.dismiss()
                self.random.choices(list(actions), list(actions.values()))[0]()
                for _ in range(self.random.choice([2, 2, 10, 40])):
                    self.driver.turn()
                self.check()
                after_each(step)
            self.dismiss()

    def dismiss(self):
        while popup := QApplication.activePopupWidget() or self.driver.dialog():
            popup.close()

    def visible(self, *kinds):
        explorer = self.driver.window.explorer
        found = [each for kind in kinds for each in explorer.findChildren(kind)]
        usable = [each for each in found if each.isVisible() and each.isEnabled()]
        return self.random.choice(usable) if usable else None

    def slide(self):
        name = self.random.choice(_SLIDERS)
        keys = [Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown]
        QTest.keyClick(self.driver.controls[name].slider, self.random.choice(keys))

    def click(self):
        kinds = self.random.choice([[QAbstractButton], [QAbstractItemView, QGraphicsView, QTabBar]])
        if widget := self.visible(*kinds):
            x, y = (self.random.randrange(max(side, 1)) for side in widget.size().toTuple())
            self.driver.click(widget, QPoint(x, y), settle=False)

    def choose(self):
        if (choice := self.visible(DropDown)) and choice.count():
            keys = [Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home]
            QTest.keyClick(choice, self.random.choice(keys))

    def key(self):
        if widget := self.visible(QAbstractItemView):
            QTest.keyClick(widget, self.random.choice(_KEYS))

    def type(self):
        # Not a scheduler's address, which would be dialled.
        field = self.visible(QLineEdit)
        editors = self.driver.window.findChildren(GridEditor)
        if field and all(field is not editor.scheduler for editor in editors):
            field.selectAll()
            QTest.keyClicks(field, self.random.choice(_TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def switch_view(self):
        self.driver.window.menus.actions[self.random.choice(list(TABS))].trigger()

    def menu(self):
        self.driver.window.menus.actions[self.random.choice(_MENUS)].trigger()

    def rare_menu(self):
        self.driver.window.menus.actions[self.random.choice(_RARE_MENUS)].trigger()

    def switch_collection(self):
        self.driver.window.opener.open(self.random.choice(self.folders))

    def pause(self):
        for _ in range(150):
            self.driver.turn()

    def check(self):
        assert not preferences().value("scheduler")
        session, view = self.driver.session, self.driver.window.explorer.view
        settings = session.settings
        if session.bases.current:
            found = session.bases.discovery
            assert (found.stage, found.features) == ("settled", settings.features)
            assert found.bases.settings == settings.discovery.resolve(2 * found.bases.rank)
            assert found.digests == tuple(photo.digest for photo in session.photos)
        if view.refresh_due:
            return
        if session.place.view == "bases" and "fitted on all" in view.notice.text:
            assert session.bases.current or view.pages.explanation
        if session.place.view == "annotations" and view.notice.text.startswith("Fitted"):
            shown = view.rows.predictions[0]
            study, split = shown.tried.study, shown.tried.trial.split
            sizes = study.observations.counts.shape[0], len(split.train)
            assert shown.tried.model.settings == settings.annotation.resolve(*sizes)
            assert shown.decision == settings.decision
            asked = session.results.split_predictions(view.number.value() - 1)
            assert shown.tried is asked(Progress())[0].tried
