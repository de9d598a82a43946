"""The tree of bases, through Python and the command."""

import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.tree import TreeLevel
from nmfexplorer.project.archive import read_project
from nmfexplorer.runtime.errors import InputError
from tests.support.cli import run, run_json
from tests.support.collections import synthetic_folder

SMALL = {"terms": 60, "rank": 4}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = sorted(synthetic_folder(tmp_path_factory.mktemp("made"), 24).rglob("*.jpg"))
    root = tmp_path_factory.mktemp("tree") / "photos"
    for number, file in enumerate(made):
        place = root / ("north [old]" if number < 10 else "south") / "day"
        place.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, place / f"{number:02}.jpg")
    return root


@pytest.fixture
def photos(folder):
    return nmfexplorer.open_collection(folder)


@pytest.fixture
def bases(photos):
    return nmfexplorer.discover(photos, **SMALL)


def forbid_fits(monkeypatch):
    monkeypatch.setattr(Discoverer, "fit", lambda *_: pytest.fail("it was fitted again"))


@pytest.mark.parametrize("kind", ["kinds", "parts"])
def test_the_bases_inside_one_are_numbered_from_one_and_stay_within_it(photos, bases, kind):
    inner = bases.inside(1, 3, kind=kind)
    assert len(inner) == 3 and inner.card_numbers == [1, 2, 3]
    assert inner.H.shape == (3, 24) and inner.V.shape == (len(inner.W), 24)
    assert inner.montage(1).width and inner.segments(1)
    seen = set()
    for path in photos.paths[:8]:
        labels = inner.label_map(path)
        assert not labels[bases.label_map(path) != 1].any()
        seen |= set(np.unique(labels))
    assert len(seen - {0}) > 1 and seen <= {0, 1, 2, 3}


def test_each_level_has_its_own_names_and_steering_which_are_saved_and_undone(
    photos, bases, tmp_path, monkeypatch
):
    inner = bases.inside(2, 3).rename(1, "pale").pin(2)
    deep = inner.inside("pale", 2).rename(2, "palest")
    top = nmfexplorer.discover(photos)
    assert not top.steered and not any(top.names) and np.array_equal(top.W, bases.W)
    photos.save(tmp_path / "tree.nmfx")

    forbid_fits(monkeypatch)
    again = nmfexplorer.open_collection(tmp_path / "tree.nmfx")
    kinds = nmfexplorer.discover(again).inside(2)
    assert kinds.names == inner.names and kinds.steered == inner.steered
    assert np.array_equal(kinds.H, inner.H)
    assert kinds.inside("pale").names == deep.names == ["", "palest"]
    again.undo()
    assert nmfexplorer.discover(again).inside(2).inside("pale").names == ["", ""]


def test_a_name_inside_follows_its_parent_into_another_fit(photos, bases):
    named = bases.rename(1, "outer").inside("outer", 2).rename(1, "inner")
    other = nmfexplorer.discover(photos, rank=5).inside("outer")
    assert np.corrcoef(other.H[other.names.index("inner")], named.H[0])[0, 1] > 0.8


def test_a_damaged_fit_of_a_level_is_made_again_with_its_names(photos, bases, tmp_path):
    inner = bases.inside(1, 2).rename(2, "kept")
    photos.save(whole := tmp_path / "whole.nmfx")
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "bad.nmfx", "w") as new:
        for name in old.namelist():
            is_hit = name.startswith("levels/") and name.endswith("/W.npy")
            new.writestr(name, b"not an array" if is_hit else old.read(name))
    assert "inside bases" in read_project(tmp_path / "bad.nmfx")[0].notices[0]
    with pytest.warns(UserWarning, match="inside bases"):
        again = nmfexplorer.open_collection(tmp_path / "bad.nmfx")
    assert nmfexplorer.discover(again).inside(1).names == inner.names


def test_two_programs_keep_the_names_that_each_gave_inside_one_basis(photos, bases, tmp_path):
    bases.rename(1, "outer")
    photos.save(path := tmp_path / "both.nmfx")
    programs = [nmfexplorer.open_collection(path) for _ in range(2)]
    for number, each in enumerate(programs, 1):
        nmfexplorer.discover(each).inside(1, 3).rename(number, f"name {number}")
    for each in programs:
        each.save(path)
    assert nmfexplorer.discover(path).inside(1).names == ["name 1", "name 2", ""]


def test_removing_a_level_takes_those_inside_it_and_undo_brings_them_back(photos, bases):
    bases.inside(1, 2).rename(1, "middle").inside(1, 2).rename(1, "deep")
    session = photos._session
    before = session.edits
    session.remove_level(TreeLevel(0).key_among(before.levels))
    assert not (session.edits.levels or session.edits.names or session.edits.anchors)
    session.undo()
    assert session.edits == before


@pytest.mark.parametrize("pattern", ["north [old]", "NORTH*/day", "./north [old]/*", "0?.jpg"])
def test_some_photos_give_the_bases_of_a_folder_that_holds_them_alone(folder, photos, pattern):
    alone = nmfexplorer.discover(folder / "north [old]", **SMALL)
    some = nmfexplorer.discover(photos, only=pattern, **SMALL)
    assert np.array_equal(some.W, alone.W) and np.array_equal(some.H[:, :10], alone.H)
    assert not some.H[:, 10:].any() and not some.label_map(photos.paths[-1]).any()


def test_the_command_writes_a_level_for_just_its_photos_and_saves_it(
    folder, photos, tmp_path, monkeypatch
):
    place = "--only", "south", "--inside", 2, "--rank", 2, "--terms", 60
    out, project = tmp_path / "out", tmp_path / "saved.nmfx"
    printed = run_json("discover", folder, *place, "--label-maps", "--out", out, "--save", project)
    inner = nmfexplorer.discover(photos, only="south", terms=60).inside(2, 2)
    assert [each["basis"] for each in printed["bases"]] == [1, 2]
    assert printed["label_maps"] == 14 and printed["settings"]["rank"] == 2
    for path in photos.paths[10:]:
        assert np.array_equal(Image.open(out / "maps" / f"{path}.png"), inner.label_map(path))
    forbid_fits(monkeypatch)
    again = run_json("discover", project, *place[:4], "--out", tmp_path / "again")
    assert again["bases"] == printed["bases"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--only", "west"], "fits west"),
        (["--only", " "], "patterns"),
        (["--as", "parts"], "--inside"),
        (["--inside", "1", "--as", "bits"], "kinds or parts"),
        (["--inside", "99"], "no basis 99"),
        (["--inside", "1", "--rank", "0"], "rank"),
    ],
)
def test_the_command_refuses_a_wrong_level_and_writes_nothing(folder, tmp_path, options, reason):
    outcome = run("discover", folder, "--terms", 60, *options, "--out", tmp_path / "out")
    assert outcome.status == 2 and reason in outcome.err.lower()
    assert not (tmp_path / "out").exists()


def test_a_level_cannot_have_other_features_than_its_parent(bases):
    with pytest.raises(InputError, match="share its features"):
        bases.inside(1, features="sift")
