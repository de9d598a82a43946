"""Saving a project so that no crash, full disk or second window loses anyone's work."""

import enum
import filecmp
import glob
import itertools
import re
import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from nmfexplorer.collection.housekeeping import refuse_writing
from nmfexplorer.project import backups
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.combining import combine
from nmfexplorer.project.model import Project
from nmfexplorer.project.recent import own_folder
from nmfexplorer.project.recovery import DAMAGED, damaged_revision, read_manifest
from nmfexplorer.project.relinking import relink
from nmfexplorer.project.schema import VERSION
from nmfexplorer.project.writing import write_project
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable, replacing
from nmfexplorer.runtime.paths import data_folder

_KEPT_ORIGINAL = re.compile(r".*\.(damaged|saved-elsewhere|version-\d+)( \(\d+\))?")
_NUMBER = re.compile(r" \(\d+\)$")
_WRITERS_KEPT = 100
_SECONDS_TO_WAIT = 30


class _State(enum.Enum):
    BEHIND = enum.auto()  # it is missing, or holds nothing that the project lacks
    AHEAD = enum.auto()  # others have saved their work in it
    UNRELATED = enum.auto()  # it has been replaced by a file that does not continue it


class SavedElsewhere(InputError):
    """Another window or command has saved work that the project lacks: see `caught_up`."""


class ProjectFile:
    """One project's file, which several windows and commands may have open. Any thread may save.

    Each takes in the others' work before it saves. If the file has been replaced by one that does
    not continue it, the work goes to a numbered copy beside it, and `path` says where. A file that
    is damaged or of an earlier version is copied before it is replaced.

    Parameters
    ----------
    path
        The file, which need not exist yet.
    stored
        The project as it was read from there, or None for a new one.
    """

    def __init__(self, path: Path, stored: Project | None) -> None:
        self.path = path.resolve()
        self._common = stored  # as it was last read or written
        self._last_save = list(stored.saves.items())[-1] if stored and stored.saves else None
        self._writer, self._saves = uuid.uuid4().hex, 0
        self._saving = threading.RLock()
        self._not_backed_up: Project | None = None

    def caught_up(self, project: Project) -> Project:
        """Return the project with any work that others have saved in the file since."""
        with self._saving:
            if self._state(project) is not _State.AHEAD:
                return project
            theirs, _ = read_project(self.path)
            combined = combine(self._common or Project(project.folder), project, theirs)
            self._common, self._last_save = theirs, list(theirs.saves.items())[-1]
            return combined

    def continues(self, project: Project) -> bool:
        """Return whether the file is the project's own, and has not been replaced by another."""
        return self._state(project) is not _State.UNRELATED

    def save(self, project: Project) -> None:
        """Write the project. Raises `SavedElsewhere` if it must first be `caught_up`."""
        with self._saving, _locked(self.path):
            state = self._state(project)
            if state is _State.UNRELATED or backups.is_backup(self.path):
                self._write(project, next(unused_names(self.path)))
            elif state is _State.AHEAD:
                raise SavedElsewhere(f"{self.path} is being changed by another window.")
            else:
                self._write(project, self.path)

    def save_edits(self, project: Project) -> None:
        """Save the project's edits, but leave the file's folder, options and fits as they are."""
        with self._saving:
            assert self._common
            saved = relink(self._common, project.pictures).with_edits_of(project)
            if saved.outdated:  # the first reading has settled which tables it uses
                reading = replace(saved.reading, sources=project.reading.sources)
                saved = replace(saved, reading=reading, outdated=False)
            self.save(replace(saved, saves=project.saves))

    def save_as(self, project: Project, path: Path) -> None:
        """Replace whatever is at `path`, and save there from now on.

        A file that we had named ourselves is set aside, or opening the folder might find it again.
        """
        with self._saving, _locked(path.resolve()):
            old, is_current = self.path, self._state(project) is _State.BEHIND
            self._write(project, path.resolve())
            if is_current and old.parent == own_folder() and old != self.path:
                with suppress(OSError):
                    old.rename(next(unused_names(old.with_stem(f"{old.stem}.saved-elsewhere"))))

    def close(self) -> None:
        """Back up the last save."""
        with self._saving:
            self._back_up()

    def _state(self, project: Project) -> _State:
        """Return how the file stands to this version of the project."""
        if not reachable(self.path):
            return _State.BEHIND
        try:
            if self._is_as_damaged(project):
                return _State.BEHIND
            manifest = read_manifest(self.path)
        except (InputError, OSError):
            return _State.UNRELATED
        if manifest.last_save[0] == self._writer or _includes(project.saves, manifest.last_save):
            return _State.BEHIND
        if self._last_save is None:  # two windows have started a project for one folder
            continues = manifest.folder == project.folder and manifest.version == VERSION
        else:
            continues = _includes(manifest.all_saves, self._last_save)
        return _State.AHEAD if continues else _State.UNRELATED

    def _write(self, project: Project, path: Path) -> None:
        refuse_writing(path.parent)
        if path == self.path and self._is_as_damaged(project):
            _keep_original(path, "damaged")
        elif (version := _version_of(path)) < VERSION:
            _keep_original(path, f"version-{version}")
        saves = dict(list(project.saves.items())[-_WRITERS_KEPT:])
        saves.pop(self._writer, None)
        with replacing(path) as stream:
            revision = f"{self._writer}.{self._saves + 1}"
            write_project(stream, replace(project, saves=saves), path, revision)
        is_first = self._last_save is None or path != self.path
        self._saves += 1
        self.path, self._last_save = path, (self._writer, self._saves)
        self._common = self._not_backed_up = project
        if is_first or backups.is_due(path, datetime.now()):
            self._back_up()

    def _back_up(self) -> None:
        project, self._not_backed_up = self._not_backed_up, None
        if project and (project.edits.labelling or project.edits.marked):
            backup = backups.next_backup(self.path, datetime.now())
            with suppress(InputError):  # the project itself is saved
                with replacing(backup, durable=False) as stream:
                    write_project(stream, project, backup, uuid.uuid4().hex, backup=True)
                backups.prune(self.path)

    def _is_as_damaged(self, project: Project) -> bool:
        """Return whether the file is still the damaged one that the project was read from."""
        was_damaged = self._last_save and self._last_save[0].startswith(DAMAGED)
        return bool(was_damaged and reachable(self.path)) and (
            damaged_revision(self.path) in project.saves
        )


def unused_names(path: Path) -> Iterator[Path]:
    """Yield `path` and the names of its numbered copies, leaving out those that exist."""
    copies = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
    return itertools.filterfalse(reachable, itertools.chain([path], copies))


def save_new(project: Project, path: Path) -> Path:
    """Save once, never over another file. Returns where it went."""
    file = ProjectFile(next(unused_names(path)), None)
    file.save(project)
    return file.path


def numbered_copies(path: Path) -> list[Path]:
    """Return the other files beside a project that have its name, with or without a number."""
    stem = _NUMBER.sub("", path.stem)
    alike = path.parent.glob(f"{glob.escape(stem)}*{path.suffix}")
    return sorted(each for each in alike if each != path and _NUMBER.sub("", each.stem) == stem)


def is_kept_original(path: Path) -> bool:
    """Return whether a file is the copy that was kept of a damaged, migrated or moved project."""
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


def _includes(saves: Mapping[str, int], save: tuple[str, int]) -> bool:
    writer, number = save
    return saves.get(writer, -1) >= number


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system drops if the process dies, kept out of the user's folders."""
    lock = FileLock(data_folder() / "locks" / fingerprint(str(path)), timeout=_SECONDS_TO_WAIT)
    with ExitStack() as held:
        # With nowhere to keep locks, or one that is stuck, the revision still guards the file.
        with suppress(OSError):
            held.enter_context(lock)
        yield
