"""Release 2's projects, which were exported and have edits waiting. It gave `expected.json`."""

import json
import shutil
from pathlib import Path

import pytest

import nmfexplorer
from nmfexplorer.runtime.cache import fingerprint
from tests.compatibility.make_release_2_projects import change_sidecars
from tests.compatibility.support import run_json

RELEASE_2 = Path(__file__).with_name("release-2")
EXPECTED = json.loads((RELEASE_2 / "expected.json").read_bytes())

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = shutil.copytree(RELEASE_2, tmp_path / "release-2")
    monkeypatch.setenv("NMFEXPLORER_HOME", str(root / "home"))
    return root


def sets(keywords):
    """Release 2 gave a path by its last level where the file listed that."""
    return {path: {word.split("|")[-1] for word in words} for path, words in keywords.items()}


def opened(path):
    return sets(nmfexplorer.open_collection(path).keywords)


def test_keywords_names_and_bases_are_whole(root):
    photos = nmfexplorer.open_collection(root / "exported.nmfx")
    assert sets(photos.keywords) == sets(EXPECTED["as saved"])
    assert "first" in nmfexplorer.discover(photos).names
    photos.save(root / "exported.nmfx")
    assert opened(root / "exported.nmfx") == sets(EXPECTED["as saved"])
    kept = root / "exported.version-2.nmfx"
    assert kept.read_bytes() == (RELEASE_2 / "exported.nmfx").read_bytes()


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
@pytest.mark.parametrize("saved_first", [False, True])
def test_a_later_change_by_exiftool_merges_as_it_did_in_release_2(root, saved_first):
    project, folder = root / "exported.nmfx", root / "photos"
    if saved_first:
        nmfexplorer.open_collection(project).save(project)
    change_sidecars(folder)
    assert opened(project) == sets(EXPECTED["changed"])
    exported = run_json("export", project, "--format", "xmp", "--out", folder)
    assert exported["conflicts"] == EXPECTED["conflicts"] != []
    assert opened(project) == sets(EXPECTED["changed"])
    (folder / "labels.csv").unlink()
    assert opened(folder) == sets(EXPECTED["files"])


def test_an_export_after_the_last_save_is_known_as_ours(root):
    photos = nmfexplorer.open_collection(root / "behind.nmfx")
    (root / "photos/07.png.xmp").write_text(
        (root / "photos/07.png.xmp").read_text().replace("typo", "mended")
    )
    assert not photos.export("xmp", root / "photos", dry_run=True)["conflicts"]
    assert opened(root / "behind.nmfx")["07.png"] == {"mended"}


def test_its_copies_are_brought_up_to_date(root):
    (receipts,) = (root / "home/exports").glob("*.jsonl")
    assert receipts.stem == fingerprint("copies", "/photos/copies")
    receipts.rename(receipts.with_stem(fingerprint("copies", str(root / "copies"))))
    run_json("export", root / "exported.nmfx", "--format", "copies", "--out", root / "copies")
    assert opened(root / "copies") == opened(root / "exported.nmfx") == sets(EXPECTED["as saved"])


def test_a_table_that_it_used_unasked_stays_in_use(root):
    (root / "photos/labels.csv").unlink()
    (root / "photos/notes.csv").write_text("file,what\n06.png,mountian;tree\n07.png,a;b\n")
    with pytest.warns(UserWarning, match="notes.csv"):
        photos = nmfexplorer.open_collection(root / "exported.nmfx")
    photos.save(root / "exported.nmfx")
    assert opened(root / "exported.nmfx")["07.png"] == {"a", "b"}
