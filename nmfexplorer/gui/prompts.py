"""The questions that the main window asks, and the messages that it gives."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMessageBox, QWidget

from nmfexplorer.gui.crashes import log_file
from nmfexplorer.gui.kit.files import PROJECTS, choose_file, choose_folder, choose_new_file
from nmfexplorer.gui.kit.widgets import counted, literal, show_message
from nmfexplorer.gui.state.opener import Opener
from nmfexplorer.project.recent import SUFFIX, Recent

if TYPE_CHECKING:
    from nmfexplorer.collection.model import Collection

Role = QMessageBox.ButtonRole


class Prompts(QObject):
    def __init__(self, opener: Opener, window: QWidget) -> None:
        super().__init__(window)
        self._opener, self._window = opener, window
        self._showing: set[str] = set()
        opener.may_discard = self.ask_about_unsaved
        opener.failed.connect(self._explain_failure)
        opener.photos_missing.connect(self.locate_photos)
        opener.may_have_moved.connect(self.offer_earlier_project)
        opener.found_no_photos.connect(self.explain_no_photos)
        opener.save_failed.connect(self.report_save_failure)
        opener.saved_as_copy.connect(self._announce_copy)
        opener.workers.crashed.connect(self.report_crash)

    def open_folder(self) -> None:
        if folder := choose_folder(self._window, "Open a folder of photos"):
            self._opener.open(folder)

    def open_project(self) -> None:
        if file := choose_file(self._window, "Open a project", PROJECTS):
            self._opener.open(file)

    def save_as(self) -> None:
        if session := self._opener.session:
            folder = session.project.folder
            start = Path() if session.collection.synthetic else folder
            name = start / (folder.name + SUFFIX)
            if file := choose_new_file(self._window, "Save the project as", name, PROJECTS):
                self._opener.save(file)

    def try_photo(self) -> None:
        session = self._opener.session
        if session and (file := choose_file(self._window, "Try a new photo", "Photos (*)")):
            session.show_outside_photo(file)

    def borrow_bases(self) -> None:
        from nmfexplorer.gui.dialogs.borrow_bases import BasisBorrowing

        if session := self._opener.session:
            borrowing = BasisBorrowing(session, self._window)
            borrowing.applied.connect(self._opener.use_borrowed)
            borrowing.start()

    def get_dataset(self) -> None:
        from nmfexplorer.gui.dialogs.datasets import DatasetsDialog

        dialog = DatasetsDialog(self._opener.workers, self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.chosen.connect(self._opener.open)
        dialog.open()

    def guide(self) -> None:
        from nmfexplorer.gui.dialogs.guide import GuideDialog

        GuideDialog(self._window).show()

    def about(self) -> None:
        from importlib.metadata import version

        show_message(
            self._window,
            "About NMF Explorer",
            f"NMF Explorer {version('nmfexplorer')}\n\n"
            "Finds what recurs in a folder of photos and tags them, on your own machine.\n\n"
            "It builds on Tang & Lewis (2008) and on Hardoon, Saunders, Szedmak and "
            "Shawe-Taylor (2006). MIT licence.",
        ).setIconPixmap(self._window.windowIcon().pixmap(48))

    def show_log(self) -> None:
        self._opener.message_posted.emit(f"The log is {log_file()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file()))

    def locate_photos(self, project: Path, message: str, likely: Path | None) -> None:
        def locate() -> None:
            if folder := choose_folder(self._window, "Where are the photos now?"):
                self._opener.open(project, folder)

        box = show_message(self._window, "Where are the photos?", message)
        if likely:
            _offer(box, literal(f"Use “{likely.name}”"), lambda: self._opener.open(project, likely))
        _offer(box, "Find the Folder…", locate)

    def offer_earlier_project(self, earlier: Recent) -> None:
        """Ask whether a folder that has just been opened is one that has moved."""
        assert self._opener.session
        folder = self._opener.session.project.folder
        text = (
            f"This folder has the same photos as {earlier.folder}, which you have worked on and "
            "which cannot be found. If it has moved here, your work can follow it. If this is a "
            "copy, such as a backup, keep the two apart."
        )
        box = show_message(self._window, "Have these photos moved?", text)
        _offer(box, "They Have Moved Here", lambda: self._opener.open(earlier.project, folder))
        box.button(QMessageBox.StandardButton.Close).setText("Keep Them Apart")

    def explain_no_photos(self, collection: "Collection") -> None:
        skipped = collection.skipped
        reason = (
            f"{counted(len(skipped), 'file')} could not be read: see the details."
            if skipped
            else "Choose a folder that holds JPEG, PNG, TIFF, WebP, AVIF, BMP, HEIC or RAW files."
        )
        details = "\n".join(f"{problem.path}: {problem.reason}" for problem in skipped[:200])
        show_message(
            self._window, "No photos", f"{collection.root} has no photos. {reason}", details
        )

    def report_save_failure(self, message: str) -> None:
        text = f"Your latest changes are not saved. The last saved version is whole.\n\n{message}"
        if box := self._once("Not saved", text):
            _offer(box, "Save Elsewhere…", self.save_as)

    def ask_about_unsaved(self, message: str) -> bool:
        """Ask whether the collection may be closed, and wait for the answer."""
        box = show_message(
            self._window, "Not saved", f"Your latest changes are not saved.\n\n{message}"
        )
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        elsewhere = box.addButton("Save Elsewhere…", Role.AcceptRole)
        discard = box.addButton("Discard the Changes", Role.DestructiveRole)
        box.setStandardButtons(QMessageBox.StandardButton.Cancel)
        box.exec()
        chosen = box.clickedButton()
        box.deleteLater()
        if chosen is elsewhere:
            self.save_as()
        session = self._opener.session
        return chosen is discard or not (session and session.autosave.pending)

    def report_crash(self, error: BaseException) -> None:
        details = "".join(traceback.format_exception(error))
        text = (
            "Something went wrong that should not have. Your work is safe, and you can carry on."
            f"\n\n{type(error).__name__}: {error}\n\nThe details are also in {log_file()}"
        )
        if box := self._once("Unexpected error", text, details):
            _offer(box, "Copy the Details", lambda: QGuiApplication.clipboard().setText(details))

    def _explain_failure(self, message: str) -> None:
        show_message(self._window, "Cannot open", message).setIcon(QMessageBox.Icon.Warning)

    def _announce_copy(self, message: str) -> None:
        show_message(self._window, "Saved as a copy", message)

    def _once(self, title: str, text: str, details: str = "") -> QMessageBox | None:
        """Show a message unless one of its kind is showing, as a failure may repeat without end."""
        if title in self._showing:
            return None
        self._showing.add(title)
        box = show_message(self._window, title, text, details)
        box.setIcon(QMessageBox.Icon.Warning)
        box.finished.connect(lambda: self._showing.discard(title))
        return box


def _offer(box: QMessageBox, text: str, action: Callable[[], object]) -> None:
    box.addButton(text, Role.ActionRole).clicked.connect(lambda: action())
    box.setStandardButtons(QMessageBox.StandardButton.Close)
    box.setDefaultButton(QMessageBox.StandardButton.Close)
