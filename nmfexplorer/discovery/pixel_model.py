"""Discovery from pixels: each photo is a column of V, and each basis a picture."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import sparse

from nmfexplorer.discovery.cuts.cut_model import CutModel
from nmfexplorer.discovery.model import FittedBases, RankedSegment, Ranking
from nmfexplorer.discovery.score_parts import Factor, ScoreParts
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.factorisation.model import shares
from nmfexplorer.factorisation.projection import project
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.pictures import term_positions
from nmfexplorer.features.weighting import Weighting, fit_weighting
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import dense, unit
from nmfexplorer.runtime.progress import Progress

_LIT = 0.25  # a basis's segment is where its picture has this much of its greatest brightness
_EXAMPLE_SIZE = 0.2  # of the patch that shows where a pixel lies
_SHARE = "This basis's weight in the photo, as a share of all the bases' weights."


class PixelModel(CutModel):
    """The whole photos of an index whose terms are pixels. They are neither cut nor weighted."""

    def __init__(self, index: TermIndex, most_segmented: int) -> None:
        super().__init__(index, most_segmented)
        assert index.vocabulary.picture_shape
        self.shape = index.vocabulary.picture_shape

    def within(self, bases: FittedBases, basis: int) -> "PixelModel":
        """Return the model of the pixels that a basis lights, in the photos that hold it."""
        lit = np.repeat(self._segment(bases, basis).ravel(), self.shape[2])
        rows = sparse.diags_array(lit.astype(np.float32))
        columns = sparse.diags_array((bases.H[basis] > 0).astype(np.float32))
        counts = sparse.csc_array(rows @ self.index.counts @ columns)
        return PixelModel(replace(self.index, counts=counts), self.most_segmented)

    def weighting(self, settings: DiscoverySettings, progress: Progress) -> Weighting:
        return fit_weighting(self.index.counts, "none")

    def documents(
        self, settings: DiscoverySettings, weighting: Weighting, progress: Progress
    ) -> Array:
        return self.matrix(weighting, progress)

    def photo_weights(
        self, W: Array, weighting: Weighting, progress: Progress, *, quick: bool = False
    ) -> Array:
        # Pictures overlap so much that a clipped pseudo-inverse would not do even for a preview.
        return project(W, self.matrix(weighting, progress), "nnls", progress)

    def matrix(self, weighting: Weighting, progress: Progress) -> Array:
        return self._latest.get("V", None, self.index.counts.toarray)

    def rank(
        self, bases: FittedBases, photos: tuple[int, ...], top: int, progress: Progress
    ) -> Ranking:
        """Return for each basis the photos with the greatest share of it, masked by its picture."""
        ranking = []
        for basis, share in enumerate(shares(bases.H)):
            best = np.argsort(-share, kind="stable")[: min(top, np.count_nonzero(share))].tolist()
            mask = self._segment(bases, basis)
            ranking.append(tuple(RankedSegment(p, float(share[p]), mask) for p in best))
        return tuple(ranking)

    def basis_maps(self, bases: FittedBases, photo: int) -> Array:
        added = bases.W * self._weights(bases, photo)
        light = added.T.reshape(bases.rank, *self.shape).sum(axis=3)
        return light / np.maximum(light.sum(axis=0), 1e-20)

    def unexplained_map(self, bases: FittedBases, photo: int) -> Array:
        """Return each pixel's squared error, as a share of the photo's mean squared value."""
        column = self._column(photo)
        errors = np.square(column - bases.W @ self._weights(bases, photo))
        energy = max(float(np.square(column).mean()), 1e-12)
        relative = errors.reshape(self.shape).mean(axis=2) / energy
        capped = np.minimum(relative, 1)
        # What the cap cuts off is spread over the rest, so that the mean is the photo's share.
        spread = (relative.mean() - capped.mean()) / max(1 - capped.mean(), 1e-12)
        return capped + min(spread, 1) * (1 - capped)

    def region_column(self, bases: FittedBases, photo: int, mask: Array) -> Array:
        size = self.shape[1::-1]
        cover = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        return unit((self._column(photo).reshape(self.shape) * cover[..., None]).ravel())

    def term_examples(
        self, bases: FittedBases, term: int, count: int, progress: Progress
    ) -> list[tuple[int, float, float, float]]:
        values = self.matrix(Weighting.from_arrays(bases.weighting), progress)[term]
        brightest = np.argsort(-values, kind="stable")[: min(count, np.count_nonzero(values))]
        x, y = term_positions(self.shape)[term].tolist()
        return [(photo, x, y, _EXAMPLE_SIZE) for photo in brightest.tolist()]

    def segment_parts(
        self, bases: FittedBases, basis: int, segment: RankedSegment
    ) -> ScoreParts | None:
        return ScoreParts((Factor("Share", _SHARE, segment.score),), np.zeros(0))

    def _segment(self, bases: FittedBases, basis: int) -> Array:
        brightness = bases.W[:, basis].reshape(self.shape).max(axis=2)
        return brightness >= _LIT * brightness.max()

    def _column(self, photo: int) -> Array:
        return dense(self.index.counts[:, [photo]])[:, 0]

    def _weights(self, bases: FittedBases, photo: int) -> Array:
        """Return the photo's column of H, found anew so that a photo from elsewhere has one too."""
        return project(bases.W, self._column(photo)[:, None], "nnls")[:, 0]
