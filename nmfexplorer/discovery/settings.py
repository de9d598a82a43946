"""How a discovery method is declared, and what the user chooses about discovery."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np

from nmfexplorer.discovery.score_parts import COSINE, Factor, ScoreParts
from nmfexplorer.discovery.segment_table import SegmentTable, shuffled
from nmfexplorer.factorisation.methods import Method, MethodSettings
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.features.dense import dense_type
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse
from nmfexplorer.runtime.linalg import dense, unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.registry import Registry
from nmfexplorer.runtime.settings import Parameter

SEGMENTATIONS = Parameter(
    "segmentations",
    "multiple",
    "Choose among the segments of many cuts of each photo, or of just one.",
    title="Cuts",
    choices={
        "multiple": "All 12 Normalized Cuts of each photo",
        "single": "One cut of each photo: 7 segments at 100 pixels across",
    },
)

#: What a basis is opened into: animal → dog and cat, or cow → head and legs.
Opening = Literal["kinds", "parts"]

DEFAULT_RANK = 35
_DEFAULT_PIXELWISE_RANK = 6
DEFAULT_TOP = 20
#: The default rank leaves each basis this many photos: with one, nothing would recur.
PHOTOS_PER_BASIS = 2
#: In a larger collection, only some photos' segments are ranked.
MOST_SEGMENTED = 2000
_QUICK_PASSES = 6


@dataclass(frozen=True)
class Level:
    """One segmentation of a photo."""

    across: int  # pixels along the longer side
    segments: int


LEVELS = tuple(Level(across, count) for across in (50, 100) for count in (3, 5, 7, 9, 11, 13))
SINGLE_LEVEL = Level(100, 7)


@dataclass(frozen=True, eq=False)
class DiscoveryMethod(Method):
    """A way of finding bases. It takes the arguments of every part.

    As it stands it is Tang and Lewis's NMF of whole photos, with segments ranked by cosine.
    Subclass it and override `learn`, or any other step. `documents` and `candidates` must not
    depend on the settings, since their results are remembered.
    """

    #: Whether it learns from `documents` rather than from whole photos.
    learns_from_segments: ClassVar[bool] = False
    #: Whether it models raw counts, whatever weighting was chosen.
    needs_counts: ClassVar[bool] = False
    #: Whether it looks for whole things: among a network's regions if there is a network, and else
    #: among merged segments as well as the cuts. Its borders are snapped, and its maps follow H.
    seeks_objects: ClassVar[bool] = False

    def documents(self, table: SegmentTable, weighting: Weighting) -> Sparse:
        """Return terms × documents, in an order such that the first few are a fair sample."""
        return weighting.apply(table.counts[:, shuffled(len(table))])

    def learn(
        self,
        documents: Matrix,
        settings: "DiscoverySettings",
        progress: Progress,
        start: Factorisation | None,
    ) -> Factorisation:
        """Factorise terms × documents at `settings.rank`. With a `start`, only roughly."""
        from nmfexplorer.factorisation.fit import factorise  # loads Numba

        fit = self.fit_settings(settings)
        if start is not None:
            fit = replace(fit, max_iter=min(fit.max_iter or _QUICK_PASSES, _QUICK_PASSES))
        return factorise(documents, fit, progress, start)

    def fit_settings(self, settings: "DiscoverySettings") -> FitSettings:
        return settings.fit()

    def candidates(self, table: SegmentTable, weighting: Weighting) -> tuple[SegmentTable, Sparse]:
        """Return the segments worth ranking, and terms × those segments for `score`."""
        return table, unit_rows(weighting.apply(table.counts).T).T

    def score(self, vectors: Sparse, W: Array) -> Array:
        """Return each segment's score for each basis, from 0 to 1, as segments × bases."""
        return vectors.T @ W

    def parts(self, vector: Sparse, W: Array, basis: int) -> ScoreParts:
        """Return the `score` of one column of `candidates`, taken apart."""
        score = float(self.score(vector, W)[0, basis])
        terms = dense(vector).ravel() * W[:, basis]
        if np.isclose(terms.sum(), score, rtol=1e-4, atol=0):
            return ScoreParts((Factor("Cosine", COSINE, score),), terms)
        return ScoreParts((Factor("Score", self.description, score),), terms[:0])


DISCOVERY_METHODS = Registry(
    "discovery method", DiscoveryMethod, "nmfexplorer.discovery.methods", "nmfexplorer.discovery"
)


class DiscoverySettings(MethodSettings):
    """How bases are found. `settings[parameter]` gives a parameter's value."""

    methods = DISCOVERY_METHODS

    segmentations: Annotated[str, SEGMENTATIONS] = SEGMENTATIONS.default

    if TYPE_CHECKING:  # or checkers would allow only the fields

        def __init__(self, method: str = "auto", **values: Any) -> None: ...

    @property
    def part(self) -> DiscoveryMethod:
        return DISCOVERY_METHODS.named(self.method)

    @property
    def wants_regions(self) -> bool:
        """Whether bases are learnt from a network's regions, if there is one, and not from cuts."""
        return self.part.seeks_objects and self.segmentations == "multiple"

    def is_pixelwise(self, features: Sequence[str]) -> bool:
        """Return whether bases are learnt from single pixels, which dense features allow."""
        return self.wants_regions and dense_type(features) is not None

    def effective(self) -> Self:
        """Keep the rank and segmentations too, which every method reads even if undeclared."""
        return super().effective().using(rank=self.rank, segmentations=self.segmentations)

    def resolve(self, largest_rank: int, pixelwise: bool = False) -> Self:
        """Return the effective settings, with a default rank that suits the collection."""
        default = min(self.part.default_rank or DEFAULT_RANK, largest_rank // PHOTOS_PER_BASIS)
        if pixelwise:
            default = min(_DEFAULT_PIXELWISE_RANK, largest_rank)
        return self.effective().using(rank=self.rank or max(default, 1))
