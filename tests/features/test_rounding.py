import numpy as np
import pytest

from nmfexplorer.features.rounding import low_rank, restored, rounded
from nmfexplorer.runtime import cache


@pytest.mark.parametrize("step", [0.2, 0.6])
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (30, 1), (30, 8)])
def test_values_come_back_within_half_a_step(step, shape):
    values = np.random.default_rng(0).normal(size=shape) + np.arange(shape[1])
    found = restored(rounded(values, step))
    assert found.shape == shape and found.dtype == np.float32
    if len(values):
        spread = (values - values.mean(axis=0)).std()
        assert np.abs(found - values).max() <= step * spread / 2 + 1e-3


def test_rows_that_are_alike_are_stored_as_changes_with_no_further_loss():
    values = np.random.default_rng(0).normal(size=(200, 8)).cumsum(axis=0)
    values[[50, 51], 0] = 400, -400  # a change that 8 bits cannot hold
    stored = rounded(values, 0.1)
    unit = stored["unit"]
    assert "changes" in stored and np.abs(restored(stored) - values).max() <= unit / 2 + 1e-3


def test_one_huge_value_does_not_overflow():
    values = np.zeros((500, 100))
    values[3, 4] = 1000
    assert np.allclose(restored(rounded(values, 0.2)), values, atol=4)


def test_the_cache_keeps_rounded_values_near_their_entropy(tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path))
    values, step = np.random.default_rng(0).normal(size=(588, 384)), 0.5
    cache.store(cache.fingerprint("tokens"), rounded(values, step))
    stored = sum(file.stat().st_size for file in tmp_path.glob("entries/*/*"))
    entropy = np.log2(np.sqrt(2 * np.pi * np.e) / step)
    assert entropy < 8 * stored / values.size < entropy + 0.25


@pytest.mark.parametrize("seed", range(3))
def test_low_rank_coding_is_nearly_as_good_as_the_truncated_svd(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(300, 60)) * 0.85 ** np.arange(60) @ random.normal(size=(60, 200))
    values += random.normal(size=200)
    least_error = np.linalg.norm(np.linalg.svdvals(values - values.mean(axis=0))[12:])
    error = np.linalg.norm(restored(low_rank(values, 0.2, 12)) - values)
    assert least_error <= error < 1.15 * least_error


@pytest.mark.parametrize("scale", [1e-6, 1, 1e4])
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (1, 50), (30, 1), (30, 8), (8, 30)])
def test_low_rank_coding_takes_any_shape_and_scale(shape, scale):
    values = scale * (np.random.default_rng(0).normal(size=shape) + 3)
    found = restored(low_rank(values, 0.05, 16))
    assert found.shape == shape and found.dtype == np.float32
    assert np.allclose(found, values, rtol=0, atol=0.15 * scale)


@pytest.mark.parametrize("level", [0, 2])
def test_low_rank_coding_keeps_equal_rows_and_one_huge_value(level):
    values = np.full((500, 100), float(level))
    assert np.allclose(restored(low_rank(values, 0.2, 8)), values, atol=1e-5)
    values[3, 4] = 1000
    assert np.allclose(restored(low_rank(values, 0.2, 8)), values, atol=4)
