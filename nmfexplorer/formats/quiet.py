"""Muting the warnings of the libraries that decode files, for one thread and one block.

`warnings.catch_warnings` is not thread-safe, and a lasting filter would change the behaviour of
the program that imports us.
"""

import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_muted_threads: list[int] = []  # once for each open block
_lock = threading.Lock()


class _InMutedThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        about_a_file = issubclass(category, (UserWarning, RuntimeWarning))
        return about_a_file and threading.get_ident() in _muted_threads


class _DecoderWarning(Warning, metaclass=_InMutedThread):
    """As a filter's category, matches only warnings that are raised in a muted thread."""


_FILTER = ("ignore", None, _DecoderWarning, re.compile(r"(PIL|pi_heif|tifffile|openpyxl)\."), 0)
_LOGGERS = ("tifffile", "imagecodecs")


def _is_from_other_thread(record: logging.LogRecord) -> bool:
    return threading.get_ident() not in _muted_threads


@contextmanager
def quiet_decoders() -> Iterator[None]:
    """Ignore what the decoders say in this thread about odd metadata, styles and sizes."""
    with _lock:
        _muted_threads.append(threading.get_ident())
        if _FILTER not in warnings.filters:
            warnings.filters.insert(0, _FILTER)  # type: ignore[attr-defined]
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_is_from_other_thread)
    try:
        yield
    finally:
        with _lock, suppress(ValueError):  # another thread may have reset the filters
            _muted_threads.remove(threading.get_ident())
            if not _muted_threads:
                for name in _LOGGERS:
                    logging.getLogger(name).removeFilter(_is_from_other_thread)
                warnings.filters.remove(_FILTER)  # type: ignore[attr-defined]
