"""Caching a result for each file, for as long as the file is unchanged."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nmfexplorer.formats.files import File
from nmfexplorer.formats.images.identity import file_stamp
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress


def map_files_cached(
    examine: Callable[[Path], Any],
    files: Sequence[File],
    key: str,
    progress: Progress,
    label: str,
) -> list[Any]:
    """Apply `examine` (file → JSON data) in parallel. None for what is not a regular file.

    All results share the one cache entry `key`, since an entry for each would be slow to reopen.
    They are stored even after Cancel. A string is the reason for a failure, which may pass, and
    is not stored.
    """
    known = _load(key, progress)
    stamps = [_stamp(file, progress) for file in files]
    results = {stamp: known[stamp] for stamp in stamps if stamp in known}
    new = [(s, file) for s, file in zip(stamps, files, strict=True) if s and s not in known]
    if new:
        try:
            work = parallel_map(lambda item: (item[0], examine(item[1].file)), new, progress, label)
            results.update(work)
        finally:
            _store(key, results)
    return [results.get(stamp) for stamp in stamps]


def _stamp(file: File, progress: Progress) -> str:
    progress.check()
    stamp = file_stamp(file.location)
    return stamp and f"{stamp} {file.path}"


# A line for each file: one large document would hold the GIL while it is parsed.
def _load(key: str, progress: Progress) -> dict[str, Any]:
    entry = cache.load(key)
    known = {}
    for line in entry["lines"].tobytes().decode().splitlines() if entry else ():
        progress.check()
        stamp, result = json.loads(line)
        known[stamp] = result
    return known


def _store(key: str, results: dict[str, Any]) -> None:
    lines = "\n".join(json.dumps(item) for item in results.items() if not isinstance(item[1], str))
    cache.store(key, {"lines": np.frombuffer(lines.encode(), np.uint8)})
