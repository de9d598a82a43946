"""Collecting cycles on the GUI thread alone: a widget freed on a worker thread crashes Qt."""

import ctypes
import gc
import sys
import threading

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS_BETWEEN = 250
_TURNS_BETWEEN_FULL = 40
_MILLISECONDS_FOR_JOBS_TO_END = 1500
_M_ARENA_MAX = -8


class GarbageCollector(QObject):
    """Turns automatic collection off, and collects on a timer instead."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._turn = 0
        self._modules = 0
        gc.disable()
        _share_one_heap()
        timer = QTimer(self, interval=_MILLISECONDS_BETWEEN)
        timer.timeout.connect(self._collect)
        timer.start()
        self._full = QTimer(self, singleShot=True, interval=_MILLISECONDS_FOR_JOBS_TO_END)
        self._full.timeout.connect(self._collect_all)

    def collect_all_soon(self) -> None:
        """Collect frozen objects too, which may include parts of a closed collection."""
        self._full.start()

    def _collect_all(self) -> None:
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        _release_free_memory()

    def _collect(self) -> None:
        self._turn += 1
        if len(sys.modules) != self._modules:
            # Imports leave hundreds of thousands of objects that live for ever. Walking
            # them would stall the window, so they are frozen.
            self._modules = len(sys.modules)
            gc.freeze()
        if self._turn % _TURNS_BETWEEN_FULL:
            gc.collect(0)
        else:
            gc.collect()
            _release_free_memory()


def _share_one_heap() -> None:
    """Make all threads share one heap, since glibc's `malloc_trim` cannot shrink the others."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)


def _release_free_memory() -> None:
    """glibc keeps whatever each thread has freed, which grows to hundreds of megabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=trim, args=[0], name="nmfexplorer-trim", daemon=True).start()
