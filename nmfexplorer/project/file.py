"""Saving a project so that no crash, full disk or second window loses anyone's work."""

import filecmp
import itertools
import re
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from nmfexplorer.collection.housekeeping import refuse_writing
from nmfexplorer.project import backups
from nmfexplorer.project.model import Project
from nmfexplorer.project.recovery import DAMAGED, damaged_revision, read_manifest
from nmfexplorer.project.schema import VERSION
from nmfexplorer.project.writing import write_project
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable, replacing
from nmfexplorer.runtime.paths import data_folder

_KEPT_ORIGINAL = re.compile(r".*\.(damaged|version-\d+)( \(\d+\))?")


class ProjectFile:
    """The right to write one project. Any thread may save.

    If another window holds the file, or something else has rewritten it since it was read,
    the work goes to a numbered copy beside it, and `path` says where. A file that is damaged or
    of an earlier version is copied before it is replaced. Saves and closing make backups.
    """

    def __init__(self, path: Path, revision: str | None) -> None:
        """`revision` is that of the file as it was read; None for a new project."""
        self.path = path.resolve()
        self._revision = revision
        self._saving = threading.Lock()
        self._claim = _claim(self.path)
        self._not_backed_up: Project | None = None

    @property
    def held_elsewhere(self) -> bool:
        return self._claim is None

    def save(self, project: Project) -> None:
        with self._saving:
            if self._claim is None or backups.is_backup(self.path) or self._rewritten():
                self._move_to_a_copy()
            self._write(project, self.path)

    def save_as(self, project: Project, path: Path) -> None:
        """Replace whatever is at `path`, and save there from now on."""
        path = path.resolve()
        with self._saving:
            claim = self._claim if self._claim and path == self.path else _claim(path)
            if claim is None:
                raise InputError(f"{path} is open in another window. Choose another name.")
            try:
                self._write(project, path)
                claim, self._claim, self.path = self._claim, claim, path
            finally:
                if claim and claim is not self._claim:
                    claim.release()

    def close(self) -> None:
        with self._saving:
            self._back_up(self.path)
            if self._claim:
                self._claim.release()
            self._claim = None

    def _write(self, project: Project, path: Path) -> None:
        refuse_writing(path.parent)
        if path == self.path and self._was_damaged:
            _keep_original(path, "damaged")
        elif (version := _version_of(path)) < VERSION:
            _keep_original(path, f"version-{version}")
        revision = uuid.uuid4().hex
        with replacing(path) as stream:
            write_project(stream, project, path, revision)
        first = self._revision is None or path != self.path
        self._revision, self._not_backed_up = revision, project
        if first or backups.is_due(path, datetime.now()):
            self._back_up(path)

    def _back_up(self, path: Path) -> None:
        project, self._not_backed_up = self._not_backed_up, None
        if project and (project.edits.labelling or project.edits.marked):
            backup = backups.next_backup(path, datetime.now())
            with suppress(InputError):  # the project itself is saved
                with replacing(backup, durable=False) as stream:
                    write_project(stream, project, backup, uuid.uuid4().hex, backup=True)
                backups.prune(path)

    @property
    def _was_damaged(self) -> bool:
        return (self._revision or "").startswith(DAMAGED)

    def _rewritten(self) -> bool:
        if not reachable(self.path):
            return False
        try:
            if self._was_damaged:
                return damaged_revision(self.path) != self._revision
            return read_manifest(self.path).revision != self._revision
        except (InputError, OSError):
            return True

    def _move_to_a_copy(self) -> None:
        for path in unused_names(self.path):
            if path != self.path and (claim := _claim(path)):
                if self._claim:
                    self._claim.release()
                self.path, self._claim, self._revision = path, claim, None
                return


def unused_names(path: Path) -> Iterator[Path]:
    """Of `path` and its numbered copies, those that are not there yet."""
    copies = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
    return itertools.filterfalse(reachable, itertools.chain([path], copies))


def save_new(project: Project, path: Path) -> Path:
    """Save once, never over another file. Returns where it went."""
    file = ProjectFile(path, None)
    try:
        file.save(project)
    finally:
        file.close()
    return file.path


def is_kept_original(path: Path) -> bool:
    """Whether a file is the copy that was kept of a damaged or migrated project."""
    return bool(_KEPT_ORIGINAL.fullmatch(path.stem))


def _version_of(path: Path) -> int:
    with suppress(InputError):
        return read_manifest(path).version
    return VERSION


def _keep_original(path: Path, kind: str) -> None:
    if not reachable(path):
        return
    kept = path.with_stem(f"{path.stem}.{kind}")
    with suppress(OSError):
        if filecmp.cmp(path, kept, shallow=False):  # by a save that then failed
            return
    with replacing(next(unused_names(kept))) as stream, path.open("rb") as original:
        shutil.copyfileobj(original, stream)


def _claim(path: Path) -> FileLock | None:
    """A lock that the system drops if the process dies, kept out of the user's folders."""
    lock = FileLock(data_folder() / "locks" / fingerprint(str(path)), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError:
        pass  # nowhere to keep locks: the revision check still guards the file
    return lock
