"""Whether one setting really beats another on the splits that they share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.evaluation.splits import SplitPositions
from nmfexplorer.runtime.arrays import Array

_LEVEL = 0.05


@dataclass(frozen=True)
class PairedTest:
    """The mean of the second score minus the first. One pair gives no interval and no p-value."""

    difference: float
    #: Half the width of the 95% confidence interval.
    margin: float | None
    #: Two-sided.
    p_value: float | None
    pairs: int

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < _LEVEL


def paired_test(first: Array, second: Array, splits: Sequence[SplitPositions] = ()) -> PairedTest:
    """Run Student's t-test on pairs of scores.

    Give `splits` when there is a score for each: they reuse the same photos, so their scores vary
    less than those of new collections would, and a plain test would find any difference
    significant given enough of them. The variance is then corrected as by Nadeau and Bengio
    (2003). Without `splits` the pairs count as independent, as the photos of one test set do.
    """
    from scipy.special import stdtr, stdtrit

    differences = np.asarray(second, np.float64) - np.asarray(first, np.float64)
    pairs, mean = len(differences), float(differences.mean())
    if pairs < 2:
        return PairedTest(mean, None, None, pairs)
    overlap = np.mean([len(split.test) / len(split.train) for split in splits]) if splits else 0
    error = math.sqrt(differences.var(ddof=1) * (1 / pairs + overlap))
    if not error:
        return PairedTest(mean, 0.0, 0.0 if mean else 1.0, pairs)
    margin = float(stdtrit(pairs - 1, 1 - _LEVEL / 2)) * error
    return PairedTest(mean, margin, float(2 * stdtr(pairs - 1, -abs(mean) / error)), pairs)
