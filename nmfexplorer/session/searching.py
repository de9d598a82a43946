"""The stages behind searching, the map and the review queue."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nmfexplorer.annotation import review
from nmfexplorer.annotation.prediction import Suggestions
from nmfexplorer.features.embeddings import Embedder, embedder
from nmfexplorer.features.graph import Graph, build_graph, centred
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.words import word_vectors
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Discovery
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search import similarity
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.matching import Match, Matcher, Matches, matching_bases
from nmfexplorer.search.meaning import PhotoSpace
from nmfexplorer.search.ordering import Order, in_order
from nmfexplorer.search.query import Query, parse
from nmfexplorer.session.naming import bases_showing
from nmfexplorer.session.portions import Portion, ProvisionalSuggestions, portion_of
from nmfexplorer.session.preparing import Need
from nmfexplorer.session.stages import Request, stage
from nmfexplorer.session.wording import with_typed_words
from nmfexplorer.session.workspace import Workspace

#: What a search by look uses when the chosen features know no words.
WORD_FEATURES = "siglip2"

_MOST_BASES = 6


@dataclass(frozen=True, eq=False)
class Describer:
    """Scores descriptions against one collection's photos."""

    embedder: Embedder
    space: PhotoSpace
    portion: Portion | None = None  # whose photos `space` holds, if not all

    def scores(self, text: str, progress: Progress) -> Array:
        scores = self.space.scores(word_vectors(self.embedder, [text], progress)[0])
        return self.portion.widened(scores) if self.portion else scores


class SearchableBases(NamedTuple):
    """Bases that a text may name or find."""

    discovery: Discovery
    names: tuple[str, ...]  # the user's own, or else empty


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
    describer: Describer | None = None  # without one, no text finds a photo by its look
    bases: SearchableBases | None = None
    finds_bases: bool = True  # as well as photos
    order: Order = Order.FOUND  # of the good matches
    portion: Portion | None = None  # in which to look for an example's likes, or for duplicates

    @property
    def photos_searched(self) -> int | None:
        """How many photos are compared by their look or have suggestions, if not all."""
        described = self.describer.portion if self.describer else None
        portions = self.portion, described, portion_of(self.suggestions)
        counts = [len(each.positions) for each in portions if each]
        if self.basis and self.basis[0].read is not None:
            counts.append(len(self.basis[0].read))
        return min(counts, default=None)


@dataclass(frozen=True, eq=False)
class SearchResult:
    asked: SearchQuery
    catalogue: Catalogue
    matches: Matches
    photos: list[int]  # the good matches, in order
    weaker: list[int] = field(default_factory=list)  # the ranking by look, from where those end
    bases: list[int] = field(default_factory=list)  # of `asked.bases`, that the text finds
    groups: dict[int, int] = field(default_factory=dict)  # of duplicates: photo → group, from 1

    def ranked(self, top: int) -> list[tuple[int, float, Match]]:
        """The first photos, weaker ones included, with their scores and kinds."""
        scores, kinds = self.matches.scores, self.matches.kinds
        return [(p, float(scores[p]), Match(kinds[p])) for p in (self.photos + self.weaker)[:top]]


def find(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    asked: SearchQuery,
    progress: Progress,
) -> SearchResult:
    learnt = asked.suggestions
    if learnt:
        terms = parse(asked.query.text, lambda text: learnt.labels.column(text) is not None)
        typed = tuple(term.text for term in terms if term.suggested)
        widened = _with_typed_words(workspace, features, labelling, learnt, typed, progress)
    listed = catalogue(workspace, labelling, learnt and widened, progress)
    look = partial(asked.describer.scores, progress=progress) if asked.describer else None
    matcher = Matcher(listed, _shares_by_name(asked.bases), look)
    matches = matcher.match(asked.query)
    order = _by_similarity(workspace, features, asked, progress)
    if order is None:
        order = matches.best_first()
    elif matches.looks is not None:  # weak matches stay in the order of the text
        by_text = matches.best_first()
        by_text = by_text[(matches.kinds[by_text] == Match.WEAK) & np.isin(by_text, order)]
        order = np.concatenate([order[matches.kinds[order] < Match.WEAK], by_text])
    if asked.among is not None:
        order = order[np.isin(order, list(asked.among))]
    photos = order[matches.kinds[order] < Match.WEAK].tolist()
    if asked.duplicates is None:
        weak = order[matches.kinds[order] == Match.WEAK]
        if asked.describer and (described := asked.describer.portion):
            weak = weak[np.isin(weak, described.positions)]
        bases = _found_bases(workspace, asked, matcher, matches, progress)
        photos = in_order(photos, workspace.collection.photos, asked.order)
        return SearchResult(asked, listed, matches, photos, weak.tolist(), bases)
    read, wanted = asked.portion or workspace, set(photos)
    groups = similarity.duplicate_groups(
        graph(read, features, progress), read.digests, asked.duplicates
    )
    if asked.portion:
        groups = [asked.portion.positions[group] for group in groups]
    kept = (group.tolist() for group in groups if not wanted.isdisjoint(group.tolist()))
    numbers = {photo: number for number, group in enumerate(kept, 1) for photo in group}
    return SearchResult(asked, listed, matches, list(numbers), groups=numbers)


def find_text(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    suggestions: Request[Suggestions],
    bases: SearchableBases | None,
    text: str,
    by_look: bool | None,
    progress: Progress,
) -> SearchResult:
    """A script's search. Whether it uses the model never depends on whether that is here.

    With `by_look` None it does if the features know words, or if nothing else could answer.
    """
    query = Query(text)
    learnt = suggestions(progress) if query.asks_for_suggestions else None
    matcher = Matcher(catalogue(workspace, labelling, learnt, progress), _shares_by_name(bases))
    if by_look is None:
        by_look = features.knows_words or bool(matcher.descriptions(text))
    words = word_features(features)
    looks = describer_after_reading(workspace, words, progress) if by_look else None
    asked = SearchQuery(query, learnt, describer=looks, bases=bases, finds_bases=False)
    return find(workspace, features, labelling, asked, progress)


def word_features(features: FeatureSettings) -> FeatureSettings:
    """The one of these feature types that can be compared with text, or else the usual one."""
    if (kind := features.word_type) is None:
        return FeatureSettings(WORD_FEATURES)
    return FeatureSettings(kind.name, **{each.name: features[each] for each in kind.parameters})


@stage(keep=1)
def describer(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Describer:
    model = embedder(features)
    assert model
    for network in model.extractor.kind.networks:  # or cached vectors would hide its absence
        for name in network.files:
            network.path(name)
    vectors = model.embed_photos(workspace.collection.photos, progress)
    words = word_vectors(model, everyday_words(), progress)
    return Describer(model, PhotoSpace.of(vectors, words))


def describer_after_reading(
    workspace: Workspace, features: FeatureSettings, progress: Progress
) -> Describer:
    """Read the photos first, in batches and together with any other job that is reading them."""
    workspace.read(features, Need.SUMMARIES, progress)
    return describer(workspace, word_features(features), progress)


@stage(keep=1)
def catalogue(
    workspace: Workspace, labelling: Labelling, suggestions: Suggestions | None, progress: Progress
) -> Catalogue:
    return Catalogue(workspace.photos(labelling, progress), labelling.answer, suggestions)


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


@stage(keep=1)
def _embeddings(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Array:
    return centred(workspace.summaries(features, progress))


def _shares_by_name(bases: SearchableBases | None) -> dict[str, Array]:
    shares: dict[str, Array] = {}
    if bases:
        for name, row in zip(map(fold, bases.names), bases.discovery.weights, strict=True):
            if name:
                shares[name] = shares.get(name, 0) + row
    return shares


def _found_bases(
    workspace: Workspace, asked: SearchQuery, matcher: Matcher, matches: Matches, progress: Progress
) -> list[int]:
    """Those that the text names; then those that look like it, or else lie mostly in its photos."""
    terms = [term for term in matcher.terms(asked.query.text) if term.text and not term.excluded]
    if not (asked.bases and asked.finds_bases and terms):
        return []
    found, names = asked.bases.discovery, [f" {fold(name)} " for name in asked.bases.names]
    named = [b for b, name in enumerate(names) if any(f" {fold(t.text)} " in name for t in terms)]
    texts = tuple(term.text for term in terms if matcher.by_look(term))
    fitting = bases_showing(workspace, found, texts, progress) if texts else None
    if fitting is None:
        fitting = matching_bases(found.weights, matches)
    return list(dict.fromkeys(named + fitting))[:_MOST_BASES]


def _by_similarity(
    workspace: Workspace, features: FeatureSettings, asked: SearchQuery, progress: Progress
) -> Array | None:
    if asked.basis:
        found, basis = asked.basis
        return found.photos_with(basis)
    if asked.example is None:
        return None
    if asked.portion:
        return _like_in_portion(asked.portion, features, asked.example, asked.box, progress)
    if asked.box:
        return similarity.by_region(workspace.index(features, progress), asked.example, asked.box)
    return similarity.by_example(_embeddings(workspace, features, progress), asked.example)


def _like_in_portion(
    portion: Portion,
    features: FeatureSettings,
    example: int,
    box: tuple[float, float, float, float] | None,
    progress: Progress,
) -> Array:
    """The example comes last, and is read out of its turn if need be."""
    index, photo = portion.index(features, progress), portion.whole.collection.photos[example]
    alone = index_photos([photo], index.vocabulary, progress.quiet())
    if box:
        counts = sparse.hstack([index.counts, alone.counts], "csc")
        both = replace(index, photos=(*index.photos, photo), counts=counts)
        order = similarity.by_region(both, len(index.photos), box)
    else:
        rows = np.vstack([portion.summaries(features, progress), summarise(alone, progress)])
        order = similarity.by_example(centred(rows), len(index.photos))
    return np.array([*dict.fromkeys(np.append(portion.positions, example)[order].tolist())], int)


def _with_typed_words(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    found: Suggestions,
    typed: tuple[str, ...],
    progress: Progress,
) -> Suggestions:
    if not isinstance(found, ProvisionalSuggestions):
        return with_typed_words(workspace, features, labelling, found, typed, progress)
    own = with_typed_words(found.portion, features, labelling, found.own, typed, progress)
    return found if own is found.own else ProvisionalSuggestions.of_portion(found.portion, own)
