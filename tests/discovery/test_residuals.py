"""What the bases leave unexplained, with stand-ins for the networks."""

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import nnls

import nmfexplorer
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.residuals import BasisDirections, residuals
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.linalg import unit
from nmfexplorer.runtime.progress import Progress
from tests.support import colour_models
from tests.support.discovery import chosen, indexed

QUIET = Progress()


def test_residuals_are_those_of_non_negative_least_squares():
    random = np.random.default_rng(0)
    W, rows = random.random((12, 4)) ** 3, random.normal(0.5, size=(30, 12))
    expected = [(nnls(W, row)[1] / np.linalg.norm(row)) ** 2 for row in rows]
    assert residuals(W, rows) == pytest.approx(expected, abs=1e-4)
    assert residuals(W, np.array([np.zeros(12), 7 * W[:, 1]])) == pytest.approx([1, 0], abs=1e-5)


def test_a_descriptor_far_from_every_term_is_unexplained_though_one_term_is_nearest():
    random = np.random.default_rng(0)
    things = np.eye(40)[:4]
    centres = unit(things[:3].repeat(10, axis=0) + 0.08 * random.normal(size=(30, 40)))
    W = unit(np.eye(3).repeat(10, axis=1)).T[:, :2]
    directions = BasisDirections(W, Weighting(np.ones(30), 0.5), centres)
    known, also_known, without_a_basis, never_seen = directions.residuals(things)
    assert max(known, also_known) < 0.05 and min(without_a_basis, never_seen) > 0.9


def test_a_strange_half_of_a_new_photo_is_unexplained_without_a_network(index, tmp_path):
    bases = Discoverer(index).fit(chosen(rank=12), QUIET)
    with Image.open(index.photos[0].file) as picture:
        picture.paste((255, 0, 255), (picture.width // 2, 0, *picture.size))
        picture.save(tmp_path / "half.png")
    alone = index_photos([read_photo(tmp_path / "half.png")], index.vocabulary, QUIET)
    left, right = np.array_split(Discoverer(alone).unexplained_map(bases, 0), 2, axis=1)
    assert right.mean() > 0.9 and left.mean() < 0.5


@pytest.mark.parametrize(
    ("features", "method"), [("dinov2", "auto"), ("dinov2", "nmf"), ("colour-texture", "auto")]
)
def test_more_bases_leave_less_unexplained_and_a_level_only_its_parent(
    scenes, features, method, monkeypatch
):
    colour_models.install(monkeypatch).here.add("dinov2")
    finder = Discoverer(indexed(scenes, features, 40))
    few, many = (finder.fit(chosen(method, rank), QUIET) for rank in (2, 10))
    left = finder.unexplained(few, QUIET)
    assert left.shape == (len(scenes),) and 0 <= left.min() <= left.max() <= 1
    assert finder.unexplained(many, QUIET).mean() < left.mean() - 0.05
    child = finder.inside(few, 0, "kinds")
    inner = child.unexplained(child.fit(chosen(method, 2), QUIET), QUIET)
    painted = [(finder.basis_labels(few, photo) == 0).mean() for photo in range(len(scenes))]
    assert (inner <= np.array(painted) + 0.02).all()


def test_without_positions_it_is_the_residual_of_each_column(scenes):
    photos = nmfexplorer.open_collection(scenes[0].file.parents[1])
    X = np.random.default_rng(0).random((len(photos), 9)) ** 4
    bases = nmfexplorer.discover(photos, features=X, rank=3)
    expected = [(nnls(bases.W, v)[1] / np.linalg.norm(v)) ** 2 for v in bases.V.T]
    assert bases.unexplained == pytest.approx(expected, abs=1e-3)
