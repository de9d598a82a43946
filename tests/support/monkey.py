"""Seeded random use of the real window, checking that nothing stale ever looks current."""

import random
from unittest import mock

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QDrag
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QFileDialog,
    QGraphicsView,
    QInputDialog,
    QLineEdit,
    QMenu,
    QTabBar,
)

from nmfexplorer.gui.dialogs.seed_region import SeedRegionDialog
from nmfexplorer.gui.kit.widgets import DropDown
from nmfexplorer.gui.panels.photo_menu import view_photo
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.gui.views.curves.editor import GridEditor
from nmfexplorer.runtime.progress import Progress
from tests.support.driver import scroll

_KEYS = [
    getattr(Qt.Key, f"Key_{name}")
    for name in ("Left", "Right", "Down", "Return", "Space", "Escape", "Delete", "Plus", "F2")
]
_SLIDERS = [
    *(f"discovery.{name}" for name in ("rank", "rank", "sparseness", "sparseness_h")),
    *(f"annotation.{name}" for name in ("rank", "sparseness", "sparseness_h")),
    "neighbours",
]
_TEXTS = ["", "sky", "<b>x</b>", "=1+1", "R&D", "?tree", "-car, road", "a;b", "7", "Places|Paris"]
_MENUS = ["undo", "redo", "save", "back", "forward", "cancel", "command", "light", "dark"]
_RARE_MENUS = ["reread", "refit", "problems", "sources", "keywords", "export", "reproduce"]


class Monkey:
    def __init__(self, driver, folders, seed):
        self.driver, self.folders, self.random = driver, folders, random.Random(seed)

    def run(self, steps, after_each=lambda step: None):
        actions = {
            self.slide: 18,
            self.click: 30,
            self.point: 16,
            self.right_click: 6,
            self.steer: 3,
            self.enlarge: 2,
            self.choose: 6,
            self.key: 8,
            self.type: 4,
            self.switch_view: 10,
            self.menu: 12,
            self.rare_menu: 2,
            self.switch_collection: 1,
            self.pause: 7,
        }
        # File dialogs and drags would wait for a person, so each is cancelled. No other app opens.
        with (
            mock.patch.multiple(
                QFileDialog,
                getExistingDirectory=lambda *_: "",
                getOpenFileName=lambda *_: ("", ""),
                getSaveFileName=lambda *_: ("", ""),
            ),
            mock.patch.object(QDrag, "exec", lambda drag, *_: drag.deleteLater()),
            mock.patch.object(QDesktopServices, "openUrl", lambda _: True),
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
            self.driver.click(widget, self.spot(widget), settle=False)

    def spot(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def surface(self):
        """The widget under a random point, which finds those that paint themselves."""
        explorer = self.driver.window.explorer
        point = self.spot(explorer)
        widget = explorer.childAt(point) or explorer
        return widget, widget.mapFrom(explorer, point)

    def point(self):
        widget, point = self.surface()
        left = Qt.MouseButton.LeftButton
        gestures = [
            lambda: QTest.mouseClick(widget, left, pos=point),
            lambda: QTest.mouseClick(widget, left, Qt.KeyboardModifier.ControlModifier, point),
            lambda: QTest.mouseDClick(widget, left, pos=point),
            lambda: QTest.mouseMove(widget, point),
            lambda: scroll(widget, QPointF(point), self.random.choice([-3, -1, 1, 3])),
            lambda: self.drag(widget, point),
        ]
        self.random.choice(gestures)()

    def drag(self, widget, point):
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=point)
        for _ in range(3):
            QTest.mouseMove(widget, point := self.spot(widget))
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=point)

    def right_click(self):
        widget, point = self.surface()
        if self.random.random() < 0.5 and (area := self.visible(QAbstractScrollArea)):
            widget, point = area.viewport(), self.spot(area.viewport())
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        # Qt's own menus, as of a spin box, wait in an event loop of their own.
        escape = QTimer(interval=0)
        escape.timeout.connect(lambda: (menu := QApplication.activePopupWidget()) and menu.close())
        escape.start()
        QApplication.sendEvent(widget, event)
        escape.stop()
        self.answer()

    def steer(self):
        show_bases = self.driver.window.menus.actions["bases"].trigger
        show_bases()
        for _ in range(300):
            if not self.driver.session.bases.current:
                self.driver.turn()
        show_bases()  # another collection may have opened meanwhile
        view = self.driver.window.explorer.view
        for modifier in (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier):
            if view.cards.isVisible() and self.random.random() < 0.6:
                self.driver.click(view.cards, self.spot(view.cards), modifier, settle=False)
        view.commands.update()
        view.levels.update()
        self.trigger([*view.commands.actions.values(), *view.levels.actions.values()])
        self.answer()

    def enlarge(self):
        session = self.driver.session
        view_photo(session, self.random.randrange(len(session.photos)))

    def trigger(self, actions):
        if usable := [each for each in actions if each.isEnabled() and each.text()]:
            action = self.random.choice(usable)
            if inner := action.menu():
                self.trigger(inner.actions())
            else:
                action.trigger()

    def answer(self):
        """Choose from the menu that is open, and fill in a dialog that seeds a basis."""
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            actions = menu.actions()
            menu.close()
            self.trigger(actions)
        dialog = self.driver.dialog()
        if isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(_TEXTS))
            dialog.accept()
        elif isinstance(dialog, SeedRegionDialog):
            self.drag(dialog.lasso, self.spot(dialog.lasso))
            dialog.seed.click()

    def choose(self):
        if (choice := self.visible(DropDown)) and choice.count():
            keys = [Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home]
            QTest.keyClick(choice, self.random.choice(keys))

    def key(self):
        widget = self.random.choice([self.visible(QAbstractItemView), self.surface()[0]])
        if widget:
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
            found, wanted = session.bases.discovery, session.results.level_settings.discovery
            assert session.bases.tracker.level == session.level
            if session.level:
                wanted = wanted.using(rank=wanted.rank or found.bases.settings.rank)
            assert (found.stage, found.features) == ("settled", settings.features)
            assert found.bases.settings == wanted.resolve(2 * found.bases.rank)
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
            asked = session.results.experiments.split_predictions(view.number.value() - 1)
            assert shown.tried is asked(Progress())[0].tried
