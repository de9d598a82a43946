"""Logging and reporting unexpected errors, without ending the application."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from nmfexplorer.runtime.paths import data_folder

_LOG_BYTES = 1_000_000
_log = logging.getLogger("nmfexplorer")


def log_file() -> Path:
    return data_folder() / "nmfexplorer.log"


def catch_crashes(report: Callable[[BaseException], object]) -> None:
    """Send uncaught errors to `report`, which must be safe to call from any thread."""
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), "a", _LOG_BYTES, 1, "utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
        _log.addHandler(handler)

    def hook(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        _log.error("Unexpected error", exc_info=error)
        report(error)

    sys.excepthook = hook
    threading.excepthook = lambda each: hook(each.exc_type, each.exc_value or each.exc_type(), None)
