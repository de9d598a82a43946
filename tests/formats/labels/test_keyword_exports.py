"""Keywords in JSON, in a text file for each photo, and from Google Takeout."""

import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from nmfexplorer.keywords.keyword import distinct
from tests.support.collections import read
from tests.support.label_files import keywords, lay_out, photo, photos, problems, write, xmp

ANY_WORDS = st.lists(
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1
)
TAGS = st.lists(st.from_regex(r"[b-zé]{3,8}([ _][b-z]{3,6})?", fullmatch=True), min_size=2)
TAKEN = datetime(2017, 7, 14, 2, 40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), "a.jpg")


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


@given(ANY_WORDS)
def test_any_json_keywords_read_back(folder, outside, words):
    record = {"file_name": "a.jpg", "labels": words, "width": 40}
    for name, content in (
        ("metadata.jsonl", f"\ufeff{json.dumps(record, ensure_ascii=False)}\r\n\r\n"),
        ("x.json", [record]),
        ("x.json", {"a.jpg": words}),
        ("x.json", {"A": {"tags": words, "caption": "This is a photo."}}),
    ):
        collection = read(folder, labels=write(outside / name, content))
        assert (collection.photos[0].keywords, problems(collection)) == (distinct(words), [])


def test_each_folder_has_its_own_metadata(tmp_path):
    photos(tmp_path, "train/a.jpg", "test/a.jpg")
    write(tmp_path / "train/metadata.jsonl", {"file_name": "a.jpg", "labels": ["lake", "tree"]})
    write(tmp_path / "test/metadata.csv", "file_name,label\na.jpg,sky")
    assert keywords(read(tmp_path)) == {"test/a.jpg": ("sky",), "train/a.jpg": ("lake", "tree")}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("metadata.jsonl", {"file_name": "a.jpg", "text": "A german shepherd"}, "sentences"),
        ("metadata.jsonl", {"file_name": "a.jpg", "objects": {"bbox": [[1, 2]]}}, "structured"),
        ("metadata.jsonl", '{"file_name": "a.jpg", "label": "x"}\n\n{"file', "line 3"),
        ("x.json", {"a.jpg": "Two dogs are running on the beach."}, "sentences"),
        ("x.json", {"images": [{"path": "a.jpg", "keywords": ["sky"]}]}, "choose it"),
        ("a.txt", "a photo of a dog on the beach, looking at the camera", "captions"),
        ("a.caption", "海辺で犬が遊んでいます。", "captions"),
        ("a.txt", "best quality\nSteps: 20, Sampler: Euler, Seed: 1", "no labels"),
    ],
)
def test_what_is_not_a_list_of_keywords_is_named(tmp_path, name, content, cause):
    collection = read(lay_out(photos(tmp_path, "a.jpg"), {name: content}))
    assert not collection.photos[0].keywords
    assert problems(collection)[0].startswith(name) and cause in problems(collection)[0]


@given(TAGS, st.sampled_from([",", ", ", "\n", "\r\n", ";", ",\r\n\r\n"]))
def test_any_tags_read_back(folder, tags, separator):
    write(folder / "a.txt", separator.join(tags), "utf-8-sig")
    collection = read(folder, sources=("tag-files",))
    (folder / "a.txt").unlink()
    assert (collection.photos[0].keywords, problems(collection)) == (distinct(tags), [])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.tags", "red boat", ("red boat",)),
        ("a.jpg.TXT", "1girl, ;), saber \\(fate\\)", ("1girl", ";)", "saber (fate)")),
        ("a.txt", "blue_sky;red boat", ("blue_sky", "red boat")),
        ("a.txt", "blue_sky | red boat", ("blue_sky", "red boat")),
        ("a.txt", "blue_sky\tred boat", ("blue_sky", "red boat")),
        ("a.txt", "long_hair ;) :| smile", ("long_hair", ";)", ":|", "smile")),
        ("a.caption", "sks ||| (lake:1.2), rating:safe", ("sks", "lake", "rating:safe")),
        (
            "tags/a.txt",
            "solo long_hair blue_sky smile hat",
            ("solo", "long_hair", "blue_sky", "smile", "hat"),
        ),
    ],
)
def test_tag_files_as_trainers_keep_them(tmp_path, name, text, expected):
    assert read(lay_out(photos(tmp_path, "a.jpg"), {name: text})).photos[0].keywords == expected


def takeout(title, person="Ada", seconds=1500000000):
    return {
        "title": title,
        "photoTakenTime": {"timestamp": str(seconds)},
        "people": [{"name": person}],
    }


def test_takeout_gives_dates_and_offers_people(tmp_path):
    photo(tmp_path / "Trip/a.jpg", xmp=xmp("sky").encode())
    files = {
        "Trip/a.jpg.supplemental-metadata.json": takeout("a.jpg"),
        "Trip/a.mp4.json": takeout("a.mp4", "Bo", 5),
        "Trip/metadata.json": {"title": "Trip"},
    }
    collection = read(lay_out(tmp_path, files))
    assert (collection.photos[0].keywords, collection.photos[0].taken) == (("sky",), TAKEN)
    (offer,) = problems(collection)
    assert "takeout-people" in offer
    (found,) = read(tmp_path, sources=("embedded", "takeout-people")).photos
    assert (found.keywords, found.taken) == (("sky", "Ada"), TAKEN)


@pytest.mark.parametrize(
    ("own", "kept"), [("2017:07:13 19:40:00", True), ("2000:01:01 00:00:00", False)]
)
def test_the_cameras_local_time_is_kept_unless_the_date_was_corrected(tmp_path, own, kept):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = own
    photo(tmp_path / "a.jpg", exif=exif)
    write(tmp_path / "a.jpg.json", takeout("a.jpg"))
    assert read(tmp_path).photos[0].taken == (datetime(2017, 7, 13, 19, 40) if kept else TAKEN)


@given(
    st.integers(1, 60).map(lambda length: ("Holiday_by_the-sea 2017." * 3)[:length] + "x"),
    st.sampled_from(["", ".supplemental-metadata"]),
    st.sampled_from(["-edited", "-bearbeitet"]),
)
def test_any_takeout_name_finds_its_photo_and_its_edited_copy(tmp_path_factory, stem, ending, mark):
    album, expected = tmp_path_factory.mktemp("album"), {}
    for counter, person in (("", "Ada"), ("(1)", "Bo")):
        sidecar = f"{stem}.jpg{ending}"[:46]
        write(album / f"{sidecar}{counter}.json", takeout(f"{stem}.jpg", person))
        for copy in {stem[:47], (stem + mark)[:47]}:
            expected[photo(album / f"{copy}{counter}.jpg").name] = (person,)
    collection = read(album, sources=("takeout-people",))
    assert (keywords(collection), problems(collection)) == (expected, [])


def test_takeout_across_archives_and_albums(tmp_path):
    photos(tmp_path, "1/Trip/Bo_s.jpg", "1/Trip/c(1).jpg", "1/Home/d.jpg")
    files = {
        "2/Trip/Bo_s.jpg.json": takeout("Bo's.jpg"),
        "1/Trip/c(1).json": takeout("c(1).jpg"),
        "1/Work/d.jpg.json": takeout("d.jpg"),
    }
    assert [photo.taken for photo in read(lay_out(tmp_path, files)).photos] == [None, TAKEN, TAKEN]


def test_people_who_are_keywords_already_are_not_offered(tmp_path):
    photo(tmp_path / "a.jpg", xmp=xmp("People|Ada", field="lr:hierarchicalSubject").encode())
    assert not problems(read(lay_out(tmp_path, {"a.jpg.json": takeout("a.jpg")})))
