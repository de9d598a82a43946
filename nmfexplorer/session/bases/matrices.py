"""V ≈ W H made ready to be seen: in an order that shows its blocks, averaged down to a screen's
dots, and taken apart for one photo or one segment.

A *place* is a row or column in the order shown. Terms, photos and bases keep their usual numbers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nmfexplorer.audits.model import Groups
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.score_parts import ScoreParts
from nmfexplorer.factorisation.errors import rebuilt_share, squared_errors
from nmfexplorer.factorisation.model import sparseness
from nmfexplorer.features.pictures import as_picture
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request, stage
from nmfexplorer.session.workspace import Workspace

#: The share of a column's weight that `MatrixSummary` counts entries up to.
BULK = 0.9
_TOP_QUANTILE = 0.98  # of a map's dots; the few above it would leave the rest pale
_TERMS_IN_A_HISTOGRAM = 64
_TERMS_OF_A_SCORE = 6
_PATCHES_OF_A_TERM = 4

#: Photo, x, y and size.
Patch = tuple[int, float, float, float]


class Axes(NamedTuple):
    """One array for each side of the matrices."""

    terms: Array
    photos: Array
    bases: Array


class MatrixSummary(NamedTuple):
    explained: float  # 1 − ‖V − W H‖² / ‖V‖²
    terms_in_a_basis: int  # the median number that hold `BULK` of its weight
    bases_in_a_photo: int  # likewise
    sparseness: float  # of W


@dataclass(frozen=True, eq=False)
class Matrices:
    tracker: BasisTracker
    V: Matrix
    squared_length: float  # ‖V‖²
    order: Axes  # what is at each place
    places: Axes  # where each term, photo and basis is
    strongest: Axes  # the basis that each belongs to most, or -1
    summary: MatrixSummary
    example: int  # a varied photo that a few bases make up well
    from_segments: bool  # whether W was learnt from segments, and H found for the photos afterwards
    groups: Groups | None = None  # by which the photos are sorted

    @property
    def found(self) -> Discovery:
        return self.tracker.discovery

    @property
    def W(self) -> Array:
        return self.found.bases.W

    @property
    def H(self) -> Array:
        return self.found.bases.H

    def column(self, photo: int) -> Array:
        return dense(self.V[:, photo : photo + 1])[:, 0]


@dataclass(frozen=True, eq=False)
class HeatMaps:
    """A part of the matrices, in which each dot is the mean of the entries that it covers."""

    matrices: Matrices
    spans: tuple[range, range, range]  # the places of the terms, photos and bases
    dots: dict[str, Array]  # by name: V, W, H, product and residual
    tops: dict[str, float]  # the value at which each one's colours end
    steps: dict[str, Array]  # bytes: 128 for zero, and 127 more or less at the top


@dataclass(frozen=True, eq=False)
class BuildUp:
    """A photo's column of V, and what each basis adds to it."""

    matrices: Matrices
    photo: int
    bases: Array  # those that it holds, the heaviest first
    explained: Array  # by none of them, by the first, by the first two, …
    terms: Array  # those with the largest values, in the order shown
    values: Array  # of V, for those terms
    parts: Array  # bases × those terms
    #: If the terms are pixels: the column as a picture, then rebuilt from no basis, from one, …
    pictures: tuple[Array, ...] = ()


@dataclass(frozen=True, eq=False)
class SegmentScore:
    matrices: Matrices
    basis: int
    segment: RankedSegment
    parts: ScoreParts
    top_terms: tuple[tuple[int, tuple[Patch, ...]], ...]  # those that add most to the first factor


@dataclass(frozen=True)
class MatrixRequests:
    """The requests that the Factorisation view makes."""

    results: Results

    def matrices(
        self, tracker: BasisTracker, by_basis: bool, groups: Groups | None = None
    ) -> Request[Matrices]:
        """Order the terms and photos `by_basis`, or else keep them in their stored order.

        With `groups`, the photos are sorted by those first.
        """
        return Request(_matrices, self.results.workspace, tracker, by_basis, groups)

    def patches(self, found: Discovery, term: int) -> Request[tuple[int, tuple[Patch, ...]]]:
        return Request(_patches, self.results.workspace, found, term).quiet()

    def basis_labels(self, found: Discovery, photo: int) -> Request[tuple[Discovery, int, Array]]:
        return Request(_basis_labels, self.results.workspace, found, photo).quiet()

    def segment_score(self, matrices: Matrices, basis: int, place: int) -> Request[SegmentScore]:
        """Take apart the score of the segment at a `place` in the basis's ranking."""
        return Request(_segment_score, self.results.workspace, matrices, basis, place)


def heat_maps(
    matrices: Matrices,
    spans: tuple[range, range, range],
    most_dots: tuple[int, int, int],
    progress: Progress,
) -> HeatMaps:
    """Average the matrices down to a screen's dots, without ever making V dense.

    Means are linear, so V = product + residual holds dot by dot.
    """
    terms, photos, bases = map(_averaging, matrices.order, spans, most_dots)
    W, H = terms @ matrices.W, (photos @ matrices.H.T).T
    V = dense(terms @ (matrices.V @ photos.T))
    with single_threaded_blas():
        product = W @ H
    dots = {"V": V, "W": (bases @ W.T).T, "H": bases @ H, "product": product}
    tops = {name: _top(dots[name]) for name in ("V", "W", "H")}
    dots["residual"] = V - product
    tops["product"] = tops["residual"] = tops["V"]
    steps = {
        name: np.ascontiguousarray(np.rint(128 + 127 * np.clip(each / tops[name], -1, 1)), np.uint8)
        for name, each in dots.items()
    }
    return HeatMaps(matrices, spans, dots, tops, steps)


def build_up(matrices: Matrices, photo: int, progress: Progress) -> BuildUp:
    column, weights = matrices.column(photo), matrices.H[:, photo]
    bases = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    parts = (matrices.W[:, bases] * weights[bases]).T
    sums = np.cumsum(np.vstack([np.zeros_like(column), parts]), axis=0)
    explained = rebuilt_share(np.square(column - sums).sum(axis=1), np.square(column).sum())
    largest = np.argsort(-np.maximum(column, sums[-1]), kind="stable")[:_TERMS_IN_A_HISTOGRAM]
    terms = largest[np.argsort(matrices.places.terms[largest])]
    shape = matrices.found.bases.picture_shape
    pictures = [as_picture(each, shape, white=1) for each in (column, *sums)] if shape else []
    values = column[terms], parts[:, terms]
    return BuildUp(matrices, photo, bases, explained, terms, *values, tuple(pictures))


@stage()
def _matrices(
    workspace: Workspace,
    tracker: BasisTracker,
    by_basis: bool,
    groups: Groups | None,
    progress: Progress,
) -> Matrices:
    found = tracker.discovery
    W, H = found.bases.W, found.bases.H
    V = discoverer_for(workspace, found, progress).matrix(found.bases, progress)
    V = V.tocsc() if sparse.issparse(V) else V
    errors, lengths = squared_errors(V, W, H)
    summary = MatrixSummary(
        float(rebuilt_share(errors.sum(), lengths.sum())),
        _bulk(W),
        _bulk(H),
        float(sparseness(W.T[W.any(axis=0)]).mean()) if W.any() else 0.0,
    )
    bases = np.array(tracker.order)
    if groups:
        bases = bases[np.argsort(_favourite_groups(found.weights, groups)[bases], kind="stable")]
    order = Axes(np.arange(len(W)), np.arange(H.shape[1]), bases)
    if by_basis:
        order = Axes(_by_basis(W.T[bases]), _by_basis(found.weights[bases]), bases)
    if groups:
        group = groups.narrowest[order.photos]
        order = order._replace(photos=order.photos[np.lexsort((group, group < 0))])
    # The third-largest share is high where a photo is an even mix of a few bases.
    evenness = np.sort(found.weights, axis=0)[-min(3, len(H))]
    variety = np.square(V.sum(axis=0)) / np.maximum(lengths, 1e-12)  # about its number of terms
    has_segments = workspace.collection.matrix is None and not found.bases.picture_shape
    return Matrices(
        tracker,
        V,
        float(lengths.sum()),
        order,
        Axes(*map(np.argsort, order)),
        Axes(_strongest(W.T), _strongest(H), np.arange(len(H))),
        summary,
        int(np.argmax(evenness * variety * rebuilt_share(errors, lengths))),
        found.bases.settings.part.learns_from_segments and has_segments,
        groups,
    )


def _favourite_groups(weights: Array, groups: Groups) -> Array:
    """Return for each basis the group in which its mean share is greatest."""
    means = [weights[:, members].mean(axis=1) for members in groups.members]
    return np.argmax(means, axis=0)


def _patches(
    workspace: Workspace, found: Discovery, term: int, progress: Progress
) -> tuple[int, tuple[Patch, ...]]:
    finder = discoverer_for(workspace, found, progress)
    return term, tuple(finder.term_examples(found.bases, term, _PATCHES_OF_A_TERM, progress))


def _basis_labels(
    workspace: Workspace, found: Discovery, photo: int, progress: Progress
) -> tuple[Discovery, int, Array]:
    finder = discoverer_for(workspace, found, progress)
    return found, photo, finder.basis_labels(found.bases, photo)


def _segment_score(
    workspace: Workspace, matrices: Matrices, basis: int, place: int, progress: Progress
) -> SegmentScore:
    found = matrices.found
    segment, finder = found.ranking[basis][place], discoverer_for(workspace, found, progress)
    parts = finder.segment_parts(found.bases, basis, segment, progress)
    count = min(_TERMS_OF_A_SCORE, np.count_nonzero(parts.terms > 0))
    top = np.argsort(-parts.terms, kind="stable")[:count].tolist()
    examples = tuple(_patches(workspace, found, term, progress) for term in top)
    return SegmentScore(matrices, basis, segment, parts, examples)


def _strongest(weights: Array) -> Array:
    return np.where(weights.any(axis=0), weights.argmax(axis=0), -1)


def _by_basis(weights: Array) -> Array:
    """Order columns by the row in which they are largest, and then by size, empty ones last."""
    return np.lexsort((-weights.max(axis=0), weights.argmax(axis=0), ~weights.any(axis=0)))


def _averaging(order: Array, span: range, most: int) -> Sparse:
    """Return a dots × entries matrix, each row of which takes the mean of a run of places."""
    dots = min(len(span), max(most, 1))
    edges = np.arange(dots + 1) * len(span) // dots
    sizes = np.diff(edges)
    weights = np.repeat(1 / sizes, sizes).astype(np.float32)
    return sparse.csr_array((weights, order[span.start : span.stop], edges), (dots, len(order)))


def _bulk(columns: Array) -> int:
    sums = np.cumsum(-np.sort(-columns[:, columns.any(axis=0)], axis=0), axis=0)
    return int(np.median((sums < BULK * sums[-1]).sum(axis=0))) + 1 if sums.size else 0


def _top(dots: Array) -> float:
    return float(np.quantile(dots[dots > 0], _TOP_QUANTILE)) if (dots > 0).any() else 1.0
