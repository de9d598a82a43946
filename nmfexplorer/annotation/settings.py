"""What is asked of an annotator: how it is trained, and how its answer becomes keywords."""

import math
from dataclasses import dataclass
from typing import Literal

from nmfexplorer.runtime.errors import InputError

#: How many similar training photos a response holds, so that M can change without a refit.
MAX_NEIGHBOURS = 30

KERNELS = {
    "linear": "The cosine between two photos, as in Hardoon et al.",
    "rbf": "A Gaussian of the distance, as wide as a typical distance between training photos",
    "quadratic": "The square of (1 + cosine) / 2",
}
PROJECTIONS = {
    "pinv": "The pseudo-inverse of W, as in Tang & Lewis; weights may be negative",
    "nnls": "Non-negative least squares",
}


@dataclass(frozen=True)
class AnnotationSettings:
    """A method reads only the fields that its `Method.parameters` names."""

    method: str = "auto"
    weighting: str = "sqrt"
    rank: int | None = None  # None: the method's own, shrunk to fit a small collection
    sparseness_w: float | None = None
    sparseness_h: float | None = None
    solver: str = "hals"
    projection: Literal["pinv", "nnls"] = "pinv"
    tau: float = 0.2
    cost: float = 10.0
    kernel: str = "linear"
    variant: str | None = None  # None: the first of `Method.variants`
    rarity: float | None = None  # 0 favours common words and 1 rare ones; None lets it choose
    seed: int = 0

    def __post_init__(self) -> None:
        if self.rank is not None and self.rank < 1:
            raise InputError(f"The rank must be at least 1, not {self.rank}.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")
        if not 0 < self.cost < math.inf:
            raise InputError(f"The cost C must be a number above 0, not {self.cost}.")
        for name, value in (
            ("The sparseness of W", self.sparseness_w),
            ("The sparseness of H", self.sparseness_h),
            ("The regularisation τ", self.tau),
            ("The rarity", self.rarity),
        ):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {value}.")
        for name, choice, choices in (
            ("kernel", self.kernel, KERNELS),
            ("projection", self.projection, PROJECTIONS),
        ):
            if choice not in choices:
                raise InputError(f"There is no {name} {choice!r}. Choose {', '.join(choices)}.")


@dataclass(frozen=True)
class Decision:
    """How a response becomes keywords. With nothing set, the method's own way."""

    neighbours: int | None = None  # the union of the keywords of the M most similar photos
    words: int | Literal["truth"] | None = None  # the best N, or as many as the photo truly has
    threshold: float | None = None  # the words above T; with `words`, no more than that many

    def __post_init__(self) -> None:
        if self.neighbours is not None and self.generates:
            raise InputError(
                "Keywords come either from neighbours or by generation. "
                "Give the neighbours, or a word count or threshold, but not both."
            )
        if self.neighbours is not None and not 1 <= self.neighbours <= MAX_NEIGHBOURS:
            raise InputError(
                f"The neighbours must number 1 to {MAX_NEIGHBOURS}, not {self.neighbours}."
            )
        if self.words not in (None, "truth") and not (
            isinstance(self.words, int) and self.words >= 1
        ):
            raise InputError(f"The word count must be at least 1, or 'truth', not {self.words!r}.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"The threshold must be a number, not {self.threshold}.")

    @property
    def generates(self) -> bool:
        return self.words is not None or self.threshold is not None

    def __str__(self) -> str:
        if self.neighbours is not None:
            return f"M = {self.neighbours}"
        parts = []
        if self.words is not None:
            parts.append("true word count" if self.words == "truth" else f"top {self.words}")
        if self.threshold is not None:
            parts.append(f"T = {self.threshold:g}")
        return ", ".join(parts) or "own word count"
