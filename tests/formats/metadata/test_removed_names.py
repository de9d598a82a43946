"""A keyword that is removed leaves every place that names the person too."""

import pytest

import nmfexplorer
from nmfexplorer.formats.metadata.fields import KeywordChange
from nmfexplorer.formats.metadata.reading import xmp_properties
from nmfexplorer.formats.metadata.xmp import with_keywords
from tests.support.cli import run
from tests.support.metadata import add_iptc, iptc_record, mentions, packet
from tests.support.tagging import paint

AREA = "Area={X=0.5,Y=0.5,W=0.1,H=0.1}"
PEOPLE = (
    *(
        f"{tag}={name}"
        for tag in ("XMP-dc:Subject", "XMP:PersonInImage", "XMP-mediapro:People")
        for name in ("Alice", "Bob")
    ),
    f"RegionInfo={{RegionList=[{{Name=Alice,Type=Face,{AREA}}},{{Name=Bob,Type=Face,{AREA}}}]}}",
    "RegionInfoMP={Regions=[{PersonDisplayName=Alice,Rectangle=0},{PersonDisplayName=Bob}]}",
    "PersonInImageWDetails=[{PersonName=Alice},{PersonName=Bob}]",
)
# As digiKam and Lightroom write faces.
AS_ATTRIBUTES = packet(dc_subject=["Alice"]).replace(
    b"</rdf:Description>",
    b'<r:Regions xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/" '
    b'rdf:parseType="Resource"><r:RegionList><rdf:Bag><rdf:li>'
    b'<rdf:Description r:Name="Alice" r:Type="Face"/>'
    b"</rdf:li></rdf:Bag></r:RegionList></r:Regions></rdf:Description>",
)


def without_alice(folder):
    photos = nmfexplorer.open_collection(folder)
    photos.rename_keyword("Alice", None)
    return photos


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif"])
@pytest.mark.parametrize("kind", ["xmp", "copies"])
def test_a_dropped_name_leaves_and_the_others_stay(tmp_path, tool, name, kind):
    file = paint(tmp_path / "in" / name)
    tool.set(file, *PEOPLE, "ImageRegion=[{XMP-iptcExt:PersonInImage=[Alice,Bob]}]")
    without_alice(file.parent).export(kind, tmp_path / "out")
    (before,) = tool.read(file)
    for written in (tmp_path / "out").glob("a.*"):
        (after,) = tool.read(written)
        assert b"Alice" not in written.read_bytes() and "ExifTool:Warning" not in after
        assert set(mentions(before, "Bob")) <= set(mentions(after, "Bob"))
        assert str(after).count("Face") == 2
    if kind == "copies":
        assert dict(nmfexplorer.open_collection(tmp_path / "out").keywords) == {name: ["Bob"]}


def test_a_name_does_not_come_back_from_the_photo(tmp_path):
    paint(tmp_path / "a.jpg", xmp=AS_ATTRIBUTES)
    photos = without_alice(tmp_path)
    for each in (photos, photos, nmfexplorer.open_collection(tmp_path)):
        each.export("xmp", tmp_path)
        written = (tmp_path / "a.jpg.xmp").read_bytes()
        assert b"Alice" not in written and b"Face" in written


def test_a_name_stays_while_a_keyword_has_it(tmp_path):
    paint(tmp_path / "a.jpg", xmp=AS_ATTRIBUTES)
    photos = nmfexplorer.open_collection(tmp_path)
    photos.rename_keyword("Alice", "People|Alice")
    photos.export("xmp", tmp_path)
    assert b'Name="Alice"' in (tmp_path / "a.jpg.xmp").read_bytes()


def test_a_face_follows_a_rename():
    change = KeywordChange([], ["People|Alicia"], ["Alice"], renames={"alice": ("People|Alicia",)})
    assert xmp_properties(with_keywords(AS_ATTRIBUTES, change))["mwg-rs:Regions"] == ["Alicia"]


def test_no_copy_is_made_of_a_file_that_the_name_cannot_leave(tmp_path):
    add_iptc(paint(tmp_path / "in/a.jpg"), iptc_record(b"Alice") + b"\1damaged")
    without_alice(tmp_path / "in").save(tmp_path / "a.nmfx")
    outcome = run("export", tmp_path / "a.nmfx", "--format", "copies", "--out", tmp_path / "out")
    assert outcome.status == 2 and "“Alice” cannot be taken out" in outcome.err
    assert not list(tmp_path.glob("out/a.*"))


def test_copies_keep_their_position_and_say_so(tmp_path, tool):
    tool.set(paint(tmp_path / "in/a.jpg"), "GPS:GPSLatitude=47.6")
    paint(tmp_path / "in/b.jpg", 1)
    outcome = run("export", tmp_path / "in", "--format", "copies", "--out", tmp_path / "out")
    assert "1 of the new copies, such as a.jpg, say where" in outcome.err
    assert "GPS:GPSLatitude" in tool.read(tmp_path / "out/a.jpg")[0]
