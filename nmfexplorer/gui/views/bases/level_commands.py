"""The actions that add levels to the tree of bases, for the menus and the keys alike."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from nmfexplorer.discovery.settings import Opening
from nmfexplorer.discovery.tree import TreeLevel
from nmfexplorer.gui.kit.widgets import keyed_action, literal
from nmfexplorer.gui.state.session import QtSession

_ACTIONS = {
    "kinds": ("Its Kinds", "I", "The different things in the chosen basis: animal → dog, cat"),
    "parts": ("Its Parts", "Shift+I", "The pieces of the chosen basis: cow → head, trunk, legs"),
    "every": ("The Kinds of Every Basis", "", "Open each basis, and show them all as a tree"),
    "folder": (
        "A Folder…",
        "",
        "The bases of one folder. Collection offers searches and selections",
    ),
}


class LevelCommands(QObject):
    """`chosen` gives the identities to act on, and `show_tree` switches to the overview."""

    def __init__(
        self,
        session: QtSession,
        view: QWidget,
        chosen: Callable[[], list[int]],
        show_tree: Callable[[], None],
    ) -> None:
        super().__init__(view)
        self._session, self._view, self._chosen, self._show_tree = session, view, chosen, show_tree
        self._folders = _folders(session)
        handlers = {
            "kinds": lambda: self._open("kinds"),
            "parts": lambda: self._open("parts"),
            "every": self._open_every_basis,
            "folder": self._choose_folder,
        }
        self.actions = {
            name: keyed_action(view, *look, handlers[name]) for name, look in _ACTIONS.items()
        }

    def update(self) -> None:
        """Enable what suits the chosen bases."""
        session = self._session
        ready = session.bases.current
        one = ready and len(self._chosen()) == 1
        self.actions["kinds"].setEnabled(one)
        has_patches = session.collection.matrix is None and not session.settings.features.as_picture
        self.actions["parts"].setEnabled(one and has_patches)
        self.actions["every"].setEnabled(ready)
        self.actions["folder"].setEnabled(bool(self._folders))

    def menu(self) -> QMenu:
        """Return a menu of the actions, and of the folders, searches and selections in the tree."""
        menu = QMenu(self._view, toolTipsVisible=True)
        menu.aboutToShow.connect(partial(self._refill, menu))
        return menu

    def offer_openings(self, menu: QMenu) -> None:
        self.update()
        menu.addActions([self.actions["kinds"], self.actions["parts"]])

    def _refill(self, menu: QMenu) -> None:
        menu.clear()
        self.offer_openings(menu)
        menu.addSeparator()
        menu.addActions([self.actions["every"], self.actions["folder"]])
        menu.addSeparator()
        for level in self._session.edits.levels.values():
            if level.parent is None:
                menu.addAction(literal(level.title), partial(self._session.look_at, level))

    def _open(self, opening: Opening) -> None:
        for identity in self._chosen()[:1]:
            self._session.look_inside(identity, opening)

    def _open_every_basis(self) -> None:
        session = self._session
        if tracker := session.bases.tracker:
            shown = (each for each in tracker.identities if each not in session.edits.hidden)
            session.add_levels([TreeLevel(identity) for identity in shown])
            self._show_tree()

    def _choose_folder(self) -> None:
        dialog = QInputDialog(self._view)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Look Inside a Folder")
        dialog.setLabelText("Find the bases of this folder and those inside it:")
        dialog.setComboBoxItems(self._folders)
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.textValueSelected.connect(
            lambda name: self._session.look_at(TreeLevel.of_folder(name))
        )
        dialog.open()


def _folders(session: QtSession) -> list[str]:
    """Return every folder that holds photos, at any depth."""
    paths = (folder.split("/") for folder in {photo.folder for photo in session.photos} if folder)
    return sorted({"/".join(path[: n + 1]) for path in paths for n in range(len(path))})
