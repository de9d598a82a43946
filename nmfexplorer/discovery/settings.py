"""What the user chooses about discovery."""

from dataclasses import dataclass, field

from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.errors import InputError

METHODS = {
    "auto": "NMF of well-defined segments, ranked to favour whole things (the strongest)",
    "nmf": "Classic NMF of whole photos, with segments ranked by cosine (Tang & Lewis)",
    "nmfsc": "The same, with Hoyer's sparseness constraints",
    "plsa": "Probabilistic latent semantic analysis, each segment a document",
    "lda": "Latent Dirichlet allocation, each segment a document",
}
SEGMENTATIONS = {
    "multiple": "All 12 Normalized Cuts of each photo",
    "single": "One cut of each photo: 7 segments at 100 pixels across",
}
DEFAULT_RANK = 35
DEFAULT_TOP = 20
#: S_w for `nmfsc` when neither sparseness is given.
DEFAULT_SPARSENESS = 0.8


@dataclass(frozen=True)
class Level:
    """One segmentation of a photo."""

    across: int  # pixels along the longer side
    segments: int


LEVELS = tuple(Level(across, count) for across in (50, 100) for count in (3, 5, 7, 9, 11, 13))
SINGLE_LEVEL = Level(100, 7)


@dataclass(frozen=True)
class DiscoverySettings:
    """`nmf` ignores sparseness; `plsa` and `lda` model raw counts and use only rank and seed."""

    method: str = "auto"
    weighting: str = "sqrt"
    fit: FitSettings = field(default_factory=lambda: FitSettings(DEFAULT_RANK))
    segmentations: str = "multiple"

    def __post_init__(self) -> None:
        for what, chosen, known in (
            ("discovery method", self.method, METHODS),
            ("weighting", self.weighting, WEIGHTING.choices),
            ("choice of segmentations", self.segmentations, SEGMENTATIONS),
        ):
            if chosen not in known:
                raise InputError(f"{chosen!r} is not a {what}. Choose from {', '.join(known)}.")
