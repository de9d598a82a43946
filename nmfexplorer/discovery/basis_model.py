"""What a `Discoverer` needs of a model that turns photos into documents, segments and maps."""

from typing import Protocol

from nmfexplorer.discovery.model import FittedBases, RankedSegment, Ranking
from nmfexplorer.discovery.score_parts import ScoreParts
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.progress import Progress


class BasisModel(Protocol):
    """A model of an index's photos, which it numbers as the index does. Any thread may use it.

    `Discoverer` describes the methods that it passes on.
    """

    @property
    def size(self) -> int:
        """The number of terms."""

    def weighting(self, settings: DiscoverySettings, progress: Progress) -> Weighting: ...

    def documents(
        self, settings: DiscoverySettings, weighting: Weighting, progress: Progress
    ) -> Matrix: ...

    def photo_weights(
        self, W: Array, weighting: Weighting, progress: Progress, *, quick: bool = False
    ) -> Array: ...

    def matrix(self, weighting: Weighting, progress: Progress) -> Matrix: ...

    def rank(
        self, bases: FittedBases, photos: tuple[int, ...], top: int, progress: Progress
    ) -> Ranking: ...

    def basis_maps(self, bases: FittedBases, photo: int) -> Array: ...

    def unexplained_map(self, bases: FittedBases, photo: int) -> Array: ...

    def region_column(self, bases: FittedBases, photo: int, mask: Array) -> Array: ...

    def term_examples(
        self, bases: FittedBases, term: int, count: int, progress: Progress
    ) -> list[tuple[int, float, float, float]]: ...

    def segment_parts(
        self, bases: FittedBases, basis: int, segment: RankedSegment
    ) -> ScoreParts | None: ...
