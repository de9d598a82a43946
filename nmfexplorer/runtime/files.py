"""Writing files so that a crash or a full disk leaves the previous version whole."""

import math
import os
import platform
import re
import stat
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nmfexplorer.runtime.errors import InputError

if sys.platform != "win32":
    import fcntl

_SECONDS_BEFORE_RETRIES = (0.05, 0.1, 0.25, 0.6)
_SECONDS_UNTIL_ABANDONED = 3600
_THIS_MACHINE = f".{zlib.crc32(os.fsencode(platform.node())):08x}"
_DRAFT = re.compile(r"\.[0-9a-f]{32}(\.[0-9a-f]{8})?\.part")

_next_clearing: dict[tuple[Path, bool], float] = {}


def reachable(path: Path) -> bool:
    """Unlike `Path.exists`, False and no error in a forbidden folder or on a dropped share."""
    return os.path.exists(path)  # noqa: PTH110


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place."
    )


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block finishes.

    `durable` also waits for the disk, so that the new file survives a power cut.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = _mode_to_keep(path)
        _clear_drafts(path.parent, once=not durable)
        with _draft_in(path.parent) as (draft, stream):
            with stream:
                yield stream
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            if mode is not None:
                with suppress(OSError):  # some file systems have no modes
                    draft.chmod(mode)
            _rename(draft, path, _SECONDS_BEFORE_RETRIES if durable else ())
    except OSError as error:
        raise cannot_write(path, error) from error


@contextmanager
def _draft_in(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Yield a new empty file.

    `_clear_drafts` spares it until the block ends or the process dies.
    """
    draft = folder / f".{uuid.uuid4().hex}{_THIS_MACHINE}.part"
    try:
        with ExitStack() as held:
            while True:
                stream = held.enter_context(draft.open("xb"))
                if sys.platform != "win32":
                    held.callback(os.close, os.dup(stream.fileno()))  # keeps the lock after closing
                    with suppress(OSError):  # some file systems have no locks
                        fcntl.flock(stream, fcntl.LOCK_EX)
                if draft.exists():  # or it was cleared away just before it was locked
                    break
            yield draft, stream
    finally:
        with suppress(OSError):
            draft.unlink()


def _clear_drafts(folder: Path, once: bool) -> None:
    """Delete the drafts that killed processes left, spending at most 1% of the time on it."""
    start = time.monotonic()
    if start < _next_clearing.get((folder, once), 0):
        return
    with suppress(OSError):
        for draft in filter(None, map(_DRAFT.fullmatch, os.listdir(folder))):  # noqa: PTH208
            with suppress(OSError):
                _delete_if_abandoned(folder / draft[0], local=draft[1] == _THIS_MACHINE)
    pause = math.inf if once else 100 * (time.monotonic() - start)
    _next_clearing[folder, once] = start + pause


def _delete_if_abandoned(draft: Path, local: bool) -> None:
    """Another machine's lock may not show here, and release 1 took none, so those must be old."""
    status = draft.lstat()
    old = time.time() - status.st_mtime > _SECONDS_UNTIL_ABANDONED
    if sys.platform == "win32":
        if old:
            draft.unlink()  # refused while it is open
    elif stat.S_ISREG(status.st_mode) and (local or old):
        with draft.open("rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()


def _rename(draft: Path, path: Path, pauses: tuple[float, ...]) -> None:
    """Move a draft into place, trying again after each pause.

    Windows refuses while a virus scanner, a sync client or a reader has either file open.
    """
    for pause in pauses:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def _mode_to_keep(path: Path) -> int | None:
    """Renaming over a link, a pipe or a device would destroy it, so those are refused."""
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise InputError(f"Cannot write {path}: it is a folder, link or device. Name a plain file.")
    return stat.S_IMODE(mode)
