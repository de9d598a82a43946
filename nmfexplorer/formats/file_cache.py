"""Caching a result for each file, for as long as the file is unchanged."""

import json
from collections.abc import Callable, Iterator, Sequence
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
    return [result for _, result in examine_files(examine, files, key, progress, label)]


def examine_files(
    examine: Callable[[Path], Any],
    files: Sequence[File],
    key: str,
    progress: Progress,
    label: str,
) -> Iterator[tuple[str, Any]]:
    """Do as `map_files_cached` does, and yield each file's stamp from before with its result.

    The results are parsed one by one, since an archive's would take hundreds of megabytes.
    """
    known = _load(key, progress)
    stamps = [_stamp(file, progress) for file in files]
    names = [stamp and f"{stamp} {file.path}" for stamp, file in zip(stamps, files, strict=True)]
    lines, failures = {name: known[name] for name in names if name in known}, {}
    new = [(n, file) for n, file in zip(names, files, strict=True) if n and n not in known]
    del known
    if new:
        try:
            work = parallel_map(lambda item: (item[0], examine(item[1].file)), new, progress, label)
            for name, result in work:
                if isinstance(result, str):
                    failures[name] = result
                else:
                    lines[name] = json.dumps([name, result])
        finally:
            content = "\n".join(lines.values()).encode()
            cache.store(key, {"lines": np.frombuffer(content, np.uint8)})
    for stamp, name in zip(stamps, names, strict=True):
        progress.check()
        yield stamp, json.loads(lines[name])[1] if name in lines else failures.get(name)


def _stamp(file: File, progress: Progress) -> str:
    progress.check()
    return file_stamp(file.location)


# A line for each file: one large document would hold the GIL while it is parsed.
def _load(key: str, progress: Progress) -> dict[str, str]:
    """Return the lines by their first item, which names a file in one state."""
    entry, decoder, known = cache.load(key), json.JSONDecoder(), {}
    for line in str(entry["lines"].data, "ascii").splitlines() if entry else ():
        progress.check()
        known[decoder.raw_decode(line, len("["))[0]] = line
    return known
