"""Outlining any words, and accepting suggestions in bulk, through the commands and Python."""

import json

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from tests.support import colour_models, text_space
from tests.support.cli import run, run_json


@pytest.fixture
def hub(monkeypatch):
    return colour_models.install(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "names.txt").write_text("blue\n\nBlue\nred\n", "utf-8-sig")
    return colour_models.colour_folder(tmp_path / "photos")


def outline(folder, *options):
    out = folder.parent / "out"
    document = run_json(
        "outline", folder, "--names", out.with_name("names.txt"), "--out", out, *options
    )
    return document, {f.name: np.asarray(Image.open(f)) for f in (out / "maps").iterdir()}


def test_a_pixel_holds_the_line_of_its_word_or_zero(hub, folder):
    document, maps = outline(folder, "--outlines", "coco")
    assert sorted(hub.downloads) == ["dinov2", "siglip2"] and document["label_maps"] == 6
    assert document["names"] == [{"name": "blue", "line": 1}, {"name": "red", "line": 4}]
    both = maps["5.png.png"]
    assert both.shape == (120, 165) and (both[:, :76] == 4).all() and (both[:, 84:] == 1).all()
    assert not maps["2.png.png"].any() and outline(folder, "--fill")[1]["2.png.png"].all()
    coco = json.loads((folder.parent / "out/outlines.json").read_text())
    assert [each["name"] for each in coco["categories"]] == ["blue", "red"]
    assert len(coco["annotations"]) == document["outlines"]["count"] == 5
    photos = nmfexplorer.open_collection(folder)
    assert np.array_equal(photos.outline(folder.parent / "names.txt").label_map("5.png"), both)
    listed = photos.outline(["green", "red"])
    assert listed.names == {1: "green", 2: "red"} and (listed.label_map("0.png") == 2).all()


def test_mistakes_are_refused_before_any_download(hub, folder):
    names, out = folder.parent / "names.txt", folder.parent / "out"
    assert run("outline", folder, "--names", names, "--out", out, "--outlines", "voc").status == 2
    names.write_text("\n")
    outcome = run("outline", folder, "--names", names, "--out", out)
    assert outcome.status == 2 and "names.txt" in outcome.err
    assert not hub.downloads and not out.exists()
    for wrong in ([], 7, None):
        with pytest.raises(nmfexplorer.InputError):
            nmfexplorer.open_collection(folder).outline(wrong)


def test_confident_suggestions_are_accepted_under_a_branch_as_one_edit(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    photos = nmfexplorer.open_collection(folder := text_space.painted_folder(tmp_path / "p"))
    photos.tag("00.png", remove="grass")
    given = photos.accept_suggestions(features="paint")
    assert len(given["tomato"]) == 8 and "00.png" not in given.get("grass", ())
    assert all("Auto|tomato" in photos.keywords[path] for path in given["tomato"])
    photos.undo()
    assert not any(photos.keywords.values())
    command = "annotate", folder, "--features", "paint", "--out", tmp_path / "a.csv"
    assert run(*command, "--accept-under", "Guess").status == 2
    run_json(*command, "--accept-under", "Guess", "--save", project := tmp_path / "a.nmfx")
    saved = nmfexplorer.open_collection(project).keywords
    assert [path for path in saved if "Guess|tomato" in saved[path]] == given["tomato"]
