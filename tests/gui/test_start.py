"""The window comes up before the heavy libraries are loaded."""

import subprocess
import sys


def test_the_window_does_not_wait_for_the_session_or_its_libraries():
    script = "import sys, nmfexplorer.gui.application; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "nmfexplorer.gui.window" in loaded
    heavy = {"nmfexplorer.session.session", "numba", "onnxruntime", "pyqtgraph", "sklearn"}
    assert not loaded & heavy
