#!/usr/bin/env python3
"""Set NMF Explorer up in `.venv`, then run it.

python3 run.py               open the window
python3 run.py test [...]    run the tests; further arguments go to pytest
python3 run.py ARGS...       the same as `nmfexplorer ARGS...`
"""

from __future__ import annotations

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
NEWEST_PYTHON_ON_OLDER_SYSTEMS = (3, 13)  # on Intel or macOS 13, onnxruntime has no later wheels
OLDEST_MACOS = 13
OLDEST_GLIBC = (2, 28)
OLDEST_GLIBC_FOR_NEWEST_PYTHON = (2, 34)  # PySide6's wheels for older ones stop at Python 3.13


def refusal() -> str | None:
    """Why this Python will not do: some library has no wheel for it, and will not build."""
    newest, where = NEWEST_PYTHON, ""
    if sys.platform == "darwin":
        release = platform.mac_ver()[0]
        # A Python that was built for an old macOS sees every later one as 10.16.
        macos = 14 if release in ("", "10.16") else int(release.split(".")[0])
        if macos < OLDEST_MACOS:
            return f"NMF Explorer needs macOS {OLDEST_MACOS} or later, and this is {release}."
        if macos == OLDEST_MACOS or platform.machine() == "x86_64":
            newest, where = NEWEST_PYTHON_ON_OLDER_SYSTEMS, " on this Mac"
    library, release = platform.libc_ver()
    if sys.platform == "linux" and library == "glibc":
        glibc = tuple(int(part) for part in release.split(".")[:2])
        if glibc < OLDEST_GLIBC:
            return "NMF Explorer needs glibc {}.{} or later, and this is {}.".format(
                *OLDEST_GLIBC, release
            )
        if glibc < OLDEST_GLIBC_FOR_NEWEST_PYTHON:
            newest, where = NEWEST_PYTHON_ON_OLDER_SYSTEMS, f" with glibc {release}"
    if not OLDEST_PYTHON <= sys.version_info[:2] <= newest:
        this = "Python {}.{}".format(*sys.version_info)
    elif sys.maxsize < 2**32:
        this = "a 32-bit Python"
    elif sysconfig.get_config_var("Py_GIL_DISABLED"):
        this = "a free-threaded Python"
    elif sysconfig.get_platform() == "win-arm64":
        this, where = "Python for Arm", " for x64"
    elif platform.python_implementation() != "CPython":
        this = platform.python_implementation()
    else:
        return None
    oldest, best = ("{}.{}".format(*each) for each in (OLDEST_PYTHON, newest))
    command = f"py -{best}" if sys.platform == "win32" else f"python{best}"
    return (
        f"NMF Explorer needs the standard 64-bit Python {oldest} to {best}{where}, and this is "
        f"{this}. Install Python {best} from https://www.python.org/downloads/ and run:\n"
        f"  {command} run.py"
    )


def venv_is_usable() -> bool:
    """Whether it is whole, and not left behind by a Python that is refused."""
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        return False
    check = "import run, sys; sys.exit(bool(run.refusal()))"
    return subprocess.call([PYTHON, "-c", check], cwd=ROOT) == 0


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
    if not venv_is_usable():
        set_up(
            [sys.executable, "-m", "venv", "--clear", VENV],
            "Could not create .venv. On Debian or Ubuntu: sudo apt-get install python3-venv",
        )
    set_up(
        # On some systems a library's newest release has no wheel, and an earlier one has.
        [PYTHON, "-m", "pip", "install", "--prefer-binary", "--editable", f"{ROOT}{extra}"],
        "The install failed, for the reason above. Mend that and run this again.",
    )
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    reason = refusal()
    if reason:
        sys.exit(reason)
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
