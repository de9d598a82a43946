"""Editing, searching, saving and exporting from a script."""

import csv
import subprocess
import sys

import pytest

import nmfexplorer
from nmfexplorer import InputError
from tests.support.cli import run_json
from tests.support.collections import synthetic_folder

SCRIPT = """
import sys
import nmfexplorer

folder, out = sys.argv[1:]
photos = nmfexplorer.open_collection(folder)
first, second = photos.paths[:2]
photos.tag([first, second], add=["Places|Japan", "=temple"], remove=["sky"])
photos.rename_keyword("=TEMPLE", "shrine")
assert photos.search("shrine, -sky") == [(first, 1.0), (second, 1.0)]
photos.save(out + "/trip.nmfx")
photos.export("csv", out + "/keywords.csv", suggestions="none")
assert not [name for name in sys.modules if name.startswith(("PySide", "shiboken", "pyqtgraph"))]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("scenes") / "scenes", 16)


@pytest.fixture
def photos(folder):
    return nmfexplorer.open_collection(folder)


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_script_tags_searches_renames_saves_and_exports_without_qt(folder, tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, folder, tmp_path], check=True)
    image = run_json("inspect", tmp_path / "trip.nmfx")["images"][0]
    assert image["keywords"][-2:] == ["Places|Japan", "shrine"] and "sky" not in image["keywords"]
    assert image["keyword_paths"][-2:] == [["Places", "Japan"], ["shrine"]]
    assert "shrine" in rows(tmp_path / "keywords.csv")[0]["keywords"]


def test_edits_show_at_once_and_can_be_undone(photos, folder):
    path, before = photos.paths[3], dict(photos.keywords)
    photos.tag(folder / path, add="two words")
    assert photos.keywords[path] == [*before[path], "two words"]
    photos.rename_keyword("sky", None)
    assert not any("sky" in words for words in photos.keywords.values())
    photos.undo()
    photos.undo()
    assert photos.keywords == before
    photos.redo()
    assert photos.search("two words") == [(path, 1.0)]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda p: p.tag([p.paths[0], "absent.jpg"], add="x"), "absent.jpg"),
        (lambda p: p.tag(p.paths[0], add=["x", " "]), "blank"),
        (lambda p: p.tag(p.paths[0], add=[3]), "text"),
        (lambda p: p.tag(p.paths[0], add="|".join("a" * 101)), "100 levels"),
        (lambda p: p.rename_keyword("unicorn", "horse"), "unicorn"),
        (lambda p: p.rename_keyword("sky", ""), "blank"),
        (lambda p: p.search("sky", top=0), "top"),
        (lambda p: nmfexplorer.discover(p, discovery="nmf"), "no setting 'discovery'"),
        (lambda p: nmfexplorer.annotate(p, words="truth"), "no true word count"),
        (lambda p: nmfexplorer.explain(p, p.paths[0], "sky", words="truth"), "no true word count"),
        (lambda p: p.export("pdf", "out"), "pdf"),
        (lambda p: p.export("csv", "out", colour=1), "colour"),
        (lambda p: p.export("xmp", "out", naming="odd"), "odd"),
        (lambda p: p.save("notes.txt"), ".nmfx"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(
    photos, tmp_path, monkeypatch, mistake, cause
):
    monkeypatch.chdir(tmp_path)
    before = dict(photos.keywords)
    with pytest.raises(InputError, match=cause):
        mistake(photos)
    assert photos.keywords == before and not list(tmp_path.iterdir())


def test_saving_again_replaces_only_work_that_the_script_holds(photos, folder, tmp_path):
    file, path = tmp_path / "p.nmfx", photos.paths[0]
    photos.tag(path, add="first")
    photos.save(file)
    photos.tag(path, remove="first", add="second")
    photos.save(file)
    assert [each.name for each in tmp_path.glob("*.nmfx")] == ["p.nmfx"]

    with pytest.warns(UserWarning, match="were kept in"):
        nmfexplorer.open_collection(folder).save(file)
    assert "second" in nmfexplorer.open_collection(tmp_path / "p (2).nmfx").keywords[path]


def test_saving_spares_other_files(photos, tmp_path):
    stranger, other = tmp_path / "stranger.nmfx", tmp_path / "other.nmfx"
    stranger.write_text("mine")
    nmfexplorer.open_collection(synthetic_folder(tmp_path / "elsewhere", 2)).save(other)
    for file, cause in ((stranger, "not a project"), (other, "other photos")):
        with pytest.raises(InputError, match=cause):
            photos.save(file)
    assert stranger.read_text() == "mine"


@pytest.mark.parametrize("method", ["auto", "vsm", "kcca"])
def test_every_way_of_asking_gives_the_same_keywords(folder, tmp_path, method):
    """One photo has only a rejection, so it is both an example and a query."""
    start, project = tmp_path / "start.nmfx", tmp_path / "p.nmfx"
    options = ["--terms", 24, "--method", method, "--out", tmp_path / "a.csv", "--save", start]
    run_json("annotate", folder, *options)
    photos = nmfexplorer.open_collection(start)
    untagged = [path for path in photos.paths if not photos.keywords[path]]
    photos.tag(untagged[0], remove="sky")
    photos.save(project)

    by_python = nmfexplorer.annotate(photos)
    assert list(by_python) == untagged and all(by_python.values())
    assert "sky" not in dict(by_python[untagged[0]])
    for extra in ([], ["--all"]):
        images = run_json("annotate", project, "--out", tmp_path / "b.csv", *extra)["images"]
        found = {e["path"]: list(zip(e["keywords"], e["confidences"], strict=True)) for e in images}
        assert {path: found[path] for path in untagged} == by_python
    run_json("annotate", project, "--out", tmp_path / "b.csv")
    exported = rows(photos.export("csv", tmp_path / "c.csv"))
    assert [row for row in exported if row["source"] == "predicted"] == rows(tmp_path / "b.csv")
    word, confidence = by_python[untagged[1]][0]
    assert (untagged[1], confidence) in photos.search(f"?{word}")
