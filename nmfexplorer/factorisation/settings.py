"""What a fit is asked to do."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from nmfexplorer.runtime.errors import InputError


@dataclass(frozen=True)
class Solver:
    title: str
    description: str
    accepts_sparseness: bool
    max_iter: int
    tol: float


SOLVERS = {
    "hals": Solver(
        "Fast (HALS)",
        "Updates one basis at a time, with extrapolation. Accepts sparseness.",
        accepts_sparseness=True,
        max_iter=300,
        tol=3e-5,
    ),
    "projected-gradient": Solver(
        "Projected gradient (Lin)",
        "Tang and Lewis's solver for classic NMF. No sparseness.",
        accepts_sparseness=False,
        max_iter=200,
        tol=2e-5,
    ),
    "hoyer": Solver(
        "Hoyer",
        "Tang and Lewis's solver for sparse NMF. Accepts sparseness; slow.",
        accepts_sparseness=True,
        max_iter=1000,
        tol=1e-5,
    ),
    "multiplicative": Solver(
        "Multiplicative (Frobenius)",
        "Lee and Seung's updates for the squared error. No sparseness.",
        accepts_sparseness=False,
        max_iter=500,
        tol=1e-5,
    ),
    "multiplicative-kl": Solver(
        "Multiplicative (KL)",
        "Lee and Seung's updates for the Kullback-Leibler divergence. No sparseness.",
        accepts_sparseness=False,
        max_iter=500,
        tol=1e-5,
    ),
}


@dataclass(frozen=True)
class FitSettings:
    """`max_iter` and `tol` default to the solver's own.

    A fit stops once a pass lowers the error by less than `tol` of itself, on average over the
    last few passes. `tol=0` runs all `max_iter` passes.
    """

    rank: int
    sparseness_w: float | None = None
    sparseness_h: float | None = None
    solver: str = "hals"
    seed: int = 0
    max_iter: int | None = None
    tol: float | None = None

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"There is no solver {self.solver!r}. Choose {', '.join(SOLVERS)}.")
        _require_whole("rank", self.rank, 1)
        _require_whole("seed", self.seed, 0)
        if self.max_iter is not None:
            _require_whole("number of passes", self.max_iter, 1)
        if self.tol is not None and not _is_within(self.tol, math.inf):
            raise InputError(f"The tolerance must be 0 or more, not {self.tol!r}.")
        for sparseness in (self.sparseness_w, self.sparseness_h):
            if sparseness is not None:
                self._require_usable(sparseness)

    def _require_usable(self, sparseness: float) -> None:
        if not _is_within(sparseness, 1):
            raise InputError(f"Sparseness must be between 0 and 1, not {sparseness!r}.")
        if not SOLVERS[self.solver].accepts_sparseness:
            able = " or ".join(name for name, s in SOLVERS.items() if s.accepts_sparseness)
            raise InputError(
                f"The {self.solver} solver cannot constrain sparseness. "
                f"Use {able}, or leave sparseness off."
            )


def _is_within(value: object, highest: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= highest


def _require_whole(name: str, value: object, lowest: int) -> None:
    if not isinstance(value, Integral) or int(value) < lowest:
        raise InputError(f"The {name} must be a whole number, {lowest} or more, not {value!r}.")
