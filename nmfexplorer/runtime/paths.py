"""Where the app keeps things, and where its bundled files are."""

import os
from pathlib import Path

import platformdirs

_APP = "nmfexplorer"
_PACKAGE = Path(__file__).resolve().parents[1]


def cache_folder() -> Path:
    """Disposable: anything here can be computed again."""
    return Path(os.environ.get("NMFEXPLORER_CACHE") or platformdirs.user_cache_dir(_APP, False))


def data_folder() -> Path:
    """Kept: projects before Save As, downloads, preferences and the log."""
    return Path(os.environ.get("NMFEXPLORER_HOME") or platformdirs.user_data_dir(_APP, False))


def bundled(name: str) -> Path:
    """Return the folder `resources` or `datasets`.

    It is inside the package in a wheel, and beside it in a checkout.
    """
    installed = _PACKAGE / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
