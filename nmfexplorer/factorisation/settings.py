"""The solvers, and the settings of a fit."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import SEED, Parameter


@dataclass(frozen=True, eq=False, kw_only=True)
class Solver(Part):
    """An NMF algorithm. `fit` holds its functions, since Numba is too slow to import here.

    Parameters
    ----------
    grows_its_start
        Whether the first bases are grown a few at a time, and not drawn at random.
    loss
        What it minimises.
    accepts_sparseness
        Whether it can hold Hoyer's constraints.
    max_iter, tol
        The defaults of `FitSettings`.
    """

    grows_its_start: bool = False
    loss: Literal["frobenius", "kullback-leibler"] = "frobenius"
    accepts_sparseness: bool = False
    max_iter: int
    tol: float


HALS = Solver(
    "hals",
    "Fast (HALS)",
    "Updates one basis at a time, with extrapolation. Accepts sparseness.",
    position=1,
    grows_its_start=True,
    accepts_sparseness=True,
    max_iter=300,
    tol=3e-5,
)
PROJECTED_GRADIENT = Solver(
    "projected-gradient",
    "Projected gradient (Lin)",
    "Tang and Lewis's solver for classic NMF. No sparseness.",
    position=2,
    max_iter=200,
    tol=2e-5,
)
HOYER = Solver(
    "hoyer",
    "Hoyer",
    "Tang and Lewis's solver for sparse NMF. Accepts sparseness; slow.",
    position=3,
    accepts_sparseness=True,
    max_iter=1000,
    tol=1e-5,
)
MULTIPLICATIVE = Solver(
    "multiplicative",
    "Multiplicative (Frobenius)",
    "Lee and Seung's updates for the squared error. No sparseness.",
    position=4,
    max_iter=500,
    tol=1e-5,
)
MULTIPLICATIVE_KL = Solver(
    "multiplicative-kl",
    "Multiplicative (KL)",
    "Lee and Seung's updates for the Kullback-Leibler divergence. No sparseness.",
    position=5,
    loss="kullback-leibler",
    max_iter=500,
    tol=1e-5,
)
SOLVERS = Registry("solver", Solver, __name__)

RANK: Parameter[int | None] = Parameter(
    "rank",
    None,
    "How many bases to find. Few give broad themes; more split them into finer ones.",
    title="Rank r",
    kind=int,
    minimum=1,
    unset="the method's own; less for a small collection",
)
SPARSENESS: Parameter[float | None] = Parameter(
    "sparseness",
    None,
    "S_w: make each basis use only a few visual terms. 0 is all alike, 1 is a single one.",
    title="Sparseness S_w",
    kind=float,
    minimum=0,
    maximum=1,
    unset="free",
    start=0.8,
)
SPARSENESS_H: Parameter[float | None] = Parameter(
    "sparseness_h",
    None,
    "S_h: make each basis appear in only a few photos. 0 is all alike, 1 is a single one.",
    title="Sparseness S_h",
    kind=float,
    minimum=0,
    maximum=1,
    unset="free",
    start=0.5,
)
SOLVER = Parameter(
    "solver",
    HALS.name,
    "The algorithm that fits the bases. The first is much the fastest.",
    choices=SOLVERS,
)

_FIT_PARAMETERS: dict[str, Parameter[Any]] = {
    "solver": SOLVER,
    "rank": replace(RANK, default=1),  # a fit cannot leave it open
    "sparseness_w": SPARSENESS,
    "sparseness_h": SPARSENESS_H,
    "seed": replace(SEED, maximum=None),  # restarts count up from the user's seed
    "max_iter": Parameter("max_iter", None, "The most passes.", kind=int, minimum=1),
    "tol": Parameter("tol", None, "The least gain of a pass.", kind=float, minimum=0),
}


@dataclass(frozen=True)
class FitSettings:
    """The settings of one factorisation. `max_iter` and `tol` default to the solver's own.

    A fit stops once a pass lowers the error by less than `tol` of itself, on average over the
    last few passes. `tol=0` runs all `max_iter` passes.
    """

    rank: int
    sparseness_w: float | None = None
    sparseness_h: float | None = None
    solver: str = SOLVER.default
    seed: int = 0
    max_iter: int | None = None
    tol: float | None = None

    def __post_init__(self) -> None:
        for name, parameter in _FIT_PARAMETERS.items():
            parameter.check(getattr(self, name))
        constrained = self.sparseness_w is not None or self.sparseness_h is not None
        if constrained and not SOLVERS[self.solver].accepts_sparseness:
            able = " or ".join(name for name, s in SOLVERS.items() if s.accepts_sparseness)
            raise InputError(
                f"The {self.solver} solver cannot constrain sparseness. "
                f"Use {able}, or leave sparseness off."
            )
