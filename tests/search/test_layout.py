import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.neighbors import NearestNeighbors

from nmfexplorer.features import graph
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.layout import lay_out, snap_to_grid


def clusters(count, groups, width):
    random = np.random.default_rng(0)
    labels = random.integers(groups, size=count)
    rows = random.gamma(0.3, size=(groups, width))[labels] + random.gamma(0.1, size=(count, width))
    return rows.astype(np.float32), labels


@pytest.mark.parametrize(("candidates", "least_found"), [(6000, 0.999), (600, 0.9)])
def test_the_graph_agrees_with_scikit_learn(monkeypatch, candidates, least_found):
    monkeypatch.setattr(graph, "_CANDIDATES", candidates)
    monkeypatch.setattr(graph, "_PHOTOS_PER_CELL", 40)
    rows = unit_rows(clusters(2000, 12, 120)[0])
    expected = NearestNeighbors(n_neighbors=5).fit(rows).kneighbors(return_distance=False)
    found = graph.build_graph(rows, 5, Progress()).neighbours
    assert (found[:, :, None] == expected[:, None]).any(axis=2).mean() >= least_found


@given(arrays(float, st.tuples(st.integers(1, 60), st.just(2)), elements=st.integers(-5, 5)))
def test_no_two_points_share_a_cell(points):
    cells = snap_to_grid(points)
    assert len(np.unique(cells, axis=0)) == len(points) and cells.min() == 0


def test_neighbours_on_the_map_are_alike_and_the_map_is_repeatable():
    rows, labels = clusters(600, 6, 20)
    cells = lay_out(rows.T, Progress())
    beside = NearestNeighbors(n_neighbors=4).fit(cells).kneighbors(return_distance=False)
    assert (labels[beside] == labels[:, None]).mean() > 0.8
    np.testing.assert_array_equal(cells, lay_out(rows.T, Progress()))


@pytest.mark.parametrize("H", [np.ones((1, 1)), np.zeros((3, 9)), np.ones((1, 30))])
def test_tiny_and_featureless_collections_get_a_map(H):
    assert len(np.unique(lay_out(H, Progress()), axis=0)) == H.shape[1]
