"""What a thread has just made of a photo, kept so that the photo's next step need not repeat it."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any


class _Recent(threading.local):
    def __init__(self) -> None:
        self.by_kind: defaultdict[Hashable, dict[Hashable, Any]] = defaultdict(dict)
        self.keeps_all = False


_recent = _Recent()


@contextmanager
def keeping_all() -> Iterator[None]:
    """Keep all that this thread remembers within the block, for a batch of photos."""
    _recent.keeps_all = True
    try:
        yield
    finally:
        _recent.keeps_all = False
        _recent.by_kind.clear()


def remember(kind: Hashable, key: Hashable, value: object) -> None:
    """Keep a value for this thread. Outside `keeping_all`, it replaces the last one of its kind."""
    if not _recent.keeps_all:
        _recent.by_kind[kind].clear()
    _recent.by_kind[kind][key] = value


def recall(kind: Hashable, key: Hashable) -> Any:
    """Return what this thread remembers under the key, or None."""
    return _recent.by_kind[kind].get(key)
