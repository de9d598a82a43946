import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from nmfexplorer.features.kmeans import centre_search, kmeans
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import Cancelled
from nmfexplorer.runtime.progress import Progress


def cloud(count, seed=0):
    """Points that, like descriptors, vary much more in some directions than in others."""
    points = np.random.default_rng(seed).normal(size=(count, 24)) / np.arange(1, 25)
    return points.astype(np.float32)


def test_a_small_vocabulary_is_searched_exactly():
    centres, points = cloud(300), cloud(2000, seed=1)
    assert np.array_equal(centre_search(centres).nearest(points), cdist(points, centres).argmin(1))


def test_shortlists_nearly_always_hold_the_nearest_centre():
    centres, points = cloud(2000), cloud(2000, seed=1)
    search = centre_search(centres)
    assert np.mean(search.nearest(points) == cdist(points, centres).argmin(1)) > 0.95
    assert np.array_equal(search.nearest(centres), np.arange(2000))
    assert len(search.nearest(points[:0])) == 0


@pytest.mark.parametrize(("size", "count"), [(4000, 40), (8000, 1300)])
def test_centres_fit_about_as_well_as_those_of_scikit_learn(size, count):
    points = cloud(size)
    ours = cdist(points, kmeans(points, count, 0, Progress()), "sqeuclidean").min(1).sum()
    assert ours < 1.12 * KMeans(count, random_state=0).fit(points).inertia_


@given(st.integers(1, 30), st.integers(1, 40), st.integers(1, 30), st.integers(0, 9))
def test_there_are_as_many_centres_as_the_points_allow(distinct, count, copies, seed):
    points = np.repeat(cloud(distinct), copies, axis=0)
    centres = kmeans(points, count, seed, Progress())
    assert len(centres) == min(distinct, count)
    assert np.isfinite(centres).all()


def test_centres_depend_on_the_seed_and_not_on_the_workers(monkeypatch):
    def run(jobs, seed):
        monkeypatch.setattr(pool, "_requested_jobs", jobs)
        return kmeans(cloud(20_000), 30, seed, Progress())

    assert np.array_equal(run(1, seed=0), run(3, seed=0))
    assert not np.array_equal(run(1, seed=0), run(1, seed=1))


def test_it_can_be_cancelled():
    progress = Progress(on_status=lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        kmeans(cloud(1000), 30, 0, progress)
