"""The window's own preferences, such as its geometry and theme."""

from PySide6.QtCore import QSettings

from nmfexplorer.runtime.paths import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)
