"""Bases of pixels, which are pictures."""

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import nnls

import nmfexplorer
from nmfexplorer import InputError
from nmfexplorer.features import pictures
from nmfexplorer.samples.faces import COLUMNS, ROWS, paint_face
from tests.support.cli import run_json
from tests.support.faces import face_folder


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return face_folder(tmp_path_factory.mktemp("faces") / "faces", 40)


def discover(folder, **settings):
    return nmfexplorer.discover(folder, features="pixels", **settings)


@pytest.mark.parametrize("method", ["auto", "nmf", "nmfsc", "plsa"])
def test_the_columns_are_the_unweighted_photos(faces, method):
    bases = discover(faces, rank=6, method=method)
    V = np.column_stack([paint_face(number).ravel() for number in range(40)]) / 255
    np.testing.assert_allclose(bases.V, V, atol=1e-6)
    best = np.linalg.norm([nnls(bases.W, column)[1] for column in V.T])
    assert np.linalg.norm(V - bases.W @ bases.H) < 1.03 * best


def test_unexplained_is_the_squared_error(faces):
    bases = discover(faces, rank=6, sparseness=0.6)
    errors = np.square(bases.V - bases.W @ bases.H).sum(axis=0) / np.square(bases.V).sum(axis=0)
    np.testing.assert_allclose(bases.unexplained, errors, atol=1e-3)


def test_sparseness_turns_faces_into_parts(faces):
    whole, parts = (discover(faces, rank=8, sparseness=each) for each in (0.2, 0.75))
    assert np.mean(whole.W > 0) > 0.8 and np.mean(parts.W > 0) < 0.4
    assert np.mean(whole.segments(1)[0].mask) > 2 * np.mean(parts.segments(1)[0].mask)


def test_a_part_that_every_face_has_is_said_to_be_in_every_face(faces, tmp_path):
    options = "--features", "pixels", "--rank", 20, "--sparseness", 0.8, "--out", tmp_path
    heaviest = run_json("discover", faces, *options)["bases"][0]
    assert heaviest["found_in"] == 40


def test_planted_parts_come_back_as_pictures_segments_and_maps(tmp_path):
    parts = np.zeros((3, 12, 18, 3))
    for number in range(3):
        parts[number, :, 6 * number : 6 * number + 6, number] = 1
    weights = np.random.default_rng(0).integers(0, 256, (20, 3))
    weights[:3] = 200 * np.eye(3)
    for number, picture in enumerate(np.tensordot(weights, parts, 1)):
        Image.fromarray(picture.astype(np.uint8)).save(tmp_path / f"{number:02}.png")
    bases = discover(tmp_path, rank=3, method="nmf")
    labels = bases.label_map("10.png")
    for number, part in enumerate(parts):
        basis = labels[0, 6 * number]
        np.testing.assert_allclose(bases.picture(basis), 255 * part, atol=3)
        np.testing.assert_array_equal(labels == basis, part.any(axis=2))
        best = bases.segments(basis)[0]
        assert best.path == f"{number:02}.png" and (best.mask == part.any(axis=2)).all()


def test_mixed_sizes_are_stretched_to_the_usual_shape(tmp_path):
    for number, size in enumerate([(400, 300), (800, 600), (640, 480), (100, 500), (1, 1)]):
        Image.new("RGB", size, (50 * number, 102, 0)).save(tmp_path / f"{number}.png")
    bases = discover(tmp_path, rank=2)
    rows, columns, channels = bases._found.bases.picture_shape
    assert channels == 3 and 4500 < len(bases.V) <= 4800 and abs(columns / rows - 4 / 3) < 0.06
    colours = np.array([[50 * number, 102, 0] for number in range(5)]).T / 255
    assert np.abs(bases.V.reshape(-1, 3, 5) - colours).max() < 1e-3
    assert len(discover(tmp_path, rank=2, terms=36).W) == 36


def test_steering_holds_a_part_and_a_project_keeps_the_pictures(faces, tmp_path):
    photos = nmfexplorer.open_collection(faces)
    bases = discover(photos, rank=5).seed(photos.paths[0], (0, 0.5, 1, 1))
    (seeded,) = bases.steered
    column = bases.W[:, seeded - 1].reshape(ROWS, COLUMNS)
    assert not column[: ROWS // 2].any() and column[ROWS // 2 :].all()
    photos.save(tmp_path / "faces.nmfx")
    again = nmfexplorer.discover(tmp_path / "faces.nmfx")
    np.testing.assert_array_equal(again.W, bases.W)
    assert again.picture(1).size == (COLUMNS, ROWS)
    run_json("discover", tmp_path / "faces.nmfx", "--out", tmp_path / "out")
    written = Image.open(tmp_path / "out" / "pictures" / f"basis-{again.card_numbers[0]:02}.png")
    np.testing.assert_array_equal(written, again.picture(1))


def test_what_cannot_be_done_is_refused(faces, monkeypatch):
    with pytest.raises(InputError, match="cannot be joined"):
        nmfexplorer.discover(faces, features="pixels+sift")
    monkeypatch.setattr(pictures, "_MOST_ENTRIES", 40 * 120)
    assert len(discover(faces, rank=2).W) == 120
    with pytest.raises(InputError, match="at most 120 terms"):
        discover(faces, rank=2, terms=500)
