"""No output replaces a file that we did not write, one that was edited, or one in use."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.export import signatures
from nmfexplorer.export.formats import FORMATS
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.paper_report import open_paper_folder
from nmfexplorer.export.signatures import is_keyword_table, is_picture, is_score_table
from nmfexplorer.papers.model import PAPERS
from nmfexplorer.runtime.errors import InputError
from tests.support.cli import run, run_json
from tests.support.collections import read, synthetic_folder
from tests.support.special_files import link, try_link, try_pipe
from tests.support.tagging import paint

#: Written by release 1. Pictures, pages and segments are cut to their first 1,000 bytes.
RELEASE_1 = Path(__file__).with_name("release-1")
SIGNATURES = {
    signatures.is_keyword_table: {"keywords.csv", "tags.csv"},
    signatures.is_prediction_table: {"tags.csv"},
    signatures.is_score_table: {"sweep.csv", "claims.csv", "table-4.csv", "run-times.csv"},
    signatures.is_picture: {"basis-01.png", "curves-m1.png", "curves-m1.svg"},
    signatures.is_report: {"report.html", "paper.html"},
    signatures.is_segment_file: {"segments.json"},
    signatures.is_matrix_file: {"matrices.npz"},
    signatures.is_cell_file: {"cells.jsonl"},
}
SMALL = "--features colour-texture --terms 30 --repeats 1 --rank 2,3 --sparseness 0.5"
COMMANDS = {
    "discover": "discover --rank 2",
    "annotate": "annotate",
    "sweep": f"sweep {SMALL} --neighbours 1",
    "hardoon": f"reproduce hardoon {SMALL}",
    "tang-lewis": f"reproduce tang-lewis {SMALL}",
    **{name: f"export --format {name}" for name in FORMATS},
}
STRANGERS = {
    ".csv": b"Group,Method,keywords\r\nmine,by hand,sky\r\n",
    ".json": b'{"info": {"description": "mine"}, "images": [], "categories": []}',
    ".jsonl": b'["mine", [1, 2]]\n',
    ".html": b"<!DOCTYPE html><title>My notes on NMF Explorer</title>",
    ".svg": b'<svg xmlns="http://www.w3.org/2000/svg"><title>NMF Explorer</title></svg>',
    ".args": b"-overwrite_original\n",
    ".xmp": b"<notes>not XMP</notes>",
}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("guard") / "scenes", 8)


def command(name, photos, out, *more):
    return run(*COMMANDS[name].split(), photos, "--out", out, *more)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def plant(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".npz":
        np.savez(file, V=np.ones((2, 2)), paths=["a", "b"], W=np.ones(2), H=np.ones(2))
    elif file.suffix in STRANGERS:
        file.write_bytes(STRANGERS[file.suffix])
    else:
        paint(file)
    return file


def write(guard, file, content=b"new", signature=is_keyword_table, **options):
    with guard.writing(file, signature, **options) as stream:
        stream.write(content)


@pytest.mark.parametrize("name", COMMANDS)
def test_earlier_output_is_replaced_and_strangers_under_its_names_are_kept(name, scenes, tmp_path):
    first = tmp_path / "first"
    first.mkdir()
    outcome = command(name, scenes, first)
    assert outcome.status == 0, outcome.err
    if name in PAPERS:  # a second run would be slow, and this checks every one of its names
        open_paper_folder(OutputGuard(), first, PAPERS[name])
    else:
        assert command(name, scenes, first).status == 0
    written = [file.relative_to(first) for file in contents(first)]
    assert written
    for number, relative in enumerate(written):
        out = tmp_path / str(number)
        stranger = plant(out / relative)
        before = contents(out)
        outcome = command(name, scenes, out)
        assert outcome.status == 2 and str(stranger) in outcome.err, relative
        after = contents(out)
        assert after[stranger] == before[stranger]
        assert name == "xmp" or after == before  # one bad sidecar does not stop the others
        if name != "montages":  # the default rank, and so the names, depend on the features
            assert "Finding bases" not in outcome.err and "Scoring" not in outcome.err, relative


@pytest.mark.parametrize("signature", SIGNATURES)
def test_each_kind_that_release_1_wrote_is_recognised_and_no_other(signature):
    def accepts(file):
        with file.open("rb") as stream:
            return signature(stream)

    assert {file.name for file in RELEASE_1.iterdir() if accepts(file)} == SIGNATURES[signature]


def test_a_sweep_goes_on_in_a_folder_of_release_1(scenes, tmp_path):
    for name in ("sweep.csv", "cells.jsonl", "curves-m1.png", "curves-m1.svg"):
        shutil.copy(RELEASE_1 / name, tmp_path)
    stale, mine = tmp_path / "curves-m2.png", plant(tmp_path / "curves-m3.png")
    shutil.copy(RELEASE_1 / "curves-m1.png", stale)
    assert command("sweep", scenes, tmp_path).status == 0
    old, new = ((folder / "cells.jsonl").read_bytes() for folder in (RELEASE_1, tmp_path))
    assert new.startswith(old) and len(new) > len(old)
    assert mine.exists() and not stale.exists()


@pytest.mark.parametrize("name", ["annotate", "csv"])
def test_a_table_that_was_edited_since_is_kept(name, scenes, tmp_path):
    out = tmp_path / "tags.csv"
    assert command(name, scenes, out).status == 0
    lines = out.read_bytes().splitlines(keepends=True)
    edited = b"".join([lines[0], lines[1].replace(b",", b",sea", 1), *lines[2:]])
    out.write_bytes(edited)
    outcome = command(name, scenes, out)
    assert outcome.status == 2 and "has been changed" in outcome.err
    assert out.read_bytes() == edited
    out.unlink()
    assert command(name, scenes, out).status == 0


@pytest.mark.parametrize(
    "line",
    [
        "a.jpg,sky,0.900,confirmed",
        "a.jpg,sky;added,0.900,predicted",
        "a.jpg,sky,0.900,checked",
        "a.jpg,sky,0.900,predicted,a note",
    ],
)
def test_edits_show_in_a_table_that_has_no_receipt(line, tmp_path):
    (tmp_path / "a.csv").write_text(f"image,keywords,confidences,source\n{line}\n")
    with pytest.raises(InputError, match="was kept"):
        write(OutputGuard(), tmp_path / "a.csv")


@pytest.mark.parametrize("way", ["name", "linked folder", "hard link", "through a new folder"])
@pytest.mark.parametrize("name", ["csv", "coco", "npz"])
def test_our_own_output_is_kept_once_it_is_the_labels(name, way, scenes, tmp_path):
    labels = Path(run_json(*COMMANDS[name].split(), scenes, "--out", tmp_path / "real")["out"])
    if way == "linked folder":
        link(tmp_path / "link", labels.parent)
    os.link(labels, tmp_path / labels.name)
    folder = {"name": "real", "linked folder": "link", "hard link": "."}.get(way, "new/../real")
    before = contents(tmp_path)
    outcome = command(name, scenes, tmp_path / folder / labels.name, "--labels", labels)
    assert outcome.status == 2 and "labels are read from" in outcome.err
    assert contents(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_confirmed_file_is_replaced_unless_it_is_in_use(scenes, tmp_path):
    aliases = tmp_path / "mine.csv"
    aliases.write_text("written,keywords\nskies,sky")
    collection = read(scenes)
    guard = OutputGuard(collection, ReadOptions(aliases=aliases))
    os.link(collection.photos[0].file, tmp_path / "linked.png")
    (tmp_path / "work.nmfx").write_text("a project")
    before = contents(scenes) | contents(tmp_path)
    for file in before:
        if not file.name.startswith("."):
            with pytest.raises(InputError, match="Choose a new name"):
                write(guard, file, signature=is_picture, confirmed=True)
    assert contents(scenes) | contents(tmp_path) == before
    write(guard, plant(tmp_path / "other.png"), signature=is_picture, confirmed=True)
    assert (tmp_path / "other.png").read_bytes() == b"new"


def test_a_file_that_appears_while_we_write_is_kept(tmp_path):
    file = tmp_path / "a.csv"
    with pytest.raises(InputError, match="was kept"), OutputGuard().writing(file, is_score_table):
        file.write_text("mine")
    assert contents(tmp_path) == {file: b"mine"}


def test_a_copy_never_lands_on_or_among_the_originals(tmp_path):
    paint(tmp_path / "in/in/a.jpg")
    paint(tmp_path / "store/b.jpg", 1)
    link(tmp_path / "in/b.jpg", tmp_path / "store/b.jpg")
    before = contents(tmp_path)
    for out, cause in ((tmp_path, "inside the collection"), (tmp_path / "store", "the original")):
        outcome = command("copies", tmp_path / "in", out)
        assert outcome.status == 2 and cause in outcome.err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", COMMANDS)
def test_an_impossible_place_is_explained(name, scenes, tmp_path):
    mine = plant(tmp_path / "mine.csv")
    places = ["mine.csv", "mine.csv/a", "new/../mine.csv", "a.nmfx"]
    places += ["x" * 300, f"new/{'x' * 300}.csv", "/".join(["x" * 200] * 30)]
    if try_link(tmp_path / "loop", tmp_path / "loop") and try_link(tmp_path / "link.csv", mine):
        places += ["loop/a", "link.csv"]
    if try_pipe(tmp_path / "pipe.csv"):
        places.append("pipe.csv")
    before = sorted(tmp_path.iterdir())
    for place in places:
        outcome = command(name, scenes, tmp_path / place)
        assert outcome.status == 2 and "Choose a" in outcome.err, place
    assert sorted(tmp_path.iterdir()) == before and mine.read_bytes() == STRANGERS[".csv"]


def test_a_read_only_place_is_explained(tmp_path, monkeypatch):
    (tmp_path / "a.csv").touch()
    locked = {tmp_path / "a.csv"}
    monkeypatch.setattr(os, "access", lambda path, _: path not in locked)  # root ignores modes
    with pytest.raises(InputError, match="read-only"):
        write(OutputGuard(), tmp_path / "a.csv")
    locked.add(tmp_path)
    with pytest.raises(InputError, match="read-only"):
        check_folder(tmp_path / "new/folder")


@pytest.mark.parametrize("name", ["annotate", "csv"])
def test_the_current_folder_and_an_empty_file_will_do(name, scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tmp.x7Qa").touch()
    for out, file in ((".", "keywords.csv"), ("tmp.x7Qa", "tmp.x7Qa")):
        assert command(name, scenes, out).status == 0
        assert Path(file).read_text("utf-8-sig").startswith("image,keywords")


@pytest.mark.parametrize("name", ["annotate", "discover"])
def test_the_output_cannot_take_the_saved_projects_name(name, scenes, tmp_path):
    outcome = command(name, scenes, tmp_path / "a.nmfx", "--save", tmp_path / "a.nmfx")
    assert outcome.status == 2 and "--save and --out" in outcome.err
    assert not any(tmp_path.iterdir())
