"""What the user chooses about discovery."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

from nmfexplorer.discovery.method import DiscoveryMethod
from nmfexplorer.factorisation.methods import MethodSettings
from nmfexplorer.runtime.registry import Registry
from nmfexplorer.runtime.settings import Parameter

DISCOVERY_METHODS = Registry(
    "discovery method", DiscoveryMethod, "nmfexplorer.discovery.methods", "nmfexplorer.discovery"
)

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

DEFAULT_RANK = 35
DEFAULT_TOP = 20
#: The default rank leaves each basis this many photos: with one, nothing would recur.
PHOTOS_PER_BASIS = 2
#: In a larger collection, only some photos' segments are ranked.
MOST_SEGMENTED = 2000


@dataclass(frozen=True)
class Level:
    """One segmentation of a photo."""

    across: int  # pixels along the longer side
    segments: int


LEVELS = tuple(Level(across, count) for across in (50, 100) for count in (3, 5, 7, 9, 11, 13))
SINGLE_LEVEL = Level(100, 7)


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

    def effective(self) -> Self:
        """Every method has a rank and ranks segments, whether or not it declares so."""
        return super().effective().using(rank=self.rank, segmentations=self.segmentations)

    def resolve(self, largest_rank: int) -> Self:
        """The effective settings, with a default rank that suits the collection."""
        default = min(self.part.default_rank or DEFAULT_RANK, largest_rank // PHOTOS_PER_BASIS)
        return self.effective().using(rank=self.rank or max(default, 1))
