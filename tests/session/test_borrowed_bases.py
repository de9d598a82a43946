"""Applying bases, unchanged, to other photos."""

import shutil

import numpy as np
import pytest
from scipy.optimize import nnls

import nmfexplorer
from nmfexplorer import InputError
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.samples.faces import paint_face
from tests.support import colour_models
from tests.support.cli import run, run_json
from tests.support.collections import synthetic_folder
from tests.support.faces import face_folder
from tests.support.grids import backbone, bases_of_things, grids_of, halves_folder


@pytest.fixture(autouse=True)
def _stand_ins(monkeypatch):
    colour_models.install(monkeypatch).here.update(["dinov2", "siglip2"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("lender") / "scenes", 10)


@pytest.fixture
def one(folder, tmp_path):
    """A folder with a copy of the lender's fourth photo alone."""
    (tmp_path / "one").mkdir()
    shutil.copy(folder / nmfexplorer.open_collection(folder).paths[3], tmp_path / "one" / "a.jpg")
    return tmp_path / "one"


@pytest.fixture
def no_fitting(monkeypatch):
    return lambda: monkeypatch.setattr(Discoverer, "fit", None)


@pytest.mark.parametrize("features", ["colour-texture", "dinov2", "dinov2+siglip2", "colour"])
def test_one_photo_gets_what_it_had_among_the_others(folder, one, features, no_fitting):
    photos = nmfexplorer.open_collection(folder)
    bases = nmfexplorer.discover(photos, features=features, rank=4, terms=30).rename(2, "mine")
    inner = bases.inside(int(bases.H[:, 3].argmax()) + 1, 2)
    no_fitting()
    for lent in (bases, inner):
        applied = lent.transform(one)
        np.testing.assert_array_equal(applied.W, lent.W)
        np.testing.assert_allclose(
            applied.H[:, 0], lent.H[:, 3], rtol=0.02, atol=0.02 * lent.H.max()
        )
        assert np.mean(applied.label_map("a.jpg") == lent.label_map(photos.paths[3])) > 0.98
        assert applied.unexplained[0] == pytest.approx(lent.unexplained[3], abs=0.02)
        assert applied.card_numbers == lent.card_numbers
        assert {s.path for n in range(len(lent)) for s in applied.segments(n + 1)} == {"a.jpg"}
    assert bases.transform(one).names[1] == "mine"
    with pytest.raises(InputError, match="transform"):
        applied.pin(1)


def test_bases_of_some_photos_apply_to_all(folder, no_fitting):
    photos = nmfexplorer.open_collection(folder)
    bases = nmfexplorer.discover(photos, only=photos.paths[:6], rank=3, terms=30)
    no_fitting()
    applied = bases.transform(photos)
    np.testing.assert_allclose(applied.H[:, :6], bases.H[:, :6], atol=1e-3)
    assert applied.H.any(axis=0).all() and len(applied.names) == 3


def test_the_command_keeps_numbers_names_and_the_lender(tmp_path, no_fitting):
    photos = nmfexplorer.open_collection(face_folder(tmp_path / "faces", 20))
    nmfexplorer.discover(photos, features="pixels", rank=3).rename(1, "People|Anna")
    bases = nmfexplorer.discover(photos, rank=6).pin(2).rename(3, "jaw")
    photos.never_export("People")
    photos.save(project := tmp_path / "faces.nmfx")
    own = run_json("discover", project, "--out", tmp_path / "own")["bases"]
    shutil.rmtree(tmp_path / "faces")
    before, other = project.read_bytes(), face_folder(tmp_path / "other", 2, first=50)
    no_fitting()
    command = "discover", other, "--model", project, "--out", tmp_path / "out"
    document = run_json(*command, "--label-maps", "--save", tmp_path / "other.nmfx")
    again = run_json("discover", tmp_path / "other.nmfx", "--out", tmp_path / "again")
    for each in (document, again):
        assert [(b["basis"], b["name"]) for b in each["bases"]] == [
            (b["basis"], b["name"]) for b in own
        ]
    assert "Anna" not in str(document) and "jaw" in str(document)
    assert project.read_bytes() == before and document["label_maps"] == 2
    for image, number in zip(document["images"], (50, 51), strict=True):
        face = paint_face(number).ravel() / 255
        weights, error = nnls(bases.W, face)
        assert image["path"] == f"{number:03}.png"
        np.testing.assert_allclose(image["weights"], weights, atol=1e-2)
        assert image["unexplained"] == pytest.approx(error**2 / (face @ face), abs=1e-3)
    for refit in (("--rank", 2), ("--features", "sift"), ("--only", "*"), ("--inside", "jaw")):
        outcome = run(*command, *refit)
        assert outcome.status == 2 and "--model" in outcome.err


def test_the_command_applies_a_saved_level(folder, one, tmp_path, no_fitting):
    project, out = tmp_path / "p.nmfx", ("--out", tmp_path / "out")
    run_json("discover", folder, "--terms", 30, "--inside", 1, "--rank", 2, *out, "--save", project)
    inner = nmfexplorer.discover(project).inside(1)
    no_fitting()
    (image,) = run_json("discover", one, "--model", project, "--inside", 1, *out)["images"]
    np.testing.assert_allclose(image["weights"], inner.H[:, 3], atol=1e-3)


def test_own_grids_and_vectors_apply_to_other_photos(tmp_path):
    first, other = halves_folder(tmp_path / "a", 9), halves_folder(tmp_path / "b", 3, first=20)
    for name in ("a", "b"):
        np.savez(tmp_path / f"{name}.npz", **grids_of(tmp_path / name))
    photos, paths = nmfexplorer.open_collection(first), list(grids_of(other))
    bases = nmfexplorer.discover(photos, features=backbone, rank=3, terms=12)
    applied = bases.transform(other)
    assert bases_of_things(applied, paths) == bases_of_things(bases, photos.paths)

    from_file = nmfexplorer.discover(photos, features=tmp_path / "a.npz", rank=3, terms=12)
    with pytest.raises(InputError, match="features of your own"):
        from_file.transform(other)
    grids = np.array(list(grids_of(other).values()))
    np.testing.assert_array_equal(from_file.transform(other, features=grids).H, applied.H)
    with pytest.raises(InputError, match="have 9 values"):
        from_file.transform(other, features=grids[..., :9])
    from_file.rename(1, "one")
    photos.save(tmp_path / "p.nmfx")
    (tmp_path / "a.npz").unlink()
    options = "--model", tmp_path / "p.nmfx", "--features", tmp_path / "b.npz"
    images = run_json("discover", other, *options, "--out", tmp_path / "out")["images"]
    np.testing.assert_allclose([each["weights"] for each in images], applied.H.T, atol=1e-6)

    def vector(image):
        return np.abs(backbone(image)).mean(axis=(0, 1))

    whole = nmfexplorer.discover(first, features=vector, rank=2)
    rows = np.abs(grids).mean(axis=(1, 2))
    wanted = np.transpose([nnls(whole.W, row)[0] for row in rows])
    np.testing.assert_allclose(whole.transform(other).H, wanted, atol=1e-3)
    with pytest.raises(InputError, match="12 values a photo"):
        whole.transform(other, features=rows[:, :5])
