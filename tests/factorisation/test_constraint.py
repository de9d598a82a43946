import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize

from nmfexplorer.factorisation.constraint import constrain, norm_ratio, sparse_direction
from nmfexplorer.factorisation.model import sparseness


def optimised(x, ratio):
    """The nearest point by a general optimiser, from several starts as the set is not convex."""
    constraint = {"type": "eq", "fun": lambda y: y.sum() - ratio * np.linalg.norm(y)}
    random = np.random.default_rng(0)
    answers = [
        minimize(
            lambda y: np.square(y - x).sum(),
            np.abs(x) + random.random(len(x)),
            jac=lambda y: 2 * (y - x),
            method="SLSQP",
            bounds=[(0, None)] * len(x),
            constraints=constraint,
            options={"ftol": 1e-12, "maxiter": 300},
        )
        for _ in range(6)
    ]
    return min((each for each in answers if each.success), key=lambda each: each.fun).x


@pytest.mark.parametrize("wanted", [0.1, 0.4, 0.7, 0.9])
@pytest.mark.parametrize("seed", range(3))
def test_projection_agrees_with_a_general_optimiser(wanted, seed):
    x = np.random.default_rng(seed).normal(0.8, 1, 12)
    ratio, ours = norm_ratio(wanted, len(x)), x.copy()
    constrain(ours, ratio)
    np.testing.assert_allclose(ours, optimised(x, ratio), atol=1e-4)


awkward = st.sampled_from([0.0, 1.0, 1.0000001192092896, -1.0, 2.0])
vectors = arrays(np.float32, st.integers(2, 40), elements=awkward | st.floats(-1e6, 1e6, width=32))


@given(vectors, st.sampled_from([0.0, 1.0]) | st.floats(0, 1))
def test_any_vector_gets_a_unit_direction_of_exactly_that_sparseness(x, wanted):
    direction = sparse_direction(x, norm_ratio(wanted, len(x)))
    assert direction.min() >= 0
    assert np.linalg.norm(direction) == pytest.approx(1)
    assert sparseness(direction[None])[0] == pytest.approx(wanted, abs=1e-6)


@given(vectors, st.floats(0, 1))
def test_a_larger_entry_never_gets_less(x, wanted):
    direction = sparse_direction(x, norm_ratio(wanted, len(x)))
    larger = x[:, None] > x[None, :]
    assert (direction[:, None] >= direction[None, :])[larger].all()


def test_a_vector_that_meets_the_constraint_stays():
    x = np.random.default_rng(0).gamma(0.3, 1, 200)
    moved = x.copy()
    constrain(moved, norm_ratio(sparseness(x[None])[0], len(x)))
    np.testing.assert_allclose(moved, x, atol=1e-9)


def test_the_measure_runs_from_flat_to_single():
    rows = np.array([[2.0, 2, 2, 2], [0, 5, 0, 0], [1, 1, 0, 0]])
    np.testing.assert_allclose(sparseness(rows), [0, 1, 2 - 2**0.5])
