"""Run by a freshly installed Python, outside the checkout: the demo opens and `discover` works.

python check_install.py [FOLDER_OF_REAL_PHOTOS]
"""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import nmfexplorer
from nmfexplorer.collection.datasets import known_datasets
from nmfexplorer.gui import application


def main(scratch, photos=None):
    assert "site-packages" in nmfexplorer.__file__, "this is the checkout, not an installation"
    assert known_datasets()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.update(NMFEXPLORER_HOME=f"{scratch}/home", NMFEXPLORER_CACHE=f"{scratch}/cache")
    window, errors = application.start(None), []
    window.workers.crashed.connect(errors.append)
    watch = QTimer(interval=100)
    watch.timeout.connect(
        lambda: (
            (errors or (window.opener.session and window.opener.session.bases.current))
            and QApplication.exit()
        )
    )
    watch.start()
    QTimer.singleShot(300_000, QApplication.exit)
    QApplication.exec()
    assert not errors, errors
    assert window.opener.session.collection.synthetic and window.opener.session.bases.current
    photos = photos or window.opener.session.collection.root
    window.close()

    command = Path(sys.executable).with_name("nmfexplorer")
    subprocess.run([command, "discover", photos, "--rank", "6", "--out", scratch], check=True)
    assert len(list(Path(scratch).glob("*.png"))) == 6
    print(f"The installation works on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    logging.basicConfig()  # the app sends exceptions to its log
    with tempfile.TemporaryDirectory() as folder:
        main(folder, *sys.argv[1:])
