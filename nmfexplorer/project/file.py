"""Saving a project so that no crash, full disk or second window loses anyone's work."""

import itertools
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from nmfexplorer.project.archive import read_manifest, write_project
from nmfexplorer.project.model import Project
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable, replacing
from nmfexplorer.runtime.paths import data_folder


class ProjectFile:
    """The right to write one project. Any thread may save.

    If another window holds the file, or something else has rewritten it since it was read,
    the work goes to a numbered copy beside it, and `path` says where.
    """

    def __init__(self, path: Path, revision: str | None) -> None:
        """`revision` is that of the file as it was read; None for a new project."""
        self.path = path.resolve()
        self._revision = revision
        self._saving = threading.Lock()
        self._claim = _claim(self.path)

    @property
    def held_elsewhere(self) -> bool:
        return self._claim is None

    def save(self, project: Project) -> None:
        with self._saving:
            if self._claim is None or self._rewritten():
                self._move_to_a_copy()
            self._revision = _write(project, self.path)

    def save_as(self, project: Project, path: Path) -> None:
        """Replace whatever is at `path`, and save there from now on."""
        path = path.resolve()
        with self._saving:
            claim = self._claim if self._claim and path == self.path else _claim(path)
            if claim is None:
                raise InputError(f"{path} is open in another window. Choose another name.")
            try:
                self._revision = _write(project, path)
                claim, self._claim, self.path = self._claim, claim, path
            finally:
                if claim and claim is not self._claim:
                    claim.release()

    def close(self) -> None:
        with self._saving:
            if self._claim:
                self._claim.release()
            self._claim = None

    def _rewritten(self) -> bool:
        try:
            return reachable(self.path) and read_manifest(self.path).revision != self._revision
        except InputError:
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


def _write(project: Project, path: Path) -> str:
    revision = uuid.uuid4().hex
    with replacing(path) as stream:
        write_project(stream, project, path, revision)
    return revision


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
