"""What every solver takes and yields.

A solver is a generator `passes(problem, bases, H)` that never ends and never changes an array
that it was given or has yielded. `bases` is W transposed.
"""

from dataclasses import dataclass

from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True)
class FitProblem:
    target: Target
    #: The `constraint.norm_ratio` of each column of W, and of each row of H.
    ratio_w: float
    ratio_h: float
    progress: Progress
    #: This many leading bases never change. Only HALS and the KL updates heed it.
    fixed: int = 0


@dataclass(frozen=True, eq=False)
class Iterate:
    bases: Array
    H: Array
    error: float
