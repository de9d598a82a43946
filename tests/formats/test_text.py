import json
import os
import struct
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.formats.labels.names import legible
from nmfexplorer.formats.metadata.fields import KeywordChange
from nmfexplorer.formats.metadata.xmp import with_keywords
from nmfexplorer.formats.text import decode, detect_encoding
from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
from tests.support.label_files import photo, photos, write, xmp

WORDS = [
    ("cp1252", "forêt;île;château;rivière;été;église;plage;fenêtre;marché"),
    ("mac_roman", "Bäume;Straße;Brücke;Himmel;Gebäude;Vögel;Küste;Frühling"),
    ("cp1250", "łódź;góry;jezioro;kościół;plaża;śnieg;żaglówka;zachód słońca"),
    ("cp1254", "ağaç;deniz;kuş;ev;balık;yol"),
    ("cp1251", "небо;красная машина"),
    ("cp932", "青い空;さくら"),
    ("gb18030", "天空;汽车;城市"),
    ("utf-8", "a+b-c;+ZeVnLIqe-;~{ab~}"),
]


@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_a_table_in_a_legacy_encoding(encoding, words):
    table = f"image,keywords\r\na.jpg,{words}\r\n"
    assert decode(table.encode(encoding)) == table


def test_the_first_accent_may_come_late_in_a_file():
    table = "IMG_1.jpg,sky\n" * 20_000 + "a.jpg,café"
    assert decode(table.encode()) == table
    assert not detect_encoding(table.encode("cp1252")).startswith("utf")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1254", "ağaç"), ("mac_roman", "café"), ("iso8859-13", "ąžuolas")],
)
def test_too_few_accents_to_guess_from_get_a_warning_and_can_be_overruled(tmp_path, encoding, word):
    write(photos(tmp_path, "a.jpg") / "labels.csv", f"image,keywords\na.jpg,{word};ø", encoding)
    write(tmp_path / "aliases.csv", "written,keywords\nø,é")  # UTF-8 stays UTF-8
    assert "--encoding" in read(tmp_path).warnings[0]
    collection = read(tmp_path, encoding=encoding)
    assert (collection.photos[0].keywords, collection.warnings) == ((word, "é"), ())


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("klingon", "no encoding"), ("base64", "no encoding"), ("utf8", "line 2: it is not in utf-8")],
)
def test_an_encoding_that_cannot_be_right_is_refused(tmp_path, encoding, cause):
    write(photos(tmp_path, "a.jpg") / "labels.csv", "image,keywords\na.jpg,café", "cp1252")
    with pytest.raises(InputError, match=cause):
        read(tmp_path, encoding=encoding)


@given(
    st.text(st.characters(exclude_categories=["C"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_read_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_stray_zero_does_not_make_utf16():
    assert decode("café, red boat, sky\0\n".encode()) == "café, red boat, sky\0\n"


@given(st.binary())
def test_any_bytes_give_text_that_can_be_saved(data):
    assert len(decode(data).encode()) <= 4 * len(data)


VOC = """<annotation><object><name>forêt</name>
<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>"""
LABELME = json.dumps({"shapes": [], "flags": {"forêt": True}}, ensure_ascii=False)


@pytest.mark.parametrize(
    "files",
    [
        {"labels.csv": "image,keywords,notes\n1.jpg,forêt,nice"},
        {"descriptions": "1. forêt"},
        {"1.json": LABELME},
        {"1.xml": VOC},
        {"1.xmp": with_keywords(None, KeywordChange([], ["forêt"])).decode().replace("\ufeff", "")},
        {"1.tags": "forêt"},
        {"classes.txt": "forêt", "1.txt": "0 .5 .5 .2 .2"},
        {"data.yaml": "names: [forêt]", "1.txt": "0 .5 .5 .2 .2"},
        {
            "aliases.csv": "written,keywords\nwood,forêt\nsummer,été",
            "labels.csv": "image,tags\n1.jpg,wood",
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_guessed_spelling_is_named_until_the_encoding_is_given(tmp_path, files):
    write(photos(tmp_path, "1.jpg") / "readme.txt", "Not labels, and so no façade.", "cp1252")
    for name, text in files.items():
        write(tmp_path / name, text, "cp1252")
    for collection in (read(tmp_path), read(tmp_path)):  # the second comes partly from the cache
        (photo,), (warning,) = collection.photos, collection.warnings
        assert photo.guessed_keywords == photo.keywords != ()
        assert warning.startswith(next(iter(files)))
        assert f"as {collection.guessed_encoding}, which is a guess" in warning
    for encoding, word in (("cp1252", "forêt"), ("cp1250", "foręt")):
        given = read(tmp_path, encoding=encoding)
        assert (given.photos[0].keywords, given.photos[0].guessed_keywords) == ((word,), ())
        assert (given.warnings, given.guessed_encoding) == ((), None)


def test_xml_that_declares_its_encoding_is_no_guess(tmp_path):
    declared = f'<?xml version="1.0" encoding="windows-1252"?>{VOC}'
    write(photos(tmp_path, "1.jpg") / "1.xml", declared, "cp1252")
    for collection in (read(tmp_path), read(tmp_path, encoding="cp1250")):
        (photo,) = collection.photos
        assert (photo.keywords, photo.guessed_keywords, collection.warnings) == (("forêt",), (), ())


def test_only_the_words_that_rest_on_the_guess_are_named(tmp_path):
    photos(tmp_path, "été/a.jpg", "b.jpg")
    write(tmp_path / "labels.csv", "image,keywords\na.jpg,sky;небо;красная машина", "cp1251")
    write(tmp_path / "b.xmp", xmp("небо"))
    write(tmp_path / "aliases.csv", "written,keywords\nкрасная машина,voiture à vendre")
    guessed = {p.path: p.guessed_keywords for p in read(tmp_path, folder_keywords=True).photos}
    assert guessed == {"b.jpg": (), "été/a.jpg": ("небо",)}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_folder_name_in_a_legacy_encoding_is_a_guess(tmp_path):
    photos(tmp_path, os.fsdecode(b"caf\xe9/a.jpg"))
    (photo,) = read(tmp_path, folder_keywords=True).photos
    assert photo.keywords == photo.guessed_keywords == ("café",)


def test_many_files_in_one_encoding_share_a_warning(tmp_path):
    for number in range(7):
        write(photos(tmp_path, f"{number}.jpg") / f"{number}.xml", VOC, "cp1252")
    (warning,) = read(tmp_path).warnings
    assert "0.xml, like 6 other files," in warning


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "café"), ("cp1251", "красная машина")])
def test_file_names_are_decoded_like_files(encoding, word):
    assert legible("é/" + word.encode(encoding).decode(errors="surrogateescape")) == f"é/{word}"


def test_legacy_iptc_in_a_photo_gets_a_warning(tmp_path):
    jpeg = photo(tmp_path / "a.jpg", xmp=xmp("небо").encode()).read_bytes()
    payload = b"Photoshop 3.0\0" + iptc_block("красная машина".encode("cp1251"))
    segment = struct.pack(">HH", 0xFFED, len(payload) + 2) + payload
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    collection = read(tmp_path)
    assert collection.photos[0].keywords == ("небо", "красная машина")
    assert collection.photos[0].guessed_keywords == ("красная машина",)
    (warning,) = collection.warnings
    assert warning.startswith("The IPTC text in a.jpg is not UTF-8 and was read as cp1251,")
    misread = "красная машина".encode("cp1251").decode("koi8-r")
    (given,) = read(tmp_path, encoding="koi8-r").photos
    assert (given.keywords, given.guessed_keywords) == (("небо", misread), ())


def iptc_block(keyword):
    field = struct.pack(">BBBH", 0x1C, 2, 25, len(keyword)) + keyword
    return struct.pack(">4sHHI", b"8BIM", 0x0404, 0, len(field)) + field + bytes(len(field) % 2)
