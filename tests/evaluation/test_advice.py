import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.evaluation.advice import Advice, advise
from nmfexplorer.factorisation.matching import agreement, basis_stability
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.matrices import planted, planted_factors

ANY = FitSettings(1)


def overlapping(rank):
    """Uniform factors, whose bases are much alike and cannot be told apart uniquely."""
    random = np.random.default_rng(rank)
    V = random.random((150, rank)) @ random.random((rank, 120))
    return np.maximum(V + 0.2 * V.std() * random.standard_normal(V.shape), 0)


@pytest.mark.parametrize("rank", [5, 10, 20])
@pytest.mark.parametrize("make", [overlapping, lambda r: planted(r, 150, 120, noise=0.3)])
def test_the_advice_is_within_a_fifth_of_a_known_rank(make, rank):
    advice = advise(make(rank), ANY, Progress(), highest=40)
    assert abs(advice.suggested - rank) <= rank / 5
    errors = {point.rank: point.error for point in advice.points}
    assert errors[1] > errors[advice.suggested] < errors[40]
    assert not advice.at_limit


def test_points_are_published_as_they_finish_and_only_the_end_suggests():
    seen = []
    advice = advise(planted(4, noise=0.1), ANY, Progress(on_partial=seen.append), highest=8)
    assert [len(each.points) for each in seen] == list(range(1, len(advice.points) + 1))
    assert {each.suggested for each in seen} == {None}
    assert Advice.from_json(advice.to_json()) == advice


def test_says_when_it_ran_out_of_ranks():
    assert advise(planted(12, noise=0.05), ANY, Progress(), highest=3).at_limit


def test_jobs_form_and_empty_photos_change_nothing(monkeypatch):
    V = planted(4, noise=0.1)
    monkeypatch.setattr(pool, "_requested_jobs", 1)
    alone = advise(V, ANY, Progress(), highest=6)
    monkeypatch.setattr(pool, "_requested_jobs", 3)
    assert advise(sparse.csr_array(np.pad(V, [(0, 0), (0, 9)])), ANY, Progress(), 6) == alone


def test_the_smallest_collection_gets_advice_and_a_smaller_one_a_reason():
    assert advise(np.ones((5, 5)), ANY, Progress()).suggested == 1
    with pytest.raises(InputError, match="4 usable photos"):
        advise(np.ones((30, 4)), ANY, Progress())


def test_stability_singles_out_the_basis_that_others_lack():
    W = np.eye(6)[:, :3]
    others = [np.eye(6)[:, [1, 0, 2]], np.eye(6)[:, [5, 1, 0]]]
    np.testing.assert_allclose(basis_stability(W, others), [1, 1, 0.5])
    assert agreement([W, *others]) == pytest.approx(7 / 9)
    other = planted_factors(4)[0]
    assert agreement([other, other[:, ::-1]]) == pytest.approx(1)
