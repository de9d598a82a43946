import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.formats.labels.names import legible
from nmfexplorer.formats.metadata.fields import KeywordChange
from nmfexplorer.formats.metadata.xmp import with_keywords
from nmfexplorer.formats.text import decode
from tests.support.collections import read
from tests.support.label_files import photos, write

WORDS = [
    *(("cp1252", words) for words in ("café", "forêt;île", "St John’s", "20°C", "año;río")),
    *(("mac_roman", words) for words in ("café", "Bäume;Straße")),
    ("cp1251", "небо;красная машина"),
    ("cp1253", "θάλασσα;ουρανός"),
    ("cp1255", "שמיים;ילדים"),
    ("cp1256", "سماء;مدينة"),
    ("cp932", "青い空;さくら"),
    ("gb18030", "天空;汽车;城市"),
    ("cp950", "天空;汽車;花園"),
    ("cp949", "하늘;자동차"),
]


@pytest.mark.parametrize("plain_rows", [0, 20_000])
@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_a_table_in_a_legacy_encoding(encoding, words, plain_rows):
    table = "image,keywords\r\n" + "IMG_1.jpg,sky\r\n" * plain_rows + f"a.jpg,{words}\r\n"
    assert decode(table.encode(encoding)) == table


@given(
    st.text(st.characters(exclude_categories=["C"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_read_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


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
        {"1.xml": f'<?xml version="1.0" encoding="cp1252"?>{VOC}'},
        {"1.xmp": with_keywords(None, KeywordChange([], ["forêt"])).decode().replace("\ufeff", "")},
        {"classes.txt": "forêt", "1.txt": "0 .5 .5 .2 .2"},
        {"data.yaml": "names: [forêt]", "1.txt": "0 .5 .5 .2 .2"},
        {"aliases.csv": "written,keywords\nwood,forêt", "labels.csv": "image,tags\n1.jpg,wood"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_file_that_is_not_unicode_gets_one_warning(tmp_path, files):
    write(photos(tmp_path, "1.jpg") / "readme.txt", "Not labels, and so no façade.", "cp1252")
    for name, text in files.items():
        write(tmp_path / name, text, "cp1252")
    for collection in (read(tmp_path), read(tmp_path)):  # the second comes partly from the cache
        assert collection.photos[0].keywords == ("forêt",)
        (warning,) = collection.warnings
        assert warning.startswith(f"{next(iter(files))} is not UTF-8 and was read as cp1252.")


def test_many_files_in_one_encoding_share_a_warning(tmp_path):
    for number in range(7):
        write(photos(tmp_path, f"{number}.jpg") / f"{number}.xml", VOC, "cp1252")
    (warning,) = read(tmp_path).warnings
    assert "0.xml, like 6 other files," in warning


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "café"), ("cp1251", "красная машина")])
def test_file_names_are_decoded_like_files(encoding, word):
    assert legible("é/" + word.encode(encoding).decode(errors="surrogateescape")) == f"é/{word}"


def test_legacy_iptc_in_a_photo_gets_a_warning(tmp_path):
    jpeg = (photos(tmp_path, "a.jpg") / "a.jpg").read_bytes()
    payload = b"Photoshop 3.0\0" + iptc_block("красная машина".encode("cp1251"))
    segment = struct.pack(">HH", 0xFFED, len(payload) + 2) + payload
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    collection = read(tmp_path)
    assert collection.photos[0].keywords == ("красная машина",)
    (warning,) = collection.warnings
    assert warning.startswith("The IPTC text in a.jpg is not UTF-8 and was read as cp1251.")


def iptc_block(keyword):
    field = struct.pack(">BBBH", 0x1C, 2, 25, len(keyword)) + keyword
    return struct.pack(">4sHHI", b"8BIM", 0x0404, 0, len(field)) + field + bytes(len(field) % 2)
