import pytest

from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.papers.claims import alike, beats, near_the_best


def result(*e_ns):
    splits = tuple(Scores(*[0.0] * len(Scores._fields))._replace(e_ns=value) for value in e_ns)
    return Result(AnnotationSettings("vsm"), Decision(neighbours=1), splits)


@pytest.mark.parametrize(
    ("first", "is_better", "is_level"),
    [
        ((0.50, 0.61, 0.70), "holds", "does not hold"),
        ((0.405, 0.506, 0.605), "holds", "holds"),
        ((0.30, 0.41, 0.50), "does not hold", "does not hold"),
        ((0.50, 0.40, 0.60), "unclear", "unclear"),
    ],
)
def test_verdicts_follow_the_paired_difference(first, is_better, is_level):
    pair = result(*first), result(0.4, 0.5, 0.6)
    assert (beats("", *pair).verdict, alike("", *pair).verdict) == (is_better, is_level)


def test_one_split_decides_nothing():
    assert beats("", result(0.9), result(0.1)).verdict == "unclear"
    assert near_the_best("", result(0.9), result(0.9)).verdict == "unclear"
