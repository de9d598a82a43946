"""Judging a paper's claims by the paired difference in E_ns over the shared splits."""

import math

from nmfexplorer.evaluation.charts import point_label
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.paired import paired_test
from nmfexplorer.papers.model import Claim, Verdict

#: Methods this close in E_ns count as level: about the spread of one method over splits.
LEVEL = 0.02


def beats(statement: str, first: Result, second: Result) -> Claim:
    low, high = _interval(first, second)
    return Claim(statement, _verdict(low > 0, high <= 0), _evidence(first, second))


def alike(statement: str, first: Result, second: Result) -> Claim:
    low, high = _interval(first, second)
    verdict = _verdict(low >= -LEVEL and high <= LEVEL, low > LEVEL or high < -LEVEL)
    return Claim(statement, verdict, _evidence(first, second))


def near_the_best(statement: str, chosen: Result, best: Result) -> Claim:
    """Compare the means alone: the best was picked on these splits, so no interval is fair."""
    close = best.mean.e_ns - chosen.mean.e_ns <= LEVEL / 2
    evidence = (
        f"E_ns {chosen.mean.e_ns:.3f} there; the best is {best.mean.e_ns:.3f}, "
        f"at “{point_label(best.settings)}”."
    )
    several = len(chosen.splits) > 1
    return Claim(statement, _verdict(several and close, several), evidence)


def _verdict(confirmed: bool, refuted: bool) -> Verdict:
    if confirmed:
        return "holds"
    return "does not hold" if refuted else "unclear"


def _interval(first: Result, second: Result) -> tuple[float, float]:
    """The 95% interval of the difference on this collection, so not corrected for overlap."""
    test = paired_test(second.values("e_ns"), first.values("e_ns"))
    margin = math.inf if test.margin is None else test.margin
    return test.difference - margin, test.difference + margin


def _evidence(first: Result, second: Result) -> str:
    low, high = _interval(first, second)
    scores = f"E_ns {first.mean.e_ns:.3f} against {second.mean.e_ns:.3f}"
    if math.isinf(low):
        return f"{scores}, on a single split."
    return f"{scores}; difference {low:+.3f} to {high:+.3f}."
