#!/usr/bin/env python3
"""Set NMF Explorer up in `.venv`, then run it.

python3 run.py               open the window
python3 run.py test [...]    run the tests; further arguments go to pytest
python3 run.py ARGS...       the same as `nmfexplorer ARGS...`
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def set_up(command: list[str | Path], failure: str) -> None:
    # Standard output is kept for the command's own answer, which may be JSON.
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(failure)


def install(extra: str) -> None:
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extra}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing NMF Explorer into .venv; this happens once.", file=sys.stderr)
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        set_up(
            [sys.executable, "-m", "venv", "--clear", VENV],
            "Could not create .venv. On Debian or Ubuntu: sudo apt-get install python3-venv",
        )
    set_up(
        [PYTHON, "-m", "pip", "install", "--editable", f"{ROOT}{extra}"],
        "The install failed, for the reason above. Mend that and run this again.",
    )
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("NMF Explorer needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    testing = arguments[:1] == ["test"]
    install("[test]" if testing else "")
    if testing or not arguments or Path(arguments[0]).exists():
        set_up([PYTHON, "-m", "nmfexplorer.runtime.system_libraries"], "Qt cannot start yet.")
    if testing:
        spread = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
        return subprocess.call([PYTHON, "-m", "pytest", *spread, *arguments[1:]], cwd=ROOT)
    command = [str(PYTHON), "-m", "nmfexplorer", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that signals reach the app itself
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
