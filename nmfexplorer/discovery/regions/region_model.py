"""Discovery from a network's regions. One set of weights gives H, the maps and the segments.

Each region has a code v over the terms, and weights h ≥ 0 with v ≈ W h. A photo's columns of V
and H are the sums of those by area, and its coloured picture shows each region's largest weight.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import FittedBases, RankedSegment, Ranking
from nmfexplorer.discovery.regions.ranking import RegionGraphs, best_candidates
from nmfexplorer.discovery.regions.segmentation import REGIONS, Regions
from nmfexplorer.discovery.regions.source import RegionSource
from nmfexplorer.discovery.regions.terms import CODE_VALUES, TERMS_IN_A_CODE, RegionTerms, figure
from nmfexplorer.discovery.residuals import BasisDirections
from nmfexplorer.discovery.score_parts import Factor, ScoreParts
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.solvers.hals import sweep
from nmfexplorer.features.weighting import Weighting, fit_weighting
from nmfexplorer.runtime.arrays import Array, Sparse
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.latest import Latest
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.pool import parallel_map, single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_DOCUMENTS = 6000
_AREA_POWER = 0.85
_DENSITY_SAMPLE, _DENSITY_POWER = 1000, 0.05
_SWEEPS = 6
_PHOTOS_IN_BLOCK = 256
_BLOCKS_KEPT = 12
_COSINE = "How alike its regions' terms and the basis are, on average."
_PURITY = "How much of it the basis paints."
_WHOLENESS = (
    "How large and compact it is, how sharp its border, and how unlike the rest of its photo."
)

#: A score, a photo, which regions the segment holds, and the photo's map of regions.
_Ranked = tuple[float, int, Array, Array]


@dataclass(frozen=True, eq=False)
class _Codes:
    """Every region's code, in small types so that all fit in memory.

    Each array is photos × regions. `terms` and `values` have a third axis, of `TERMS_IN_A_CODE`.
    """

    terms: Array
    values: Array
    areas: Array
    figures: Array


class RegionModel:
    """The regions of some photos, coded over one set of terms. Thread-safe."""

    def __init__(self, photos: Sequence[Photo], source: RegionSource, terms: RegionTerms) -> None:
        self.photos, self.terms, self._source = photos, terms, source
        self._latest = Latest()

    @property
    def size(self) -> int:
        return len(self.terms.centres)

    def weighting(self, settings: DiscoverySettings, progress: Progress) -> Weighting:
        def compute() -> Weighting:
            sample = self._counts(self._codes(progress), self._drawn(progress))
            return fit_weighting(sample.T, settings.weighting)

        return self._latest.get("weighting", settings.weighting, compute)

    def documents(
        self, settings: DiscoverySettings, weighting: Weighting, progress: Progress
    ) -> Array:
        """Return terms × a sample of the regions.

        Subjects count for more, and common things for less.
        """

        def compute() -> Array:
            codes, drawn = self._codes(progress), self._drawn(progress)
            rows = _weighted(self._counts(codes, drawn), weighting).toarray()
            with single_threaded_blas():
                cosines = rows @ rows[:_DENSITY_SAMPLE].T
            density = 1 + np.vecdot(cosines, cosines)
            scales = (1 + codes.figures[drawn]) / density**_DENSITY_POWER
            return (rows * scales[:, None]).T

        return self._latest.get("documents", weighting.key, compute)

    def photo_weights(
        self,
        W: Array,
        weighting: Weighting,
        progress: Progress,
        *,
        quick: bool = False,
    ) -> Array:
        """Return H. For a quick answer on many photos, it is only estimated from V."""
        areas, blocks = self._codes(progress).areas, self._blocks()
        if quick and len(blocks) > _BLOCKS_KEPT:
            with single_threaded_blas():
                return _weights(W, self.matrix(weighting, progress).T @ W).T

        def summed(block: Array) -> Array:
            weights, _ = self._explain(W, weighting, block)
            return np.einsum("pr,prb->bp", areas[block], weights)

        return np.hstack(list(parallel_map(summed, blocks, progress.quiet(), "")))

    def matrix(self, weighting: Weighting, progress: Progress) -> Array:
        def summed(block: Array) -> Array:
            areas = self._codes(progress).areas[block]
            layout = areas.ravel(), np.arange(areas.size), np.arange(0, areas.size + 1, REGIONS)
            return (sparse.csr_array(layout) @ self._rows(weighting, block)).toarray().T

        def compute() -> Array:
            self._codes(progress)
            return np.hstack(list(parallel_map(summed, self._blocks(), progress.quiet(), "")))

        return self._latest.get("V", weighting.key, compute)

    def rank(
        self, bases: FittedBases, photos: tuple[int, ...], top: int, progress: Progress
    ) -> Ranking:
        """Return the `top` segments of each basis, from among these photos."""
        weighting = Weighting.from_arrays(bases.weighting)
        parts = self._latest.get("graphs", photos, lambda: self._graphs(photos, progress))

        def best(part: tuple[Array, RegionGraphs]) -> list[list[_Ranked]]:
            chosen, graphs = part
            found = graphs.candidates(*self._explain(bases.W, weighting, chosen))
            numbers, scores = chosen.tolist(), np.minimum(found.scores, 1)
            return [
                [
                    (float(scores[p, s]), numbers[p], found.members[p, s], graphs.labels[p])
                    for p, s in ranked
                ]
                for ranked in best_candidates(found, bases.rank, top)
            ]

        found = list(parallel_map(best, parts, progress.quiet(), ""))
        return tuple(
            tuple(
                RankedSegment(photo, score, _mask(members, labels), snaps=True)
                for score, photo, members, labels in sorted(
                    (each for part in found for each in part[basis]), key=lambda each: -each[0]
                )[:top]
            )
            for basis in range(bases.rank)
        )

    def basis_maps(self, bases: FittedBases, photo: int) -> Array:
        if (alone := self._alone(bases, photo)) is None:
            return np.zeros((bases.rank, 1, 1), np.float32)
        regions, rows = alone
        with single_threaded_blas():
            weights = _weights(bases.W, rows @ bases.W)
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-20)
        return shares.T.take(regions.labels, axis=1)

    def unexplained_map(self, bases: FittedBases, photo: int) -> Array:
        scene = self._source.scene(self.photos[photo])
        inputs = bases.W, Weighting.from_arrays(bases.weighting), self.terms.centres
        directions = self._latest.get("directions", bases, lambda: BasisDirections(*inputs))
        return directions.residuals(self.terms.features(scene))[scene.regions.labels]

    def strongest_bases(self, bases: FittedBases, progress: Progress) -> Array:
        """Return photos × regions: the basis that paints each region, or -1."""
        self._codes(progress)
        weighting = Weighting.from_arrays(bases.weighting)
        with single_threaded_blas():
            weights = np.vstack([self._explain(bases.W, weighting, b)[0] for b in self._blocks()])
        return np.where(weights.any(axis=2), weights.argmax(axis=2), -1)

    def region_column(self, bases: FittedBases, photo: int, mask: Array) -> Array:
        if (alone := self._alone(bases, photo)) is None:
            return np.zeros(self.size, np.float32)
        regions, rows = alone
        size = regions.labels.shape[::-1]
        cover = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        inside = np.bincount(regions.labels.ravel(), cover.ravel(), REGIONS)
        # A region that the mask only grazes counts for little.
        weights = inside**2 / np.maximum(regions.areas, 1e-9)
        return unit_rows((weights @ rows)[None])[0].astype(np.float32)

    def term_examples(
        self, bases: FittedBases, term: int, count: int, progress: Progress
    ) -> list[tuple[int, float, float, float]]:
        from scipy import ndimage

        uses = self.matrix(Weighting.from_arrays(bases.weighting), progress)[term]
        examples = []
        for photo in np.argsort(-uses, kind="stable")[: min(count, np.count_nonzero(uses))]:
            if alone := self._alone(bases, photo):
                regions, rows = alone
                region = np.argmax(rows[:, [term]].toarray().ravel() * np.sqrt(regions.areas))
                depths = ndimage.distance_transform_edt(np.pad(regions.labels == region, 1))
                y, x = (
                    np.array(np.unravel_index(depths.argmax(), depths.shape)) - 0.5
                ) / regions.labels.shape
                size = min(3 * depths.max() / max(regions.labels.shape), 0.5)
                examples.append((int(photo), float(x), float(y), float(size)))
        return examples

    def segment_parts(
        self, bases: FittedBases, basis: int, segment: RankedSegment
    ) -> ScoreParts | None:
        if (alone := self._alone(bases, segment.photo)) is None:
            return None
        regions, rows = alone
        with single_threaded_blas():
            cosines = rows @ bases.W
            found = RegionGraphs([regions]).candidates(
                _weights(bases.W, cosines)[None], cosines[None]
            )
        for number, members in enumerate(found.members[0]):
            same = np.array_equal(_mask(members, regions.labels), segment.mask)
            if same and found.bases[0, number] == basis:
                shares = members * regions.areas / (members @ regions.areas)
                factors = (
                    Factor("Cosine", _COSINE, float(found.cosines[0, number])),
                    Factor("Purity", _PURITY, float(found.purity[0, number])),
                    Factor("Wholeness", _WHOLENESS, float(found.wholeness[0, number])),
                )
                return ScoreParts(factors, shares @ rows * bases.W[:, basis])
        return None

    def _alone(self, bases: FittedBases, photo: int) -> tuple[Regions, Sparse] | None:
        """Return one photo's regions and their weighted codes, which need no other photo."""
        with suppress(InputError):
            scene = self._source.scene(self.photos[photo])
            with single_threaded_blas():
                counts = _as_rows(*self.terms.encode(scene), self.size)
            return scene.regions, _weighted(counts, Weighting.from_arrays(bases.weighting))
        return None

    def _codes(self, progress: Progress) -> _Codes:
        def compute() -> _Codes:
            shape = len(self.photos), REGIONS, min(TERMS_IN_A_CODE, self.size)
            areas, figures = np.zeros((2, *shape[:2]), np.float32)
            codes = _Codes(np.zeros(shape, np.uint16), np.zeros(shape, np.uint8), areas, figures)

            def encode(number: int) -> None:
                if scene := self._source.scene_or_warn(self.photos[number], progress):
                    codes.terms[number], codes.values[number] = self.terms.encode(scene)
                    areas[number], figures[number] = scene.regions.areas, figure(scene.regions)

            list(parallel_map(encode, range(len(self.photos)), progress, "Segmenting"))
            return codes

        return self._latest.get("codes", None, compute)

    def _drawn(self, progress: Progress) -> tuple[Array, Array]:
        """Return the photos and regions to learn from, which do not depend on the photos' order."""
        order = np.argsort([photo.digest for photo in self.photos], kind="stable")
        odds = self._codes(progress).areas[order].ravel().astype(np.float64) ** _AREA_POWER
        drawn = np.random.default_rng(0).choice(len(odds), _DOCUMENTS, p=odds / odds.sum())
        return order[drawn // REGIONS], drawn % REGIONS

    def _blocks(self) -> list[Array]:
        count = len(self.photos)
        return np.split(np.arange(count), range(_PHOTOS_IN_BLOCK, count, _PHOTOS_IN_BLOCK))

    def _graphs(
        self, photos: tuple[int, ...], progress: Progress
    ) -> list[tuple[Array, RegionGraphs]]:
        readable = [p for p in photos if self._codes(progress).areas[p].any()]

        def load(first: int) -> Iterator[tuple[int, Regions]]:
            for photo in readable[first : first + _PHOTOS_IN_BLOCK]:
                progress.check()
                if scene := self._source.scene_or_warn(self.photos[photo], progress):
                    yield photo, scene.regions

        def graphs(first: int) -> tuple[Array, RegionGraphs] | None:
            found = dict(load(first))
            return (np.array([*found]), RegionGraphs([*found.values()])) if found else None

        firsts = range(0, len(readable), _PHOTOS_IN_BLOCK)
        return list(filter(None, parallel_map(graphs, firsts, progress.quiet(), "")))

    def _counts(self, codes: _Codes, chosen: Array | tuple[Array, Array]) -> Sparse:
        return _as_rows(codes.terms[chosen], codes.values[chosen], self.size)

    def _rows(self, weighting: Weighting, photos: Array) -> Sparse:
        """Return weighted codes, regions × terms. Those of a few thousand photos stay in memory."""

        def compute() -> Sparse:
            return _weighted(self._counts(self._codes(Progress()), photos), weighting)

        return self._latest.get("rows", (weighting.key, photos.tobytes()), compute, _BLOCKS_KEPT)

    def _explain(self, W: Array, weighting: Weighting, photos: Array) -> tuple[Array, Array]:
        """Return the weights of the bases and the cosines with them, both photos × regions × bases.

        The last are kept, since ranking follows fitting, though with the bases in another order.
        """
        order = _own_order(W)

        def compute() -> tuple[Array, Array]:
            cosines = self._rows(weighting, photos) @ W[:, order]
            return _weights(W[:, order], cosines), cosines

        key = fingerprint(W[:, order], weighting.key, photos)
        weights, cosines = self._latest.get("explained", key, compute, _BLOCKS_KEPT)
        shape, back = (len(photos), REGIONS, -1), np.argsort(order)
        return weights.take(back, 1).reshape(shape), cosines.take(back, 1).reshape(shape)


def _mask(members: Array, labels: Array) -> Array:
    table = np.zeros(256, np.uint8)
    table[:REGIONS] = members
    return cv2.LUT(labels, table).view(bool)


def _as_rows(terms: Array, values: Array, size: int) -> Sparse:
    starts = np.arange(0, terms.size + 1, terms.shape[-1], dtype=np.int32)
    layout = CODE_VALUES.take(values.ravel()), terms.ravel().astype(np.int32), starts
    rows = sparse.csr_array(layout, (len(starts) - 1, size))
    rows.eliminate_zeros()
    return rows


def _weighted(counts: Sparse, weighting: Weighting) -> Sparse:
    return unit_rows(weighting.apply(counts.T).T)


def _own_order(W: Array) -> Array:
    """Return an order of the bases that does not depend on the one they come in."""
    return np.lexsort((W.max(axis=0), W.argmax(axis=0)))


def _weights(W: Array, cosines: Array) -> Array:
    """Return regions × bases, by a few sweeps of non-negative least squares on each region."""
    order = _own_order(W)
    W, product = W[:, order].astype(np.float32), np.ascontiguousarray(cosines.T[order], np.float32)
    gram, weights = W.T @ W, np.zeros_like(product)
    sweep(weights, gram, product, UNCONSTRAINED, times=_SWEEPS)
    return np.ascontiguousarray(weights[np.argsort(order)].T)
