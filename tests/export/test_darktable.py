"""A real photo manager reads our sidecars, and rewrites them in its own way."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from nmfexplorer.session.keywords import keyword_edits
from tests.support.exports import export, opened
from tests.support.metadata import packet
from tests.support.tagging import paint

pytestmark = pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable-cli")

_RATE_ALL = 'for _, image in ipairs(require("darktable").database) do image.rating = 3 end'
_QUERY = """
    SELECT filename, images.flags & 7, name FROM images
    JOIN tagged_images ON imgid = images.id JOIN data.tags ON tagid = tags.id
    WHERE name NOT LIKE 'darktable|%'
"""


def imported(folder, config, *options):
    """(file, stars, tag) for each tag in darktable's database, once it has imported the folder."""
    options += ("--configdir", config, "--cachedir", config, "--library", config / "library.db")
    options += ("--conf", "write_sidecar_files=on import", "--disable-opencl")
    command = ["darktable-cli", folder, config / "$(FILE_NAME).jpg", "--width", "32", "--core"]
    config.mkdir(exist_ok=True)
    subprocess.run([*command, *options], check=True, capture_output=True)
    with closing(sqlite3.connect(config / "library.db")) as library:
        library.execute("ATTACH ? AS data", [str(config / "data.db")])
        return set(library.execute(_QUERY))


def test_darktable_finds_the_hierarchy_and_the_old_rating(tmp_path):
    root = tmp_path / "photos"
    paint(root / "a.jpg", xmp=packet(xmp_Rating="4", lr_hierarchicalSubject=["Trips|summer"]))
    paint(root / "b.jpg", 1)
    (root / "b.jpg.xmp").write_bytes(packet(xmp_Rating="2", dc_subject=["mountian"]))
    session = opened(root)
    session.tag([0], ["Places|Japan|Kyoto", "Music|AC/DC"])
    session.tag([1], ["Places|Paris", "People|Paris", "Łódź"])
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",)})
    export(session)
    assert imported(root, tmp_path / "darktable") == {
        *(("a.jpg", 4, word) for word in ("Trips|summer", "Places|Japan|Kyoto", "Music|AC/DC")),
        *(("b.jpg", 2, word) for word in ("Places|Paris", "People|Paris", "Łódź", "mountain")),
    }
    assert b"darktable:" in (root / "a.jpg.xmp").read_bytes()
    written = export(session)
    assert not (written.taken_in or written.changes)


def test_corrections_survive_a_rating_in_darktable_which_has_not_read_them(tmp_path):
    root, config = tmp_path / "photos", tmp_path / "darktable"
    paint(root / "a.jpg", xmp=packet(dc_subject=["mountian", "private"]))
    paint(root / "b.jpg", 1)
    imported(root, config)
    session = opened(root)
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",), "private": ()})
    session.tag([1], ["Places|Japan"])
    export(session)
    imported(paint(tmp_path / "other/c.jpg", 2).parent, config, "--luacmd", _RATE_ALL)
    assert b"mountian" in (root / "a.jpg.xmp").read_bytes()
    assert len(export(session, conflicts="project").conflicts) == 4
    assert imported(root, config) == {("a.jpg", 3, "mountain"), ("b.jpg", 3, "Places|Japan")}
