"""The platform's own file dialogs, starting where the last one ended."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from nmfexplorer.gui.preferences import preferences
from nmfexplorer.project.recent import SUFFIX

PROJECTS = f"NMF Explorer projects (*{SUFFIX})"


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(_start())))


def choose_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, str(_start()), kinds)[0])


def choose_new_file(parent: QWidget, title: str, name: str | Path, kinds: str) -> Path | None:
    """Ask for a file to write. A `name` with a whole path also says where to start."""
    return _remembered(QFileDialog.getSaveFileName(parent, title, str(_start() / name), kinds)[0])


def _start() -> Path:
    return Path(str(preferences().value("last_folder", str(Path.home()))))


def _remembered(chosen: str) -> Path | None:
    if not chosen:
        return None
    preferences().setValue("last_folder", str(Path(chosen).parent))
    return Path(chosen)
