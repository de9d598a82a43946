"""Saving a session's project: again and again for the window, or once for a script."""

import os
import shutil
from pathlib import Path

from nmfexplorer.export.guard import check_folder
from nmfexplorer.project.file import ProjectFile, unused_names
from nmfexplorer.project.model import Project
from nmfexplorer.project.recent import SUFFIX, remember
from nmfexplorer.project.recovery import read_manifest
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.opening import Stored, is_project, load_project


class Saver:
    """Keeps one project file up to date. Any thread may save."""

    def __init__(self, stored: Stored, project: Project) -> None:
        self.file = ProjectFile(stored.path, stored.revision)
        self._saved: Project | None = None
        self._work_as_opened = _work_in(project)

    def is_behind(self, project: Project) -> bool:
        # A second window that only looks must not leave copies behind.
        only_looking = self.file.held_elsewhere and _work_in(project) == self._work_as_opened
        return self._saved is not project and not only_looking

    def save(self, project: Project, path: Path | None = None) -> None:
        """With a `path`, save there from now on. Raises `InputError`."""
        if path:
            self.file.save_as(project, path)
        elif self.is_behind(project):
            self.file.save(project)
        else:
            return
        self._saved = project
        remember(self.file.path, project.folder)


def check_new_project(path: Path, out: Path) -> None:
    """Refuse a name for `--save` before the work, not after it."""
    if reachable(path) or not is_project(path):
        raise InputError(f"--save needs the name of a new .nmfx file, and {path} is not one.")
    if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(path)):
        raise InputError(f"--save and --out both name {path}. Give each a name of its own.")
    check_folder(path.parent)


def save_once(project: Project, path: Path, seen: str | None, progress: Progress) -> str:
    """Write a project. Only one of the same folder is replaced, and none of its work is lost.

    `seen` is the revision that this project continues. Returns the new revision.
    """
    if not is_project(path):
        raise InputError(f"A project needs the name of a {SUFFIX} file, and {path} is not one.")
    check_folder(path.parent)
    revision = read_manifest(path).revision if reachable(path) else None
    stored = None
    if revision != seen and revision is not None:  # reading a large project takes seconds
        stored = load_project(path)
        revision = stored.revision
        if stored.project.folder != project.folder:
            raise InputError(
                f"{path} is a project of other photos, and was kept. Choose a new name."
            )
    file = ProjectFile(path, revision)
    try:
        if file.held_elsewhere:
            raise InputError(f"{path} is open in a window. Close it there, or choose a new name.")
        if stored and not (revision == seen or _holds_all(project, stored.project)):
            kept = shutil.copy2(path, next(unused_names(path)))
            progress.warn(f"{path} held other keywords or names, which were kept in {kept}")
        file.save(project)
    finally:
        file.close()
    return read_manifest(file.path).revision


def _holds_all(new: Project, old: Project) -> bool:
    """Whether every answer, rename and name of the `old` project is in the `new` one."""
    mine, theirs = new.edits.labelling, old.edits.labelling
    return (
        all(
            mine.answers.of(digest).updated(*each) == mine.answers.of(digest)
            for digest, each in theirs.answers.items()
        )
        and theirs.renames.items() <= mine.renames.items()
        and old.edits.names.items() <= new.edits.names.items()
    )


def _work_in(project: Project) -> object:
    return project.edits, len(project.cells)
