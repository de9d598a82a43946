"""Exports name and write only the files that they must and can change."""

import shlex
import subprocess

import pytest

import nmfexplorer
from tests.formats.metadata.test_removed_names import PEOPLE, without_alice
from tests.support.cli import run, run_json
from tests.support.metadata import items, mentions, packet
from tests.support.tagging import paint


def apply(command):
    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=True)
    assert "Warning" not in done.stderr
    return done.stdout + done.stderr


def table_for(photos, folder):
    photos.save(folder / "a.nmfx")
    options = "--format", "exiftool", "--out", folder / "Łódź table.csv"
    return run_json("export", folder / "a.nmfx", *options)["command"]


def test_a_rejection_alone_writes_a_sidecar_only_to_hide_a_keyword(tmp_path):
    paint(tmp_path / "plain.jpg")
    paint(tmp_path / "rated.jpg", 1)
    paint(tmp_path / "tagged.jpg", 2, xmp=packet(dc_subject=["dog"]))
    (tmp_path / "rated.jpg.xmp").write_bytes(rated := packet(xmp_Rating="3"))
    photos = nmfexplorer.open_collection(tmp_path)
    photos.tag(list(photos.keywords), remove="dog")
    photos.export("xmp", tmp_path)
    assert {each.name for each in tmp_path.glob("*.xmp")} == {"rated.jpg.xmp", "tagged.jpg.xmp"}
    assert (tmp_path / "rated.jpg.xmp").read_bytes() == rated
    assert not any(nmfexplorer.open_collection(tmp_path).keywords.values())


def test_files_whose_content_belies_their_extension_are_reported(tmp_path, tool):
    kinds = {"jpg": "JPEG", "jpe": "JPEG", "png": "PNG", "tif": "TIFF", "webp": "WEBP"}
    kinds |= {"avif": "AVIF"}
    pairs = [(kind, suffix) for kind in sorted({*kinds.values(), "BMP"}) for suffix in kinds]
    for seed, (kind, suffix) in enumerate(pairs):
        paint(tmp_path / f"in/{kind}.{suffix}", seed, format=kind)
    true = {f"{kind}.{suffix}" for suffix, kind in kinds.items()}
    for each in range(0, len(pairs), 9):  # a few at a time, since a command lists only so many
        names = [f"{kind}.{suffix}" for kind, suffix in pairs[each : each + 9]]
        rows = "".join(f"{name},sky\n" for name in names)
        (tmp_path / "in/labels.csv").write_text(f"image,keywords\n{rows}")
        outcome = run(
            "export", tmp_path / "in", "--format", "exiftool", "--out", tmp_path / "t.csv"
        )
        table = (tmp_path / "t.csv").read_text()
        assert outcome.status == 2 and "export a sidecar" in outcome.err.lower()
        assert {name for name in names if f"{name}," in table} == true.intersection(names)
        if true.intersection(names):
            apply(shlex.join(["exiftool", "-@", str(tmp_path / "t.csv.args")]))
    for tags in tool.read(*(tmp_path / "in" / name for name in true)):
        assert items(tags, "XMP-dc:Subject") == ["sky"]


def test_the_command_names_only_the_photos_that_change(tmp_path, tool):
    names = ["Łódź 東京.jpg", "-#a $b @c %d.jpg", " two\nlines .jpg"]
    for seed, name in enumerate([*names, "other.jpg"]):
        paint(tmp_path / "in" / name, seed)
    photos = nmfexplorer.open_collection(tmp_path / "in")
    photos.tag(names, add=["a, b", "sky"])
    command = table_for(photos, tmp_path)
    assert apply(command).strip() == "3 image files updated"
    arguments = (tmp_path / "Łódź table.csv.args").read_text(encoding="utf-8")
    assert "filename=utf8" in arguments and "other" not in arguments and "東京" not in command
    keywords = nmfexplorer.open_collection(tmp_path / "in").keywords
    assert [keywords[name] for name in names] == [["a, b", "sky"]] * 3


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_exiftool_takes_a_dropped_name_off_the_faces(tmp_path, tool, name):
    file = paint(tmp_path / "in" / name)
    tool.set(file, *PEOPLE)
    original, (before,) = file.read_bytes(), tool.read(file)
    apply(table_for(without_alice(file.parent), tmp_path))
    (after,) = tool.read(file)
    assert not mentions(after, "Alice")
    assert set(mentions(before, "Bob")) <= set(mentions(after, "Bob"))
    assert str(after).count("Face") == 2
    assert file.with_name(f"{name}_original").read_bytes() == original
