"""The stages from visual terms to bases and their segments."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nmfexplorer.discovery.scores import Overlaps, PixelScores, overlap_scores, pixel_scores
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_TOP
from nmfexplorer.features.index import TermIndex
from nmfexplorer.project.results import Discovery, Stage
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.discoverer import Discoverer

_FITS_KEPT = 12
_PROVISIONAL_PHOTOS = 2 * DEFAULT_RANK


def discoverer_of(index: TermIndex) -> "Discoverer":
    # Imported late: it loads Numba, which showing saved bases does not need.
    from nmfexplorer.discovery.discoverer import Discoverer

    return Discoverer(index)


def discoverer(workspace: Workspace, settings: Settings, progress: Progress) -> "Discoverer":
    index = workspace.index(settings, progress)
    return workspace.memo.get("discoverer", index.key, lambda: discoverer_of(index), progress)


def discover(workspace: Workspace, settings: Settings, progress: Progress) -> Discovery:
    """The settled result, which depends on the settings and not on how they were reached."""

    def compute() -> Discovery:
        saved = _saved(workspace, settings, progress)
        if saved is None:
            return _fit(workspace, settings, None, progress)
        return _with_added_photos(workspace, settings, saved, progress)

    return workspace.memo.get("discovery", inputs(settings), compute, progress, _FITS_KEPT)


def inputs(settings: Settings) -> tuple[object, ...]:
    """Equal for settings that give the same bases."""
    return settings.for_features(), settings.for_discovery(), settings.rank is None


def quick_discovery(
    workspace: Workspace, settings: Settings, start: Discovery, progress: Progress
) -> Discovery:
    """A first answer for a slider, from an earlier fit with the same features."""
    if workspace.memo.has("discovery", inputs(settings)):
        return discover(workspace, settings, progress)
    return _fit(workspace, settings, start, progress)


def provisional_discovery(
    workspace: Workspace, settings: Settings, progress: Progress
) -> Discovery | None:
    """Bases from a few of the photos, to show early if the settled ones are far off."""
    collection = workspace.collection
    count = max(_PROVISIONAL_PHOTOS, settings.rank or 0)
    if len(collection.photos) < 2 * count or collection.matrix is not None:
        return None
    if cache.contains(_prepared_key(workspace, settings)):
        return None
    chosen = np.linspace(0, len(collection.photos) - 1, count).astype(int)
    part = Workspace(replace(collection, photos=tuple(collection.photos[i] for i in chosen)))
    found = _fit(part, settings, None, progress)
    return replace(found.over(workspace.digests), stage="provisional")


def _saved(workspace: Workspace, settings: Settings, progress: Progress) -> Discovery | None:
    """The project's own bases, if these are the settings that they were fitted with."""
    saved = workspace.saved_discovery
    if saved is None or saved.features != settings.for_features() or not workspace.digests:
        return None
    # Photos may have been removed since, but a default rank had two for each basis.
    photos_fitted = max(len(saved.digests) - len(saved.projected), 2 * saved.bases.rank)
    largest_rank = min(len(saved.bases.W), photos_fitted)
    if saved.bases.settings != settings.for_discovery(largest_rank):
        return None
    if workspace.collection.matrix is not None:
        return saved if saved.space == workspace.index(settings, progress).key else None
    return saved if saved.vocabulary.size else None


def overlaps(workspace: Workspace, found: Discovery, progress: Progress) -> Overlaps:
    photos = workspace.collection.photos
    return workspace.memo.get(
        "overlaps", found, lambda: overlap_scores(photos, found.ranking, progress), progress
    )


def scores(workspace: Workspace, found: Discovery, progress: Progress) -> dict[str, float]:
    """For the history of runs: the relative error, and the mean ρ where there are outlines."""
    measured = {"error": found.bases.errors[-1]} if found.bases.errors else {}
    if best := overlaps(workspace, found, progress.quiet()).best:
        measured["overlap"] = float(np.mean([each.score for each in best.values()]))
    return measured


def pixel_overlaps(
    workspace: Workspace, settings: Settings, found: Discovery, progress: Progress
) -> PixelScores:
    finder = discoverer(workspace, settings, progress)
    return pixel_scores(
        workspace.collection.photos,
        lambda photo: finder.basis_labels(found.bases, photo),
        found.bases.rank,
        progress,
    )


def _fit(
    workspace: Workspace, settings: Settings, start: Discovery | None, progress: Progress
) -> Discovery:
    index = workspace.index(settings, progress)
    finder = discoverer(workspace, settings, progress)
    space = index.vocabulary.key if index.has_positions else index.key
    warm = start.bases if start and start.space == space else None
    bases = finder.fit(settings.for_discovery(finder.max_rank), progress, warm)
    ranking = finder.rank(bases, DEFAULT_TOP, progress)
    if not warm:
        cache.store(_prepared_key(workspace, settings), {})
    stage: Stage = "quick" if warm else "settled"
    features = settings.for_features()
    return Discovery(features, index.vocabulary, space, workspace.digests, bases, ranking, stage)


def _with_added_photos(
    workspace: Workspace, settings: Settings, saved: Discovery, progress: Progress
) -> Discovery:
    carried = saved.over(workspace.digests)
    added = frozenset(workspace.digests).difference(saved.digests)
    if not added:
        return carried
    finder = discoverer(workspace, settings, progress)
    bases = finder.adopt(saved.bases, progress)
    ranking = finder.rank(bases, DEFAULT_TOP, progress)
    return replace(carried, bases=bases, ranking=ranking, projected=carried.projected | added)


def _prepared_key(workspace: Workspace, settings: Settings) -> str:
    """Marks that the cache has held this collection's features and cuts."""
    return cache.fingerprint("prepared", workspace.digests, settings.for_features().features)
