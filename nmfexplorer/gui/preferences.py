"""What the window remembers about itself, as opposed to a collection."""

from PySide6.QtCore import QSettings

from nmfexplorer.runtime.paths import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)
