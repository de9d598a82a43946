from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from nmfexplorer.factorisation import blocks, target
from nmfexplorer.factorisation.fit import factorise
from nmfexplorer.factorisation.matching import match_bases
from nmfexplorer.factorisation.model import Factorisation, Pass
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.factorisation.sharing import shared_stages
from nmfexplorer.factorisation.solvers import hals
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.matrices import planted, planted_factors, relative_error, thin


def fit(V, *settings, start=None, **more):
    return factorise(V, FitSettings(*settings, **more), Progress(), start)


def identical(a, b):
    return np.array_equal(a.W, b.W) and np.array_equal(a.H, b.H) and a.errors == b.errors


def test_finds_planted_bases():
    W, _ = planted_factors(6)
    assert min(match_bases(W, fit(planted(6, noise=0.05), 6).W).cosines) > 0.99


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("V", [planted(5, noise=0.3), thin()], ids=["dense", "sparse"])
def test_the_form_of_the_input_changes_no_bit_and_is_not_changed(solver, V):
    forms = [V.copy(), np.asfortranarray(V), sparse.csr_matrix(V), sparse.csc_array(V)]
    first, *others = (fit(form, 4, solver=solver, max_iter=5) for form in forms)
    assert all(identical(first, other) for other in others)
    assert all(np.array_equal(sparse.csr_array(form).toarray(), V) for form in forms)


@pytest.mark.parametrize(
    ("V", "copied"),
    [*((planted(9, 200, 1500, noise=0.3), copied) for copied in (1e9, 0)), (thin(80, 3000), 0)],
    ids=["strips", "dense", "sparse"],
)
def test_blocks_are_right_and_threads_change_no_bit(V, copied, monkeypatch):
    monkeypatch.setattr(blocks, "_BYTES_WORTH_COPYING", copied)
    monkeypatch.setattr(blocks, "_COST_OF_BLOCK", 1)
    monkeypatch.setattr(target, "_COST_WORTH_SHARING", 1)
    assert len(blocks.cut_into_blocks(target.Target(V, Progress()).V)) > 2
    fits = []
    for threads in (1, 3):
        monkeypatch.setattr(pool, "_requested_jobs", threads)
        with threadpool_limits(threads):
            fits.append(fit(V, 9, max_iter=4))
    assert identical(*fits)
    assert fits[0].errors[-1] == pytest.approx(relative_error(V, fits[0].W, fits[0].H), rel=1e-4)


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_extreme_units_only_scale_the_weights(scale):
    V = planted(4, noise=0.1)
    plain, scaled = fit(V, 4), fit(V * scale, 4)
    assert np.array_equal(plain.W, scaled.W)
    np.testing.assert_allclose(scaled.H / scale, plain.H, atol=1e-6)


def test_sharing_stages_saves_work_and_changes_no_bit(monkeypatch):
    matrices = planted(20, noise=0.3), planted(20, noise=0.4), thin(), thin(seed=1)
    cases = [
        (V, FitSettings(rank, *wanted, seed=seed, max_iter=2))
        for V in matrices
        for rank in (17, 5, 8, 26)
        for wanted, seed in (((), 0), ((), 1), ((0.6,), 0), ((None, 0.6), 0))
    ]
    sweeps = Mock(wraps=hals.sweep)
    monkeypatch.setattr(hals, "sweep", sweeps)

    def fit_all():
        sweeps.reset_mock()
        return [factorise(*case, Progress()) for case in cases], sweeps.call_count

    alone, work = fit_all()
    with shared_stages.sharing():
        shared, less_work = fit_all()
    assert all(map(identical, alone, shared))
    assert less_work < 0.7 * work
    assert fit_all()[1] == work


def test_seeds_differ():
    V = planted(20, noise=1)
    assert not np.allclose(fit(V, 8).W, fit(V, 8, seed=1).W, atol=0.01)


def test_neighbouring_ranks_keep_their_bases_where_seeds_do_not():
    V = planted(60, 200, 300, noise=0.5)

    def kept(a, b):
        return sum(cosine > 0.9 for cosine in match_bases(a.W, b.W).cosines)

    fits = [fit(V, 18, seed=seed) for seed in range(4)]
    across_ranks = [kept(fit(V, 19, seed=seed), fits[seed]) for seed in range(4)]
    across_seeds = [kept(fits[seed - 1], fits[seed]) for seed in range(4)]
    assert np.mean(across_ranks) > max(np.mean(across_seeds), 14)


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_pass_is_published_and_zero_tolerance_runs_them_all(solver):
    seen = []
    settings = FitSettings(1, solver=solver, max_iter=25, tol=0)
    found = factorise(planted(1), settings, Progress(on_partial=seen.append))
    assert len(seen) == 25
    assert seen == [Pass(number, error) for number, error in enumerate(found.errors, 1)]


@pytest.mark.parametrize("solver", SOLVERS)
def test_cancelling_stops_at_that_pass(solver):
    seen = []

    def listen(latest):
        seen.append(latest)
        if latest.number == 3:
            progress.cancel()

    progress = Progress(on_partial=listen)
    with pytest.raises(Cancelled):
        factorise(planted(5), FitSettings(5, solver=solver, tol=0), progress)
    assert len(seen) == 3


@pytest.mark.parametrize("rank", [3, 9, 10, 11, 14])
def test_a_few_warm_passes_come_close_to_the_settled_fit(rank):
    V = planted(25, 100, 120, noise=0.2)
    quick = fit(V, rank, start=fit(V, 10), max_iter=6)
    assert quick.rank == rank
    assert quick.errors[-1] < 1.05 * fit(V, rank).errors[-1]


def test_shrinking_drops_a_duplicate_rather_than_a_light_basis():
    W, H = planted_factors(3)
    H[2] /= 20
    doubled = Factorisation(W[:, [0, 0, 1, 2]], np.vstack([H[0] / 2, H[0] / 2, H[1], H[2]]))
    assert fit(W @ H, 3, start=doubled, max_iter=2).errors[-1] < 0.005


def test_a_start_may_have_other_photos_and_is_ignored_with_other_terms():
    V = planted(5, noise=0.1)
    earlier = fit(V[:, :30], 5)
    assert fit(V, 5, start=earlier, max_iter=6).errors[-1] < 1.02 * fit(V, 5).errors[-1]
    assert identical(fit(V[:40], 5, start=earlier), fit(V[:40], 5))


def test_empty_photos_get_no_weight():
    V = planted(3)
    V[:, 7] = 0
    assert not fit(V, 3).H[:, 7].any()
    assert not fit(np.zeros((4, 3)), 2).H.any()


def test_a_fit_survives_storage():
    found = fit(planted(3), 3)
    assert identical(Factorisation.from_arrays(found.to_arrays()), found)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_impossible_entries_are_refused(value, form):
    V = thin()
    V[2, 3] = value
    with pytest.raises(InputError, match="non-negative"):
        fit(form(V), 2)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"rank": 51}, "at most 50"),
        ({"rank": 0}, "at least 1"),
        ({"rank": 2.5}, "whole number"),
        ({"seed": -1}, "at least 0"),
        ({"max_iter": 0}, "at least 1"),
        ({"tol": -1}, "at least 0"),
        ({"sparseness_w": 1.5}, "from 0 to 1"),
        ({"sparseness_h": float("nan")}, "from 0 to 1"),
        ({"solver": "magic"}, "Choose hals"),
        ({"solver": "multiplicative", "sparseness_w": 0.5}, "Use hals or hoyer"),
    ],
)
def test_bad_settings_name_their_remedy(settings, remedy):
    with pytest.raises(InputError, match=remedy):
        fit(planted(3), **({"rank": 2} | settings))
