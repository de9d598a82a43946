"""What photo managers find in our sidecars and copies, as ExifTool reads it."""

import hashlib
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import nmfexplorer
from nmfexplorer.formats.metadata.tiff import PHOTOSHOP, with_values
from tests.collection.test_photos import _dng
from tests.formats.metadata.test_reading import PNG_CHUNKS, png_with
from tests.support.collections import read
from tests.support.exports import PATHS, SUBJECT, TAGS, tag_and_export
from tests.support.metadata import add_iptc, iptc_record, items, mentions, packet, set_tags
from tests.support.tagging import exiftool, paint


def sidecars(folder, *add, remove=(), naming="full"):
    assert not tag_and_export(folder, "xmp", folder, add, remove, naming=naming).problems


def copy(file, *add, remove=()):
    out = file.parent.with_name(f"{file.parent.name}-out")
    assert tag_and_export(file.parent, "copies", out, add, remove).count == 1
    assert [each.name for each in out.iterdir()] == [file.name]
    return out / file.name


def test_leaves_and_paths_each_go_to_their_field(tmp_path):
    paint(tmp_path / "a.jpg")
    words = ("Places|Paris", "People|Paris", "Music|AC/DC", "lake")
    sidecars(tmp_path, *words)
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert tags[SUBJECT] == ["Paris", "AC/DC", "lake"]
    assert tags[PATHS] == list(words)
    assert tags[TAGS] == ["Places/Paris", "People/Paris", "Music/AC\u2215DC", "lake"]
    assert read(tmp_path).photos[0].keywords == words

    sidecars(tmp_path, remove=("People|Paris", "Music|AC/DC"))
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert (tags[SUBJECT], tags[TAGS]) == (["Paris", "lake"], ["Places/Paris", "lake"])


def test_a_path_that_was_written_as_text_becomes_a_hierarchy(tmp_path):
    paint(tmp_path / "a.jpg")
    (tmp_path / "a.jpg.xmp").write_bytes(packet(dc_subject=["Places|Japan"]))
    sidecars(tmp_path)
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert [tags[SUBJECT], tags[PATHS], tags[TAGS]] == ["Japan", "Places|Japan", "Places/Japan"]


def test_a_new_sidecar_starts_from_the_photo(tmp_path):
    inside = packet(
        xmp_Rating="4",
        lr_hierarchicalSubject=["Trips|summer"],
        photoshop_DateCreated="1999",
        darktable_history_end="3",
    )
    file = add_iptc(paint(tmp_path / "a.jpg", xmp=inside), iptc_record(b"old", caption=b"<Dusk>"))
    set_tags(file, "IFD0:Artist=Zoë", "ExifIFD:DateTimeOriginal=2001:02:03 04:05:06")
    before = read(tmp_path).photos[0]
    sidecars(tmp_path, "lake")
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Description"]) == (4, "<Dusk>")
    assert (tags["XMP-dc:Creator"], set(tags[TAGS])) == ("Zoë", {"Trips/summer", "old", "lake"})
    assert not [name for name in tags if "darktable" in name]
    assert read(tmp_path).photos[0].taken == before.taken


def test_a_sidecar_hides_no_keyword_when_a_table_gives_others(tmp_path):
    for seed, name in enumerate("abc"):
        paint(tmp_path / f"in/{name}.jpg", seed, xmp=packet(dc_subject=["harbour"]))
    (tmp_path / "in/a.jpg.xmp").write_bytes(packet(digiKam_TagsList=["Trips/summer"]))
    (tmp_path / "in/b.jpg.xmp").write_bytes(packet(xmp_Rating="2"))
    (table := tmp_path / "more.csv").write_text("image,keywords\na.jpg,x\nb.jpg,x\nc.jpg,x\n")
    nmfexplorer.open_collection(tmp_path / "in", labels=table).export("xmp", tmp_path / "in")
    found = nmfexplorer.open_collection(tmp_path / "in").keywords
    assert list(found.values()) == [["Trips|summer", "x"], ["harbour", "x"], ["harbour", "x"]]


def test_a_dropped_keyword_is_not_taken_over_from_the_photo(tmp_path):
    paint(tmp_path / "a.jpg", xmp=packet(dc_subject=["private", "lake"]))
    photos = nmfexplorer.open_collection(tmp_path)
    photos.rename_keyword("private", None)
    photos.export("xmp", tmp_path)
    assert b"private" not in (tmp_path / "a.jpg.xmp").read_bytes()


@pytest.mark.parametrize(
    ("had_xmp", "digest", "matches_after"),
    [(True, "right", True), (True, "stale", False), (True, None, False), (False, "right", False)],
)
@pytest.mark.parametrize("add", [(), ("sky",)])
def test_the_iptc_digest_matches_only_if_it_rightly_did(
    tmp_path, had_xmp, digest, matches_after, add
):
    record = iptc_record(b"old", caption=b"Only in IPTC")
    stored = {"right": hashlib.md5(record).digest(), "stale": bytes(range(16)), None: None}[digest]
    file = paint(tmp_path / "in/a.jpg", xmp=packet(xmp_Rating="1") if had_xmp else b"")
    tags = exiftool(copy(add_iptc(file, record, stored), *add))
    assert (tags.get("Photoshop:IPTCDigest") == tags["File:CurrentIPTCDigest"]) == matches_after


@pytest.mark.parametrize(
    ("codec", "charset", "caption", "word"),
    [
        ("cp1251", "Cyrillic", "Закат над рекой", "река"),
        ("cp1250", "Latin2", "Zachód słońca", "Łódź"),
        ("mac-roman", "MacRoman", "Été à Zürich", "forêt"),
    ],
)
def test_legacy_iptc_text_keeps_its_bytes(tmp_path, codec, charset, caption, word):
    record = iptc_record(word.encode(codec), b"old", caption=caption.encode(codec))
    file = add_iptc(paint(tmp_path / "in/a.jpg"), record)
    tags = exiftool(copy(file, "sky", "東京", remove=("old",)), "-charset", f"iptc={charset}")
    assert (tags["IPTC:Caption-Abstract"], tags["IPTC:Keywords"]) == (caption, [word, "sky"])
    assert tags[SUBJECT] == ["sky", "東京"]
    sidecars(file.parent, "sky")
    assert "XMP-dc:Description" not in exiftool(tmp_path / "in/a.jpg.xmp")


def test_legacy_text_goes_into_xmp_once_its_encoding_is_given(tmp_path):
    record = iptc_record("Łódź".encode("cp1250"), caption="Zachód słońca".encode("cp1250"))
    add_iptc(paint(tmp_path / "in/a.jpg"), record)
    for kind, out in (("copies", "out"), ("xmp", "in")):
        tag_and_export(tmp_path / "in", kind, tmp_path / out, ["sky"], encoding="cp1250")
    tags = exiftool(tmp_path / "in/a.jpg.xmp")
    assert tags[SUBJECT] == exiftool(tmp_path / "out/a.jpg")[SUBJECT] == ["Łódź", "sky"]
    assert tags["XMP-dc:Description"] == "Zachód słońca"


def test_the_iptc_digest_of_a_tiff_is_renewed(tmp_path):
    file = set_tags(paint(tmp_path / "in/a.tif"), "IPTC:Keywords=old", "XMP-xmp:Rating=1")
    record = subprocess.check_output(["exiftool", "-b", "-IPTC", file])
    resource = struct.pack(">4sHHI", b"8BIM", 0x0425, 0, 16) + hashlib.md5(record).digest()
    file.write_bytes(with_values(file.read_bytes(), {PHOTOSHOP: resource}))
    for tags in (exiftool(file), exiftool(copy(file, "clouds"))):
        assert tags["Photoshop:IPTCDigest"] == tags["File:CurrentIPTCDigest"]
    assert tags["IPTC:Keywords"] == ["old", "clouds"]


@pytest.mark.parametrize(
    ("naming", "existing", "expected"),
    [
        ("full", "a.DNG.xmp", ["a.DNG.xmp", "a.jpg.xmp"]),
        ("full", "a.jpg.xmp", ["a.DNG.xmp", "a.jpg.xmp"]),
        ("full", "a.xmp", ["a.DNG.xmp", "a.jpg.xmp", "a.xmp"]),
        ("stem", "a.DNG.xmp", ["a.DNG.xmp", "a.xmp"]),
    ],
)
def test_the_sidecars_of_a_raw_and_jpeg_pair_stay_in_step(tmp_path, naming, existing, expected):
    paint(tmp_path / "a.jpg")
    _dng(tmp_path / "a.DNG", np.zeros((32, 48, 3), np.uint8), 1)
    (tmp_path / existing).write_bytes(packet(dc_subject=["cat", "dog"], xmp_Rating="3"))
    sidecars(tmp_path, "sofa", remove=("dog",), naming=naming)
    assert sorted(file.name for file in tmp_path.glob("*.xmp")) == expected
    assert all(exiftool(tmp_path / name)[SUBJECT] == ["cat", "sofa"] for name in expected)
    assert exiftool(tmp_path / existing)["XMP-xmp:Rating"] == 3
    collection = read(tmp_path)
    assert (collection.photos[0].keywords, collection.unmatched) == (("cat", "sofa"), ())


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png", "a.webp"])
def test_a_rejected_word_leaves_every_field_and_no_other_changes(tmp_path, name):
    categories = (
        '<Categories><Category Assigned="0">Pets<Category Assigned="1">dog</Category>'
        '<Category Assigned="1">cat</Category></Category></Categories>'
    )
    forms = {
        "{}": [SUBJECT, "XMP-lr:WeightedFlatSubject", "IPTC:Keywords"],
        "Pets|{}": [PATHS, "XMP-mediapro:CatalogSets", "XMP-acdsee:Keywords"],
        "Pets/{}": [TAGS, "XMP-microsoft:LastKeywordXMP"],
    }
    file = set_tags(
        paint(tmp_path / "in" / name),
        *(f"{t}={form.format(w)}" for form in forms for t in forms[form] for w in ("dog", "cat")),
        *(f"XMP-acdsee:Categories={categories}", "XPKeywords=dog;cat", "IFD0:Artist=Ann"),
        *("IPTC:Caption-Abstract=Asleep", "XMP-xmp:Rating=5"),
    )
    new = copy(file, remove=("Pets|dog",))
    before, after = (exiftool(each, "--System:all", "--File:all") for each in (file, new))
    assert not mentions(after, "dog") and b"dog" not in new.read_bytes()
    assert set(mentions(after, "cat")) == set(mentions(before, "cat"))
    changed = {tag for tag in before if before[tag] != after.get(tag)}
    assert changed == {"SourceFile", *mentions(before, "dog")}
    assert read(new.parent).photos[0].keywords == ("Pets|cat",)


def test_a_word_leaves_a_list_in_one_iptc_keyword(tmp_path):
    file = add_iptc(paint(tmp_path / "in/a.jpg"), iptc_record(b"lake,tree,sky"))
    assert exiftool(copy(file, remove=("tree",)))["IPTC:Keywords"] == ["lake", "sky"]


def test_an_emptied_list_is_empty_and_still_overrides_the_photo(tmp_path):
    paint(tmp_path / "a.jpg", xmp=packet(dc_subject=["dog"]))
    sidecars(tmp_path)
    sidecars(tmp_path, remove=("dog",))
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert [items(tags, name) for name in (SUBJECT, PATHS, TAGS)] == [[], [], []]
    assert read(tmp_path).photos[0].keywords == ()


def test_a_program_keeps_its_housekeeping(tmp_path):
    paint(tmp_path / "a.jpg")
    paths = ["darktable|format|jpg", "Files|jpg"]
    names = ["darktable", "format", "jpg", "Files"]
    (tmp_path / "a.jpg.xmp").write_bytes(packet(dc_subject=names, lr_hierarchicalSubject=paths))
    sidecars(tmp_path, "lake", remove=("Files|jpg",))
    tags = exiftool(tmp_path / "a.jpg.xmp")
    assert tags[SUBJECT] == ["darktable", "format", "jpg", "lake"]
    assert (tags[PATHS], tags[TAGS]) == (["darktable|format|jpg", "lake"], "lake")


@pytest.mark.parametrize("xmp_after_index", [False, True])
def test_the_index_of_a_multi_picture_jpeg_stays_true(tmp_path, xmp_after_index):
    second = Image.new("RGB", (41, 30), "blue")
    old = {"xmp": packet(dc_subject=["old"])} if xmp_after_index else {}
    file = paint(tmp_path / "in/a.jpg", format="MPO", save_all=True, append_images=[second], **old)
    new = copy(file, "sky")
    tags = exiftool(new)
    assert tags["MPImage1:MPImageLength"] == tags["MPImage2:MPImageStart"]
    start = tags["MPImage2:MPImageStart"]
    assert new.read_bytes()[start:] == file.read_bytes()[-tags["MPImage2:MPImageLength"] :]


@pytest.mark.parametrize("chunk", PNG_CHUNKS)
def test_a_png_is_changed_wherever_it_has_keywords(tmp_path, chunk):
    new = copy(png_with(tmp_path / "in/a.png", chunk, -12), "sky", remove=("old",))
    tags = exiftool(new)
    assert tags[SUBJECT] == ["forêt", "sky"] and not mentions(tags, "old")
    assert read(new.parent).photos[0].keywords == ("forêt", "sky")


LEVELS = st.sampled_from(["Paris", "Places", "R&D", "b/w", "東京", "<b>", "a;b", "x, y", "Łódź"])
WORDS = st.lists(st.lists(LEVELS, min_size=1, max_size=3).map("|".join), max_size=5, unique=True)


@settings(max_examples=15)
@given(WORDS, WORDS, st.sampled_from(["xmp", "jpg", "png", "tif", "webp"]), st.data())
def test_what_is_written_is_what_is_read(tmp_path_factory, first, second, kind, data):
    file = paint(tmp_path_factory.mktemp("photos") / f"a.{'jpg' if kind == 'xmp' else kind}")
    first = [*first, "lake"]
    removed = tuple(set(data.draw(st.lists(st.sampled_from(first)))) - set(second))
    for add, remove in ((first, ()), (second, removed)):
        if kind == "xmp":
            sidecars(file.parent, *add, remove=remove)
        else:
            file = copy(file, *add, remove=remove)
    expected = {*first, *second} - set(removed)
    assert set(read(file.parent).photos[0].keywords) == expected
    holder = file.with_name("a.jpg.xmp") if kind == "xmp" else file
    tags, before = exiftool(holder), holder.read_bytes()
    leaves = {word.rpartition("|")[2] for word in expected}
    levels = {level for word in expected for level in word.split("|")}
    assert sorted(items(tags, PATHS)) == sorted(expected)
    assert leaves <= set(items(tags, SUBJECT)) <= levels
    assert items(tags, "IPTC:Keywords") == (items(tags, SUBJECT) if kind == "jpg" else [])
    slashed = (word.replace("/", "\u2215").replace("|", "/") for word in expected)
    assert sorted(items(tags, TAGS)) == sorted(slashed)
    if kind == "xmp":
        sidecars(file.parent, remove=removed)
    assert (holder if kind == "xmp" else copy(file, remove=removed)).read_bytes() == before
