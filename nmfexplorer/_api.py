"""The public functions. Settings are the command line's options, with `_` in place of `-`."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from PIL import Image

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.discovery.montage import montage
from nmfexplorer.experiments import evaluation
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.workspace import annotating, discovering
from nmfexplorer.workspace.opening import open_workspace, project_at, with_reading
from nmfexplorer.workspace.results import Discovery
from nmfexplorer.workspace.settings import Settings
from nmfexplorer.workspace.workspace import Workspace

PathLike = str | os.PathLike[str]


class Photos:
    """An open collection. It remembers its features, so later calls on it are quick."""

    def __init__(self, path: Path, labels: Path | None, aliases: Path | None) -> None:
        project = project_at(path)
        if labels or aliases:
            saved = project.reading
            reading = ReadOptions(labels or saved.labels, aliases or saved.aliases)
            project = with_reading(project, reading)
        self._workspace, self._project = open_workspace(project, _progress())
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
        known = [field.name for field in fields(Settings)]
        if unknown := sorted(chosen.keys() - known):
            raise InputError(f"There is no setting {unknown[0]!r}. Choose from {', '.join(known)}.")
        return self._project.settings.overridden(chosen)


class Bases:
    """V ≈ W H. Basis number b, counted from 1, is column b − 1 of W and row b − 1 of H."""

    def __init__(self, workspace: Workspace, found: Discovery) -> None:
        self._workspace, self._found = workspace, found
        self.W: Array = found.bases.W.copy()
        self.H: Array = found.bases.H.copy()

    def __len__(self) -> int:
        return self._found.bases.rank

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
    path: PathLike, *, labels: PathLike | None = None, aliases: PathLike | None = None
) -> Photos:
    """Read a folder of photos, or a .nmfx project, whose settings then serve as the defaults."""
    return Photos(Path(path), Path(labels) if labels else None, Path(aliases) if aliases else None)


def discover(photos: Photos, **settings: Any) -> Bases:
    """Find the bases, as `nmfexplorer discover` does."""
    if "method" in settings:
        settings["discovery"] = settings.pop("method")
    found = discovering.discover(photos._workspace, photos._settings(settings), _progress())
    return Bases(photos._workspace, found)


def annotate(photos: Photos, **settings: Any) -> dict[str, list[tuple[str, float]]]:
    """For each photo without keywords: (keyword, confidence) pairs, best first."""
    chosen, labelling = photos._settings(settings), photos._project.edits.labelling
    wanted = [place for place, path in enumerate(photos.paths) if not photos.keywords[path]]
    tagged = annotating.predict(photos._workspace, chosen, labelling, wanted, _progress())
    return {photos.paths[place]: list(words) for place, words in zip(wanted, tagged, strict=True)}


def evaluate(
    photos: Photos, *, neighbours: int | Sequence[int] = (), **settings: Any
) -> list[dict[str, Any]]:
    """The rows of `nmfexplorer evaluate --json`: one for each number of neighbours."""
    counts = [neighbours] if isinstance(neighbours, int) else list(neighbours)
    chosen = photos._settings(settings | {"neighbours": counts[0]} if counts else settings)
    study = annotating.study(
        photos._workspace, chosen, photos._project.edits.labelling, _progress()
    )
    decisions = annotating.decisions_to_score(chosen, counts)
    results = evaluation.evaluate(study, chosen.for_annotation(), decisions, _progress())
    return [result.row() for result in results]


def _progress() -> Progress:
    return Progress(on_warning=lambda message: warnings.warn(message, stacklevel=2))
