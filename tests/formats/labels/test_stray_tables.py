"""A table or text file is used unasked only if something says that it holds keywords."""

import pytest

from tests.support.collections import read
from tests.support.label_files import keywords, lay_out, photo, photos, xmp

BUYERS = "file,client\na.jpg,Jane Doe\nb.jpg,Acme Ltd"


@pytest.mark.parametrize(
    "files",
    [
        {"orders.csv": BUYERS},
        {"vintage.csv": "a.jpg,Jane Doe\nb.jpg,Acme Ltd"},
        {"orders.csv": "file,paid,shipped\na.jpg,yes,no\nb.jpg,yes,yes"},
        {"orders.csv": "file,terms\na.jpg,cash\nb.jpg,net thirty"},
        {"buyers.json": {"a.jpg": ["Jane Doe", "Bob"], "b.jpg": []}},
        {"buyers.json": {"a.jpg": "Jane Doe"}},
        {"buyers.json": [{"file": "a.jpg", "client": "Jane Doe"}]},
        {"metadata.jsonl": {"file_name": "a.jpg", "client": "Jane Doe"}},
        {"a.txt": "Jane Doe", "b.txt": "Acme Ltd"},
        {"a.txt": "Jane Doe, unpaid", "b.txt": "Acme Ltd, paid"},
    ],
    ids=str,
)
def test_a_stray_file_is_offered_and_displaces_nothing(tmp_path, files):
    for name in ("a.jpg", "b.jpg"):
        photo(tmp_path / name, xmp=xmp("beach").encode())
    collection = read(lay_out(tmp_path, files))
    assert set(keywords(collection).values()) == {("beach",)}
    (offered,) = (source for source in collection.sources if source.doubtful)
    (warning,) = collection.warnings
    assert not offered.used and warning.startswith(f"{offered.name} was not used")
    assert read(tmp_path, sources=(offered.name,)).photos[0].keywords[0] != "beach"


def test_a_note_on_one_photo_of_many_is_offered(tmp_path):
    photos(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    collection = read(lay_out(tmp_path, {"a.txt": "Jane Doe, unpaid"}))
    assert not collection.spellings and collection.sources[0].doubtful


@pytest.mark.parametrize(
    "files",
    [
        {"export.csv": "file,Tags\na.jpg,sea"},
        {"trip_keywords.csv": "file,what\na.jpg,sea"},
        {"trainLabels.csv": "a.jpg,sea"},
        {"labels/train.csv": "file,sea,sky\na.jpg,1,0"},
        {"tags2024.json": {"a.jpg": ["sea"]}},
        {"x.json": {"a.jpg": {"keywords": ["sea"]}}},
        {"tags/a.txt": "sea"},
        {"a.tags": "sea"},
    ],
    ids=str,
)
def test_a_name_or_header_that_says_keywords_is_enough(tmp_path, files):
    photo(tmp_path / "a.jpg", xmp=xmp("beach").encode())
    assert read(lay_out(tmp_path, files)).photos[0].keywords == ("sea",)


def test_tag_files_stay_in_use_once_their_tags_are_in_sidecars_too(tmp_path):
    files = {"a.txt": "sea, sky, boat", "a.jpg.xmp": xmp("sea", "sky")}
    collection = read(lay_out(photos(tmp_path, "a.jpg"), files))
    assert collection.photos[0].keywords == ("sea", "sky", "boat")


def test_a_stray_table_beside_a_true_one_needs_no_word(tmp_path):
    files = {"orders.csv": BUYERS, "labels.csv": "image,keywords\na.jpg,sea"}
    collection = read(lay_out(photos(tmp_path, "a.jpg", "b.jpg"), files))
    assert keywords(collection) == {"a.jpg": ("sea",), "b.jpg": ()}
    assert not collection.warnings and not any(each.doubtful for each in collection.sources)
