"""Writing files so that a crash or a full disk leaves the previous version whole."""

import os
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nmfexplorer.runtime.errors import InputError

_SECONDS_BEFORE_RETRIES = (0.05, 0.1, 0.25, 0.6)


def reachable(path: Path) -> bool:
    """Unlike `Path.exists`, False and no error in a forbidden folder or on a dropped share."""
    return os.path.exists(path)  # noqa: PTH110


def make_folder(path: Path) -> None:
    """For output, before the long work that will fill it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {path}: {error.strerror}. Choose another place."
        ) from error


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place."
    )


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block finishes.

    `durable` also waits for the disk, so that the new file survives a power cut.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = _mode_to_keep(path)
        with draft.open("xb") as stream:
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
    finally:
        with suppress(OSError):
            draft.unlink()


def _rename(draft: Path, path: Path, pauses: tuple[float, ...]) -> None:
    """Windows refuses while a virus scanner, a sync client or a reader has either file open."""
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
