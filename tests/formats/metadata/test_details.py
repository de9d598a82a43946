"""People, turns, dates in UTC and Google's bin: what files say of a photo beside its keywords."""

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.collection.pixels import photo_pixels, thumbnail_pixels
from tests.collection.test_photos import _dng
from tests.formats.metadata.test_copied_values import as_release_2_wrote
from tests.formats.metadata.test_removed_names import AS_ATTRIBUTES
from tests.formats.metadata.test_takeout import describe
from tests.support.cli import run_json
from tests.support.collections import read
from tests.support.metadata import packet
from tests.support.tagging import paint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WITH_PEOPLE = ("sidecars", "embedded", "people")
TURN = "XMP-tiff:Orientation#=6"


@pytest.mark.parametrize("holder", ["a.jpg", "a.jpg.xmp"])
@pytest.mark.parametrize(
    "assignment",
    [
        "RegionInfo={RegionList=[{Name=Zoë,Type=Face},{Type=Face},{Name=Centre,Type=Focus}]}",
        "RegionInfoMP={Regions=[{PersonDisplayName=Zoë}]}",
        "PersonInImage=Zoë",
        "PersonInImageWDetails=[{PersonName=Zoë}]",
        "XMP-mediapro:People=Zoë",
    ],
)
def test_people_are_offered_and_not_used_unasked(tmp_path, tool, holder, assignment):
    paint(tmp_path / "a.jpg", xmp=packet(dc_subject=["lake"]))
    tool.set(tmp_path / holder, assignment)
    found = run_json("inspect", tmp_path)
    assert found["images"][0]["keywords"] == ["lake"] and "choose people" in found["warnings"][0]
    assert read(tmp_path, sources=WITH_PEOPLE).photos[0].keywords == ("lake", "Zoë")


def test_a_face_is_no_second_keyword_and_a_sidecar_can_take_its_name(tmp_path, tool):
    paint(tmp_path / "a.jpg", xmp=AS_ATTRIBUTES)
    tool.set(tmp_path / "a.jpg", "XMP-lr:HierarchicalSubject=People|Alice")
    assert read(tmp_path, sources=WITH_PEOPLE).photos[0].keywords == ("People|Alice",)
    photos = nmfexplorer.open_collection(tmp_path)
    photos.rename_keyword("People|Alice", None)
    photos.export("xmp", tmp_path)
    assert read(tmp_path, sources=WITH_PEOPLE).photos[0].keywords == ()


@pytest.mark.parametrize(
    ("zone", "stated", "expected"),
    [
        ("-08:00", "2022-01-01T07:30:00.000Z", "2021-12-31T23:30:00"),
        ("-08:00", "2022-01-01T07:30:00+00:00", "2021-12-31T23:30:00"),
        ("", "2022-01-01T07:30:00Z", "2021-12-31T23:30:00"),
        ("-08:00", "2022-01-01T02:30:00Z", "2022-01-01T02:30:00"),  # another moment
        ("", "2021-12-31T23:37:00Z", "2021-12-31T23:37:00"),
        ("", "1985-12-31T23:30:00Z", "1985-12-31T23:30:00"),
        ("-08:00", "2022-01-01T08:30:00+01:00", "2022-01-01T08:30:00"),  # a corrected zone
    ],
)
def test_a_sidecars_date_in_utc_is_shown_in_local_time(tmp_path, tool, zone, stated, expected):
    own = "ExifIFD:DateTimeOriginal=2021:12:31 23:30:00", f"OffsetTimeOriginal={zone}"
    tool.set(paint(tmp_path / "a.jpg"), *own)
    (tmp_path / "a.jpg.xmp").write_bytes(packet(exif_DateTimeOriginal=stated))
    assert run_json("inspect", tmp_path)["images"][0]["taken"] == expected


@pytest.mark.parametrize("own", [1, 3, 6])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_sidecars_turn_looks_like_the_same_turn_in_the_exif(tmp_path, tool, own, orientation):
    tool.set(paint(tmp_path / "a.png"), f"IFD0:Orientation#={orientation}")
    tool.set(paint(tmp_path / "b.png"), f"IFD0:Orientation#={own}")
    tool.set(tmp_path / "b.xmp", f"XMP-tiff:Orientation#={orientation}")
    by_exif, by_sidecar = read(tmp_path).photos
    assert (by_sidecar.width, by_sidecar.height) == (by_exif.width, by_exif.height)
    np.testing.assert_array_equal(photo_pixels(by_sidecar, 100), photo_pixels(by_exif, 100))
    np.testing.assert_array_equal(thumbnail_pixels(by_sidecar), thumbnail_pixels(by_exif))


@pytest.mark.parametrize(
    ("name", "inside", "sidecar", "beside", "is_turned"),
    [
        ("a.jpg", (), "a.jpg.xmp", (), True),
        ("a.jpg", ("Make=Acme",), "a.xmp", ("XMP:ImageWidth=30", "XMP:ImageHeight=40"), True),
        ("a.jpg", ("Make=Acme",), "a.xmp", (), False),
        ("a.jpg", (), "a.xmp", ("XMP:ExifImageWidth=4000", "XMP:ExifImageHeight=3000"), False),
        ("a.jpg", ("IFD0:Orientation#=1", TURN), "a.jpg.xmp", (), False),
        ("a.jpg", (), "a.CR2.xmp", (), False),
        ("a.jpg", (), "a.xmp", ("SidecarForExtension=CR2",), False),
        ("a-adjusted.jpg", (), "a-adjusted.jpg.xmp", (), False),
        ("a.avif", (), "a.avif.xmp", (), False),
    ],
)
def test_a_turn_that_the_pixels_have_is_not_made_again(
    tmp_path, tool, name, inside, sidecar, beside, is_turned
):
    Image.linear_gradient("L").resize((30, 40)).save(tmp_path / name)
    if inside:
        tool.set(tmp_path / name, *inside)
    tool.set(tmp_path / sidecar, TURN, *beside)
    assert read(tmp_path).photos[0].width == (40 if is_turned else 30)


def test_the_sidecar_of_a_raw_pair_does_not_turn_the_jpeg(tmp_path, tool):
    paint(tmp_path / "a.jpg")
    _dng(tmp_path / "a.DNG", np.zeros((32, 48, 3), np.uint8), 1)
    tool.set(tmp_path / "a.xmp", TURN)
    assert read(tmp_path).photos[0].orientation == 1
    (tmp_path / "a.jpg").unlink()
    assert read(tmp_path).photos[0].orientation == 6


def test_what_release_2_copied_does_not_undo_a_later_turn(tmp_path, tool):
    tool.set(paint(tmp_path / "a.jpg"), "IFD0:Orientation#=6")
    tool.set(sidecar := tmp_path / "a.jpg.xmp", "XMP-tiff:Orientation#=1")
    sidecar.write_bytes(as_release_2_wrote(sidecar.read_bytes()))
    assert read(tmp_path).photos[0].orientation == 6


def test_answers_stay_with_a_photo_that_a_sidecar_turns(tmp_path, tool):
    photos = nmfexplorer.open_collection(paint(tmp_path / "in/a.jpg").parent)
    photos.tag("a.jpg", add="field")
    photos.save(tmp_path / "a.nmfx")
    tool.set(tmp_path / "in/a.jpg.xmp", TURN)
    (found,) = run_json("inspect", tmp_path / "a.nmfx")["images"]
    assert (found["width"], found["keywords"]) == (30, ["field"])
    nmfexplorer.open_collection(tmp_path / "a.nmfx").export("xmp", tmp_path / "in")
    (photo,) = read(tmp_path / "in").photos
    assert (photo.orientation, photo.keywords) == (6, ("field",))


def test_googles_bin_is_left_out_unless_it_is_opened(tmp_path):
    for seed, name in enumerate(["Papierkorb/x.jpg", "Papierkorb/x-edited.jpg", "2020/x.jpg"]):
        paint(tmp_path / name, seed)
    describe(tmp_path / "Papierkorb/x.jpg.json", "x.jpg", 2020, trashed=True)
    describe(tmp_path / "2020/x.jpg.json", "x.jpg", 2020, trashed=False)
    found = run_json("inspect", tmp_path)
    assert [each["path"] for each in found["images"]] == ["2020/x.jpg"]
    assert "2 photo(s) from the recycle bins" in found["warnings"][0] and not found["unmatched"]
    assert len(read(tmp_path / "Papierkorb").photos) == 2
