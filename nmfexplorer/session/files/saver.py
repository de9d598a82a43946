"""Saving a project together with what others have saved in its file."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nmfexplorer.export.guard import check_folder
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.file import ProjectFile, SavedElsewhere, unused_names
from nmfexplorer.project.folders import recorded_folder
from nmfexplorer.project.model import Project
from nmfexplorer.project.recent import SUFFIX
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.loader import is_project
from nmfexplorer.session.session import Session

_TRIES_TO_SAVE = 5


def save_project(session: Session, path: Path, progress: Progress) -> None:
    """Write the project for a script, with any work that a window has saved there since."""
    session.collect()
    path, file = path.expanduser().resolve(), session.file
    if file and file.path == path and file.continues(session.project):
        save_through(session, lambda: file.save(session.project))
        file.close()
    else:
        session.file = _save_over(session.project, path, progress)
    session.has_unsaved_edits = False


def save_merge_bases(session: Session) -> None:
    """Write to the project's file what an export is about to do, or has done.

    A script's edits stay in memory until it saves them. While it has any, nothing is written,
    and the saved project later sees what was exported as another program's work.
    """
    file = session.file
    if file and not session.has_unsaved_edits and file.continues(session.project):
        save_through(session, lambda: file.save_edits(session.project))


def save_through(session: Session, save: Callable[[], None]) -> None:
    """Call `save` once the work that others have saved in the file has been taken in."""
    for _ in range(_TRIES_TO_SAVE):
        session.catch_up()
        with suppress(SavedElsewhere):
            save()
            return
    save()


def check_new_project(path: Path, out: Path) -> None:
    """Refuse a name for `--save` before the work, not after it."""
    if reachable(path) or not is_project(path):
        raise InputError(f"--save needs the name of a new .nmfx file, and {path} is not one.")
    if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(path)):
        raise InputError(f"--save and --out both name {path}. Give each a name of its own.")
    check_folder(path.parent)


def _save_over(project: Project, path: Path, progress: Progress) -> ProjectFile:
    """Write a project to a file that it does not continue, and return that file.

    Only a project of the same folder is replaced, and any work that only it held is kept in a copy.
    """
    if not is_project(path):
        raise InputError(f"A project needs the name of a {SUFFIX} file, and {path} is not one.")
    check_folder(path.parent)
    old = None
    if reachable(path):
        old, manifest = read_project(path)
        folder = recorded_folder(manifest, path)
        if not folder or folder.resolve() != project.folder:
            raise InputError(
                f"{path} is a project of other photos, and was kept. Choose a new name."
            )
        if not _holds_all(project, old):
            kept = shutil.copy2(path, next(unused_names(path)))
            progress.warn(f"{path} held other keywords or names, which were kept in {kept}")
    file = ProjectFile(path, old)
    file.save_as(project, path)
    file.close()
    return file


def _holds_all(new: Project, old: Project) -> bool:
    """Return whether every answer, rename and name of the `old` project is in the `new` one."""
    mine, theirs = new.edits.labelling, old.edits.labelling
    answers = ((new.tags_of(file).answer, each.answer) for file, each in theirs.tags.items())
    return (
        all(ours.updated(*other) == ours for ours, other in answers)
        and theirs.renames.items() <= mine.renames.items()
        and set(theirs.never_exported) <= set(mine.never_exported)
        and old.edits.names.items() <= new.edits.names.items()
    )
