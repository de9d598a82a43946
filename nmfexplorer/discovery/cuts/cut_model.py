"""Discovery from counts of visual terms, in whole photos or in the segments of their cuts."""

import numpy as np

from nmfexplorer.discovery.cuts import normalized_cuts
from nmfexplorer.discovery.cuts.segments import best_segments, select, tabulate
from nmfexplorer.discovery.maps import basis_shares, pixels_at
from nmfexplorer.discovery.model import FittedBases, RankedSegment, Ranking
from nmfexplorer.discovery.residuals import SegmentResiduals, residuals
from nmfexplorer.discovery.score_parts import ScoreParts
from nmfexplorer.discovery.segment_table import SegmentTable
from nmfexplorer.discovery.settings import LEVELS, SINGLE_LEVEL, DiscoverySettings
from nmfexplorer.factorisation.projection import project
from nmfexplorer.features.index import TermIndex, term_examples
from nmfexplorer.features.weighting import Weighting, fit_weighting
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse
from nmfexplorer.runtime.latest import Latest
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress

_PRIOR_POWER = 0.5


class CutModel:
    """The documents, segments and maps of some photos' cuts. It is thread-safe.

    With more than `most_segmented` photos, it learns from a sample of them.
    """

    def __init__(self, index: TermIndex, most_segmented: int) -> None:
        self.index, self.most_segmented = index, most_segmented
        self._latest = Latest()

    @property
    def size(self) -> int:
        return self.index.counts.shape[0]

    def weighting(self, settings: DiscoverySettings, progress: Progress) -> Weighting:
        scheme = "none" if settings.part.needs_counts else settings.weighting
        return self._latest.get(
            "weighting", scheme, lambda: fit_weighting(self.index.counts, scheme)
        )

    def documents(
        self, settings: DiscoverySettings, weighting: Weighting, progress: Progress
    ) -> Matrix:
        method = settings.part

        def compute() -> Matrix:
            table = self.table(self._photos_to_learn_from(), progress)
            return method.documents(select(table, settings.segmentations), weighting)

        if method.learns_from_segments:
            key = settings.method, settings.segmentations, weighting.key
            segments = self._latest.get("documents", key, compute)
            # There are too few where terms have no positions, or the photos are blank.
            if segments.shape[1] >= (settings.rank or 1):
                return segments
        return self.matrix(weighting, progress)

    def photo_weights(
        self, W: Array, weighting: Weighting, progress: Progress, *, quick: bool = False
    ) -> Array:
        V = self.matrix(weighting, progress)
        return np.maximum(project(W, V, "pinv" if quick else "nnls", progress), 0)

    def matrix(self, weighting: Weighting, progress: Progress) -> Matrix:
        return self._latest.get("V", weighting.key, lambda: weighting.apply(self.index.counts))

    def rank(
        self, bases: FittedBases, photos: tuple[int, ...], top: int, progress: Progress
    ) -> Ranking:
        settings, weighting = bases.settings, Weighting.from_arrays(bases.weighting)
        key = photos, settings.method, settings.segmentations, weighting.key
        table, vectors = self._latest.get(
            "candidates", key, lambda: _candidates(bases, self.table(photos, progress))
        )
        if not len(table):
            return ((),) * bases.rank
        progress.check()
        scores = settings.part.score(vectors, bases.W)
        if settings.part.seeks_objects:
            scores *= (bases.H > 0).T[table.photos]
        return best_segments(table, scores, top, snaps=settings.part.seeks_objects)

    def basis_maps(self, bases: FittedBases, photo: int) -> Array:
        located = self.index.located(photo)
        if not len(located.terms):
            return np.zeros((bases.rank, 1, 1), np.float32)
        stacked = normalized_cuts.photo_cuts(self.index.photos[photo]).stacked()
        if not bases.settings.part.seeks_objects:
            return basis_shares(bases.W, located, stacked)
        # The photo's column of H, found anew so that a photo from elsewhere has one too.
        column = Weighting.from_arrays(bases.weighting).apply(self.index.counts[:, [photo]])
        weights = project(bases.W, column, "nnls")[:, 0]
        return basis_shares(bases.W, located, stacked, weights**_PRIOR_POWER)

    def unexplained_map(self, bases: FittedBases, photo: int) -> Array:
        weighting = Weighting.from_arrays(bases.weighting)
        if not len(self.index.located(photo).terms):
            column = weighting.apply(self.index.counts[:, [photo]]).toarray()
            return residuals(bases.W, column.T)[None]
        cuts = normalized_cuts.photo_cuts(self.index.photos[photo])
        segments = cuts.maps[LEVELS.index(SINGLE_LEVEL)]
        judge = self._latest.get("residuals", None, lambda: SegmentResiduals(self.index))
        return judge.of(bases, photo, segments)[segments]

    def region_column(self, bases: FittedBases, photo: int, mask: Array) -> Array:
        located = self.index.located(photo)
        inside = located.terms[mask[tuple(pixels_at(located.positions, mask.shape))]]
        counts = np.bincount(inside, minlength=self.size)
        return unit_rows(Weighting.from_arrays(bases.weighting).apply(counts)[None])[0]

    def term_examples(
        self, bases: FittedBases, term: int, count: int, progress: Progress
    ) -> list[tuple[int, float, float, float]]:
        return term_examples(self.index, term, count)

    def segment_parts(
        self, bases: FittedBases, basis: int, segment: RankedSegment
    ) -> ScoreParts | None:
        table, vectors = _candidates(bases, tabulate(self.index, [segment.photo], Progress()))
        same = [n for n in range(len(table)) if np.array_equal(table.mask(n), segment.mask)]
        if not same:
            return None
        method = bases.settings.part
        best = same[method.score(vectors[:, same], bases.W)[:, basis].argmax()]
        return method.parts(vectors[:, [best]], bases.W, basis)

    def _photos_to_learn_from(self) -> tuple[int, ...]:
        photos = self.index.photos
        if len(photos) <= self.most_segmented:
            return tuple(range(len(photos)))
        # Digests are as good as random, and adding photos keeps most of the sample.
        by_digest = sorted(range(len(photos)), key=lambda photo: photos[photo].digest)
        return tuple(sorted(by_digest[: self.most_segmented // 2]))

    def table(self, photos: tuple[int, ...], progress: Progress) -> SegmentTable:
        """Return the segments of these photos, with the terms in each."""
        located = photos if self.index.has_positions else ()
        return self._latest.get("table", photos, lambda: tabulate(self.index, located, progress))


def _candidates(bases: FittedBases, table: SegmentTable) -> tuple[SegmentTable, Sparse]:
    method = bases.settings.part
    table = select(table, bases.settings.segmentations, merged=method.seeks_objects)
    return method.candidates(table, Weighting.from_arrays(bases.weighting))
