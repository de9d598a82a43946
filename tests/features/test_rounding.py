import numpy as np
import pytest

from nmfexplorer.features.rounding import restored, rounded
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
