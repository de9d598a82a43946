"""Starting and ending the application."""

import logging
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from nmfexplorer.gui.crashes import catch_crashes
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import apply_theme
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.models import missing_models, models_answer
from nmfexplorer.gui.window import Window

# A worker gives the GIL up this often. Painting needs it back hundreds of times a frame.
_SECONDS_PER_TURN = 0.0005


def start(path: Path | None) -> Window:
    """Show the window, opening `path`; the first start of all opens the demo."""
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    application.setApplicationName("NMF Explorer")
    application.setDesktopFileName("nmfexplorer")
    sys.setswitchinterval(_SECONDS_PER_TURN)
    _follow_theme()
    application.styleHints().colorSchemeChanged.connect(_follow_theme)
    window = Window()
    catch_crashes(window.workers.crashed.emit)
    window.show()
    if path:
        if models_answer():  # their checksums may take a second, while opening leaves a core free
            Task[object](window.workers, window).request(missing_models)
        window.opener.open(path)
    elif not preferences().contains("geometry"):
        window.opener.open_demo()
    return window


def run(path: Path | None) -> None:
    os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
    window = start(path)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    status = QApplication.exec()
    # The work is saved. A native call or an import that is still under way must not keep the
    # process alive, nor race with the interpreter's shutdown.
    preferences().sync()
    logging.shutdown()
    os._exit(status)


def _follow_theme() -> None:
    apply_theme(str(preferences().value("theme", "system")))
