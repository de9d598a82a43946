"""Each process stops at the import of onnxruntime, so nothing is loaded and nothing is sent."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STOP_AT_THE_IMPORT = """
import os, sys

class Stop:
    def find_spec(self, name, *_):
        if name.startswith("onnxruntime"):
            print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
            os._exit(0)

sys.meta_path.insert(0, Stop())
"""


@pytest.mark.parametrize(
    "start",
    [
        "import nmfexplorer.models.graph",
        "import nmfexplorer.plugins, onnxruntime",
    ],
    ids=["our networks", "a plug-in's"],
)
def test_telemetry_is_off_before_onnxruntime_loads(start):
    command = [sys.executable, "-c", STOP_AT_THE_IMPORT + start]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output(command, env=environment, cwd=ROOT, text=True).strip() == "1"


def test_only_the_package_that_turns_it_off_imports_onnxruntime():
    """So the window, the commands, Python, cluster workers and the app all pass through it."""
    sources = [*(ROOT / "nmfexplorer").rglob("*.py"), *(ROOT / ".packaging").glob("*.py")]
    importers = {
        file.parent.name
        for file in sources
        for line in file.read_text("utf-8").splitlines()
        if line.strip().startswith(("import onnxruntime", "from onnxruntime"))
    }
    assert importers == {"models"}
