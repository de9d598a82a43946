"""Listing the files under a folder, each once."""

import os
from collections import deque
from pathlib import Path

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_PHOTOS
from nmfexplorer.runtime.progress import Progress

_SYSTEM_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information"}
# Until the listing is done, each photo may still turn out to have a mask or a RAW twin.
_MAX_IMAGE_FILES = 3 * MAX_PHOTOS


def list_files(folder: Path, prefix: str, progress: Progress) -> tuple[list[File], list[Problem]]:
    """Visible files sorted by path, and the folders that could not be entered.

    Links are followed last, so that a folder reachable in two ways keeps its real name.
    """
    progress.begin("Looking for files")
    files: list[File] = []
    problems: list[Problem] = []
    visited: set[str] = set()
    waiting = deque([(str(folder), prefix)])
    images = 0
    while waiting:
        location, path = waiting.popleft()
        real = os.path.realpath(location)
        if real in visited or (visited and folder.is_relative_to(real)):
            continue
        visited.add(real)
        try:
            entries = _visible_entries(location)
        except OSError as error:
            problems.append(Problem(path or ".", f"cannot open the folder: {error.strerror}"))
            continue
        for entry in entries:
            progress.check()
            if _is_folder(entry):
                queue = waiting.append if entry.is_symlink() else waiting.appendleft
                queue((entry.path, f"{path}{entry.name}/"))
            else:
                files.append(File(path + entry.name, entry.path))
                images += files[-1].suffix in PHOTO_SUFFIXES
        if images > _MAX_IMAGE_FILES:
            raise too_many_photos(folder)
    return sorted(files, key=lambda file: file.path), problems


def too_many_photos(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds more than the limit of {MAX_PHOTOS:,} images. Open one of its subfolders."
    )


def _visible_entries(location: str) -> list[os.DirEntry[str]]:
    with os.scandir(location) as entries:
        visible = [
            entry
            for entry in entries
            if not entry.name.startswith((".", "~$")) and entry.name.lower() not in _SYSTEM_FOLDERS
        ]
    return sorted(visible, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False
