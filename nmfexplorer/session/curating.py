"""The stages behind searching, the map and the review queue."""

from dataclasses import dataclass

from nmfexplorer.annotation import review
from nmfexplorer.annotation.suggestions import Suggestions
from nmfexplorer.features.graph import Graph, build_graph, centred
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search import similarity as likeness
from nmfexplorer.search.catalogue import Catalogue, Query
from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True)
class Wish:
    """Which photos to show. A basis or an example also puts them in order."""

    query: Query
    suggestions: Suggestions | None = None
    basis: tuple[Discovery, int] | None = None
    example: int | None = None
    box: tuple[float, float, float, float] | None = None  # in the example
    duplicates: float | None = None  # only photos with another at least this alike
    among: frozenset[int] | None = None


@dataclass(frozen=True, eq=False)
class Found:
    wish: Wish
    catalogue: Catalogue
    photos: list[int]
    groups: dict[int, int]  # of duplicates: photo → its group, from 1


def find(
    workspace: Workspace, settings: Settings, labelling: Labelling, wish: Wish, progress: Progress
) -> Found:
    listed = catalogue(workspace, labelling, wish.suggestions, progress)
    order = _by_looks(workspace, settings, wish, progress)
    order = listed.order(wish.query) if order is None else order
    photos = order[listed.matching(wish.query)[order]].tolist()
    if wish.among is not None:
        photos = [photo for photo in photos if photo in wish.among]
    if wish.duplicates is None:
        return Found(wish, listed, photos, {})
    near, wanted = graph(workspace, settings, progress), set(photos)
    groups = (
        g.tolist() for g in likeness.duplicate_groups(near, workspace.digests, wish.duplicates)
    )
    kept = (group for group in groups if not wanted.isdisjoint(group))
    numbers = {photo: number for number, group in enumerate(kept, 1) for photo in group}
    return Found(wish, listed, list(numbers), numbers)


def catalogue(
    workspace: Workspace, labelling: Labelling, suggestions: Suggestions | None, progress: Progress
) -> Catalogue:
    def compute() -> Catalogue:
        return Catalogue(workspace.photos(labelling, progress), labelling.tags, suggestions)

    return workspace.memo.get("catalogue", (labelling, suggestions), compute, progress, keep=1)


def graph(workspace: Workspace, settings: Settings, progress: Progress) -> Graph:
    def compute() -> Graph:
        return build_graph(_looks(workspace, settings, progress), review.NEIGHBOURS, progress)

    return workspace.memo.get("graph", settings.for_features(), compute, progress, keep=1)


def map_cells(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    from nmfexplorer.search.layout import lay_out  # brings in Numba

    return workspace.memo.get("map", found, lambda: lay_out(found.bases.H, progress), progress)


def photo_queue(
    workspace: Workspace,
    settings: Settings,
    suggestions: Suggestions,
    informative: bool,
    progress: Progress,
) -> list[int]:
    if not informative:
        return review.confident_photos(suggestions).tolist()
    return review.informative_photos(suggestions, graph(workspace, settings, progress)).tolist()


def _looks(workspace: Workspace, settings: Settings, progress: Progress) -> Array:
    def compute() -> Array:
        return centred(workspace.summaries(settings, progress))

    return workspace.memo.get("looks", settings.for_features(), compute, progress, keep=1)


def _by_looks(
    workspace: Workspace, settings: Settings, wish: Wish, progress: Progress
) -> Array | None:
    if wish.basis:
        found, basis = wish.basis
        return likeness.by_basis(found.bases.H, basis)
    if wish.example is None:
        return None
    if wish.box:
        return likeness.by_region(workspace.index(settings, progress), wish.example, wish.box)
    return likeness.by_example(_looks(workspace, settings, progress), wish.example)
