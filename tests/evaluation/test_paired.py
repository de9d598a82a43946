import numpy as np
import pytest
from scipy import stats

from nmfexplorer.evaluation.paired import PairedTest, paired_test
from nmfexplorer.evaluation.splits import SplitPositions


def test_independent_pairs_get_students_test():
    first, second = np.random.default_rng(0).normal([[0], [0.6]], 1, (2, 30))
    ours, expected = paired_test(first, second), stats.ttest_rel(second, first)
    assert ours.p_value == pytest.approx(expected.pvalue)
    interval = ours.difference - ours.margin, ours.difference + ours.margin
    assert interval == pytest.approx(tuple(expected.confidence_interval()))


def test_overlapping_splits_do_not_turn_the_luck_of_one_collection_into_a_finding():
    random = np.random.default_rng(0)
    splits = [SplitPositions(*random.permutation(100).reshape(2, 50)) for _ in range(30)]

    def share_found(true_gain, told):
        """Of many collections, in which each photo favours one setting by chance."""
        collections = random.normal(true_gain, 1, (300, 100))
        gains = [[photos[split.test].mean() for split in splits] for photos in collections]
        return np.mean([paired_test(np.zeros(30), each, told).significant for each in gains])

    assert share_found(0, ()) > 0.5
    assert share_found(0, splits) < 0.09
    assert share_found(0.4, splits) > 0.9


def test_degenerate_pairs_give_no_nan():
    assert paired_test([0.25], [0.75]) == PairedTest(0.5, None, None, 1)
    assert paired_test([0.2, 0.4], [0.2, 0.4]) == PairedTest(0, 0, 1, 2)
    assert paired_test([0, 1], [1, 2]).significant
