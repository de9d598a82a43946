"""The stages behind searching, the map and the review queue."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation import review
from nmfexplorer.annotation.prediction import Suggestions
from nmfexplorer.annotation.review import Question
from nmfexplorer.features.graph import Graph, build_graph, centred
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Discovery
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search import similarity
from nmfexplorer.search.catalogue import Catalogue, Query
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True)
class SearchQuery:
    """Which photos to find. A basis or an example also puts them in order."""

    query: Query
    suggestions: Suggestions | None = None
    basis: tuple[Discovery, int] | None = None
    example: int | None = None
    box: tuple[float, float, float, float] | None = None  # in the example
    duplicates: float | None = None  # only photos with another at least this alike
    among: frozenset[int] | None = None


@dataclass(frozen=True, eq=False)
class SearchResult:
    asked: SearchQuery
    catalogue: Catalogue
    photos: list[int]
    groups: dict[int, int]  # of duplicates: photo → its group, from 1


def find(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    asked: SearchQuery,
    progress: Progress,
) -> SearchResult:
    listed = catalogue(workspace, labelling, asked.suggestions, progress)
    order = _by_similarity(workspace, features, asked, progress)
    if order is None:
        order = np.argsort(-listed.scores(asked.query), kind="stable")
    photos = order[listed.matching(asked.query)[order]].tolist()
    if asked.among is not None:
        photos = [photo for photo in photos if photo in asked.among]
    if asked.duplicates is None:
        return SearchResult(asked, listed, photos, {})
    near, wanted = graph(workspace, features, progress), set(photos)
    groups = similarity.duplicate_groups(near, workspace.digests, asked.duplicates)
    kept = (group.tolist() for group in groups if not wanted.isdisjoint(group.tolist()))
    numbers = {photo: number for number, group in enumerate(kept, 1) for photo in group}
    return SearchResult(asked, listed, list(numbers), numbers)


@stage(keep=1)
def catalogue(
    workspace: Workspace, labelling: Labelling, suggestions: Suggestions | None, progress: Progress
) -> Catalogue:
    return Catalogue(workspace.photos(labelling, progress), labelling.answers, suggestions)


@stage(keep=1)
def graph(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Graph:
    return build_graph(_embeddings(workspace, features, progress), review.NEIGHBOURS, progress)


@stage()
def map_cells(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    from nmfexplorer.search.layout import lay_out  # brings in Numba

    return lay_out(found.bases.H, progress)


def photo_queue(
    workspace: Workspace,
    features: FeatureSettings,
    suggestions: Suggestions,
    informative: bool,
    progress: Progress,
) -> list[int]:
    if not informative:
        return review.confident_photos(suggestions).tolist()
    return review.informative_photos(suggestions, graph(workspace, features, progress)).tolist()


def keyword_queue(
    suggestions: Suggestions, word: str | None, informative: bool, progress: Progress
) -> list[Question]:
    """Photos that may deserve `word`; with None, keywords that may be wrong."""
    if word is None:
        return review.doubtful_keywords(suggestions)
    return review.keyword_candidates(suggestions, word, informative)


@stage(keep=1)
def _embeddings(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Array:
    return centred(workspace.summaries(features, progress))


def _by_similarity(
    workspace: Workspace, features: FeatureSettings, asked: SearchQuery, progress: Progress
) -> Array | None:
    if asked.basis:
        found, basis = asked.basis
        return found.photos_with(basis)
    if asked.example is None:
        return None
    if asked.box:
        return similarity.by_region(workspace.index(features, progress), asked.example, asked.box)
    return similarity.by_example(_embeddings(workspace, features, progress), asked.example)
