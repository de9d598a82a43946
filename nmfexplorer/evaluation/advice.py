"""Which rank suits a matrix, judged without labels.

The error on fitted entries always reductions with r. So each seed fits W without some photos, and
those photos must then predict some of their terms from the others (bi-cross-validation, Owen and
Perry 2009): bases that only fit noise make that worse.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nmfexplorer.factorisation.matching import agreement
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.factorisation.sharing import shared_stages
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

HIGHEST_RANK = 100

_SEEDS = 3
_MOST_PHOTOS = 2500
_FOLDS = 5
_RANK_GROWTH = 1.3
_TOLERANCE = 2e-4


@dataclass(frozen=True)
class AdvicePoint:
    rank: int
    #: The root of the squared error over the sum of squares, on entries that were held out.
    error: float
    #: The mean cosine between matched bases of different seeds.
    agreement: float


@dataclass(frozen=True)
class Advice:
    """The ranks tried so far. `suggested` is None until all have been tried."""

    points: tuple[AdvicePoint, ...]
    suggested: int | None = None

    @property
    def at_limit(self) -> bool:
        """Whether a higher rank than any that was tried might be better still."""
        return self.suggested is not None and self.suggested == self.points[-1].rank

    def to_json(self) -> dict[str, Any]:
        return {"suggested": self.suggested, "points": [asdict(point) for point in self.points]}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Advice":
        points = tuple(AdvicePoint(**point) for point in document["points"])
        return cls(points, document["suggested"])


def advise(
    V: Matrix, settings: FitSettings, progress: Progress, highest: int = HIGHEST_RANK
) -> Advice:
    """Try ranks up to `highest` with the fast solver, and the sparseness and seed of `settings`."""
    folds = _CrossValidation(V, replace(settings, solver="hals", max_iter=None, tol=_TOLERANCE))
    points: list[AdvicePoint] = []

    def measure(ranks: Sequence[int], label: str) -> None:
        for point in parallel_map(lambda r: folds.at(r, progress.quiet()), ranks, progress, label):
            points.append(point)
            points.sort(key=lambda point: point.rank)
            progress.publish(Advice(tuple(points)))

    with shared_stages.sharing():
        measure(_spread_ranks(min(highest, folds.highest_rank)), "Trying ranks")
        measure(_ranks_beside(suggested_rank(points), points), "Trying ranks near the best")
    return Advice(tuple(points), suggested_rank(points))


def suggested_rank(points: Sequence[AdvicePoint]) -> int:
    """Return the rank with the highest product of agreement and reduction in squared error.

    `points` are in order of rank.
    """
    reductions = points[0].error ** 2 - np.square([point.error for point in points])
    scores = np.maximum(reductions, 0) * [point.agreement for point in points]
    return points[int(scores.argmax())].rank


class _CrossValidation:
    """Bi-cross-validation. Every rank sees the same folds, so that the curves are smooth."""

    def __init__(self, V: Matrix, settings: FitSettings) -> None:
        V = sparse.csc_array(V, dtype=np.float32)
        random = np.random.default_rng(settings.seed)
        used = np.flatnonzero(V.sum(axis=0))
        if min(len(used), V.shape[0]) < _FOLDS:
            raise InputError(
                f"Rank advice holds out photos and terms, so it needs at least {_FOLDS} of each. "
                f"There are {len(used)} usable photos and {V.shape[0]} terms."
            )
        sample = V[:, random.permutation(used)[:_MOST_PHOTOS]]
        folds = np.arange(sample.shape[1]) % _FOLDS
        self._parts = [(sample[:, folds != k], sample[:, folds == k]) for k in range(_SEEDS)]
        self._term_folds = random.permutation(V.shape[0]) % _FOLDS
        self._settings = settings
        self.highest_rank = min(sample.shape) // 2

    def at(self, rank: int, progress: Progress) -> AdvicePoint:
        from nmfexplorer.factorisation.fit import factorise

        fits, error, total = [], 0.0, 0.0
        for number, (training, held_out) in enumerate(self._parts):
            settings = replace(self._settings, rank=rank, seed=self._settings.seed + number)
            fits.append(factorise(training, settings, progress).W)
            error += self._squared_error(fits[-1], held_out.toarray(), progress)
            total += float(np.square(held_out.data, dtype=np.float64).sum())
        return AdvicePoint(rank, (error / total) ** 0.5, agreement(fits))

    def _squared_error(self, W: Array, photos: Array, progress: Progress) -> float:
        """Return the squared error of each fold of terms, predicted from the other folds."""
        from nmfexplorer.factorisation.projection import project

        error = 0.0
        for fold in range(_FOLDS):
            hidden = self._term_folds == fold
            weights = project(W[~hidden], photos[~hidden], "nnls", progress)
            error += float(np.square(photos[hidden] - W[hidden] @ weights, dtype=np.float64).sum())
        return error


def _spread_ranks(highest: int) -> list[int]:
    ranks = [1]
    while ranks[-1] < highest:
        ranks.append(min(max(round(ranks[-1] * _RANK_GROWTH), ranks[-1] + 1), highest))
    return ranks


def _ranks_beside(best: int, points: Iterable[AdvicePoint]) -> list[int]:
    """Return two untried ranks in each gap beside `best`."""
    tried = [point.rank for point in points]
    place = tried.index(best)
    beside = tried[max(place - 1, 0) : place + 2]
    wanted = {round(best + (other - best) * third / 3) for other in beside for third in (1, 2)}
    return sorted(wanted - set(tried))
