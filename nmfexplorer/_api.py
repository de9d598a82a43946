"""The public functions. Settings are the command line's options, with `_` in place of `-`."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numpy as np
from PIL import Image

from nmfexplorer.collection.reader import report_problems
from nmfexplorer.discovery.montage import montage
from nmfexplorer.evaluation import evaluation
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating, discovering
from nmfexplorer.session.opening import open_workspace, project_at, with_reading
from nmfexplorer.session.workspace import Workspace

PathLike = str | os.PathLike[str]


class Photos:
    """An open collection. It remembers its features, so later calls on it are quick."""

    def __init__(self, project: Project) -> None:
        self._workspace, self._project = open_workspace(project, _progress())
        report_problems(self._workspace.collection, _progress())
        photos = self._workspace.photos(self._project.edits.labelling, _progress())
        #: Relative to the folder, in the order of the columns of H.
        self.paths = [photo.path for photo in photos]
        self.keywords = {photo.path: list(photo.keywords) for photo in photos}
        #: Each file that could not be read, with the reason.
        self.skipped = {each.path: each.reason for each in self._workspace.collection.skipped}

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        return f"<{len(self)} photos in {self._project.folder}>"

    def _settings(self, chosen: dict[str, Any]) -> Settings:
        checked = {name: _checked(name, value) for name, value in chosen.items()}
        return self._project.settings.overridden(checked)


class Bases:
    """V ≈ W H. Basis number b, counted from 1, is column b − 1 of W and row b − 1 of H."""

    def __init__(self, workspace: Workspace, found: Discovery) -> None:
        self._workspace, self._found = workspace, found
        self.W: Array = found.bases.W.copy()
        self.H: Array = found.bases.H.copy()

    def __len__(self) -> int:
        return self._found.bases.rank

    def __repr__(self) -> str:
        return f"<{len(self)} bases of {self.H.shape[1]} photos>"

    def montage(self, basis: int) -> Image.Image:
        """The best segments of one basis, which a notebook shows as a picture."""
        if not 1 <= basis <= len(self):
            raise InputError(f"The bases are numbered from 1 to {len(self)}, so {basis} is none.")
        photos = self._workspace.collection.photos
        return Image.fromarray(montage(photos, self._found.ranking[basis - 1]))

    def overlap(self) -> dict[str, dict[str, Any]]:
        """For each class of true outlines, the ρ of its best basis, chosen by the ground truth."""
        best = discovering.overlaps(self._workspace, self._found, _progress()).best
        return {name: each.row() for name, each in best.items()}


def open_collection(
    path: PathLike,
    *,
    labels: PathLike | None = None,
    aliases: PathLike | None = None,
    folder_keywords: bool = False,
) -> Photos:
    """Read a folder of photos, or a .nmfx project, whose settings then serve as the defaults."""
    project = project_at(Path(path).expanduser())
    saved = project.reading
    reading = replace(
        saved,
        labels=Path(labels).expanduser() if labels else saved.labels,
        aliases=Path(aliases).expanduser() if aliases else saved.aliases,
        sources=None if labels else saved.sources,
        folder_keywords=folder_keywords or saved.folder_keywords,
    )
    return Photos(project if reading == saved else with_reading(project, reading))


def discover(photos: Photos | PathLike, **settings: Any) -> Bases:
    """Find the bases, as `nmfexplorer discover` does."""
    photos = _opened(photos)
    if "method" in settings:
        settings["discovery"] = settings.pop("method")
    found = discovering.discover(photos._workspace, photos._settings(settings), _progress())
    return Bases(photos._workspace, found)


def annotate(photos: Photos | PathLike, **settings: Any) -> dict[str, list[tuple[str, float]]]:
    """For each photo without keywords: (keyword, confidence) pairs, best first."""
    photos = _opened(photos)
    chosen, labelling = photos._settings(settings), photos._project.edits.labelling
    wanted = [place for place, path in enumerate(photos.paths) if not photos.keywords[path]]
    tagged = annotating.predict(photos._workspace, chosen, labelling, wanted, _progress())
    return {photos.paths[place]: list(words) for place, words in zip(wanted, tagged, strict=True)}


def evaluate(
    photos: Photos | PathLike, *, neighbours: int | Sequence[int] | None = None, **settings: Any
) -> list[dict[str, Any]]:
    """The rows of `nmfexplorer evaluate --json`: one for each number of neighbours."""
    photos = _opened(photos)
    listed = np.ravel(() if neighbours is None else neighbours)
    counts = [_checked("neighbours", count) for count in listed]
    chosen = photos._settings(settings | {"neighbours": counts[0]} if counts else settings)
    study = annotating.study(
        photos._workspace, chosen, photos._project.edits.labelling, _progress()
    )
    decisions = annotating.decisions_to_score(chosen, counts)
    results = evaluation.evaluate(study, chosen.for_annotation(), decisions, _progress())
    return [result.row() for result in results]


def _opened(photos: Photos | PathLike) -> Photos:
    return photos if isinstance(photos, Photos) else open_collection(photos)


def _checked(name: str, value: Any) -> Any:
    """The value as `Settings` holds it. Its range is checked there, but not its type."""
    hints = get_type_hints(Settings)
    if name not in hints:
        raise InputError(f"There is no setting {name!r}. Choose from {', '.join(hints)}.")
    value = value.item() if isinstance(value, np.generic) else value
    # Whatever is not a class is a literal name.
    kinds = {
        each if isinstance(each, type) else str for each in get_args(hints[name]) or [hints[name]]
    }
    if type(value) is int and float in kinds:
        return float(value)
    if type(value) not in kinds:
        expected = " or ".join(sorted(kind.__name__ for kind in kinds))
        raise InputError(f"The setting {name} takes {expected}, not {value!r}.")
    return value


def _progress() -> Progress:
    return Progress(on_warning=lambda message: warnings.warn(message, stacklevel=2))
