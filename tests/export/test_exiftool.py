"""The table for ExifTool, applied by ExifTool with the command that we print."""

import csv
import hashlib
import shlex
import subprocess

import pytest

from nmfexplorer.session.keywords import keyword_edits
from tests.support.cli import run
from tests.support.exports import PATHS, SUBJECT, export, opened
from tests.support.metadata import add_iptc, iptc_record, items, mentions, packet
from tests.support.tagging import AWKWARD, LEAVES, paint


def apply(session):
    written = export(session, "exiftool", session.collection.root.with_name("table.csv"))
    subprocess.run(shlex.split(written.command), check=True, capture_output=True)
    return written


@pytest.mark.parametrize("words", [AWKWARD, ("-",), ("&lt;", "a ## b", "x,y")])
def test_awkward_keywords_arrive_whole_and_no_cell_is_a_formula(tmp_path, tool, words):
    file = paint(tmp_path / "my photos/Łódź, 1.jpg")
    session = opened(file.parent)
    session.tag([0], words)
    apply(session)
    (tags,) = tool.read(file)
    assert items(tags, PATHS) == list(words) == list(opened(file.parent).keywords(0))
    assert items(tags, SUBJECT) == (LEAVES if words == AWKWARD else list(words))
    with (tmp_path / "table.csv").open(encoding="utf-8", newline="") as table:
        assert not [cell for line in csv.reader(table) for cell in line if cell[:1] in "=+-@"]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_a_removed_word_leaves_every_field_and_no_other_changes(tmp_path, tool, name):
    file = paint(tmp_path / "in" / name)
    lists = [SUBJECT, PATHS, "XMP-lr:WeightedFlatSubject", "IPTC:Keywords", "XMP-acdsee:Keywords"]
    lists += ["XMP-digiKam:TagsList", "XMP-mediapro:CatalogSets", "XMP-microsoft:LastKeywordXMP"]
    lists += ["XMP-expressionmedia:CatalogSets", "XMP-microsoft:LastKeywordIPTC"]
    tree = "".join(f'<Category Assigned="1">{word}</Category>' for word in ("dog", "cat"))
    tool.set(
        file,
        *(f"{tag}={word}" for tag in lists for word in ("dog", "cat")),
        f"XMP-acdsee:Categories=<Categories>{tree}</Categories>",
        *("XPKeywords=dog;cat", "IPTC:Caption-Abstract=Asleep", "XMP-xmp:Rating=5"),
    )
    session, (before,) = opened(file.parent), tool.read(file)
    keyword_edits.rename_keywords(session, {"dog": ()})
    apply(session)
    (after,) = tool.read(file)
    assert not mentions(after, "dog") and mentions(after, "cat") == mentions(before, "cat")
    changed = {tag for tag in before if before[tag] != after[tag] and "Offset" not in tag}
    assert changed == set(mentions(before, "dog"))
    assert not export(session, "exiftool", tmp_path / "table.csv").command


def test_legacy_iptc_keeps_its_bytes_and_a_true_digest(tmp_path, tool):
    record = iptc_record("река Ѓ".encode("cp1251"), b"old", caption="Закат".encode("cp1251"))
    file = paint(tmp_path / "in/a.jpg", xmp=packet(xmp_Rating="1"))
    session = opened(add_iptc(file, record, hashlib.md5(record).digest()).parent)
    session.tag([0], ["sky", "東京"], ["old"])
    apply(session)
    said = tool.run("-s3", "-charset", "iptc=Cyrillic", "-Keywords", "-Caption-Abstract", file)
    assert said.splitlines() == ["река Ѓ, sky", "Закат"]
    assert len(set(tool.run("-s3", "-IPTCDigest", "-CurrentIPTCDigest", file).split())) == 1
    assert tool.keywords(file) == {"sky", "東京"}


def test_corrections_on_both_sides_follow_a_table_that_was_applied(tmp_path, tool):
    file = paint(tmp_path / "in/a.jpg")
    session = opened(file.parent)
    session.tag([0], ["mountian", "lake"])
    export(session, "exiftool", tmp_path / "table.csv")  # and never applied
    assert apply(session).changes[0].gained == ("mountian", "lake")
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",)})
    tool.edit(file, ["sky"], ["lake"], "Lightroom")
    assert not apply(session).conflicts
    assert tool.keywords(file) == set(session.keywords(0)) == {"mountain", "sky"}


def test_the_command_is_printed_and_the_photos_are_not_touched(tmp_path):
    before = paint(tmp_path / "in/a.jpg").read_bytes()
    paint(tmp_path / "in/b.bmp", 1)
    (tmp_path / "in/labels.csv").write_text("image,keywords\na.jpg,sky\n")
    command = "export", tmp_path / "in", "--format", "exiftool", "--out", tmp_path / "in"
    for _ in range(2):
        outcome = run(*command)
        assert outcome.status == 0 and not outcome.err.count("Warning")
        assert shlex.split(outcome.out.splitlines()[-1]) == [
            "exiftool",
            "-@",
            str(tmp_path / "in/exiftool.csv.args"),
        ]
    assert (tmp_path / "in/a.jpg").read_bytes() == before
    (tmp_path / "in/labels.csv").unlink()
    assert not opened(tmp_path / "in").has_keywords  # the table is no source of labels
    (tmp_path / "in/labels.csv").write_text("image,keywords\na.jpg,sky\nb.bmp,sky\n")
    outcome = run(*command)
    assert (
        outcome.status == 2 and "cannot write .bmp" in outcome.err and "exiftool -@" in outcome.err
    )
