"""Telling whether a file is still the one that was read."""

import hashlib
import os
import stat
from pathlib import Path


def content_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def file_stamp(location: str | Path) -> str:
    """Quick, and changes when the content may have. Empty for what is not a regular file."""
    try:
        status = os.stat(location)  # noqa: PTH116
    except OSError:
        return ""
    if not stat.S_ISREG(status.st_mode):
        return ""
    # The change time also moves with permissions, and when a tool restores the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
