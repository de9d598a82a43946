"""Lets fits of one matrix at many ranks share the stages that they all grow through.

A stage does not depend on the final rank, so sharing changes the time taken and never a bit.
"""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from nmfexplorer.runtime.arrays import Array

_BYTES_KEPT = 100_000_000


@dataclass(frozen=True, eq=False)
class Stage:
    bases: Array
    H: Array
    random_state: Mapping[str, Any]


class _SharedStages:
    """A thread-safe LRU cache of stages, which stores nothing outside a `sharing` block."""

    def __init__(self) -> None:
        self._stages: OrderedDict[Hashable, Stage] = OrderedDict()
        self._users = 0
        self._lock = threading.Lock()

    @property
    def active(self) -> bool:
        return self._users > 0

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Share stages among all fits in this process, until the last such block ends."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._stages.clear()

    def get(self, key: Hashable) -> Stage | None:
        with self._lock:
            if key in self._stages:
                self._stages.move_to_end(key)
            return self._stages.get(key)

    def keep(self, key: Hashable, stage: Stage) -> None:
        with self._lock:
            if self._users:
                self._stages[key] = stage
            while sum(s.bases.nbytes + s.H.nbytes for s in self._stages.values()) > _BYTES_KEPT:
                self._stages.popitem(last=False)


shared_stages = _SharedStages()
