import csv
import io
import itertools
import os
import sys
import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.export.model import PhotoKeywords
from nmfexplorer.export.tables import keyword_csv
from nmfexplorer.formats.sheets import escape_formula, join_keywords, split_keywords, unguard
from nmfexplorer.keywords.keyword import distinct, fold
from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
from tests.support.label_files import keywords, photos, write

EXPECTED = {"a.jpg": ("sky", "red car"), "sub/é.jpg": ("café",), "z.jpg": ()}
TABLES = {
    "plain": "image,keywords\na.jpg,sky;red car\nsub/é.jpg,café\nz.jpg,",
    "semicolons": "Datei;Stichwörter\r\na.jpg;sky, red car\r\nsub\\é.jpg;café\r\n",
    "unquoted list": "image,keywords,split\na.jpg,sky,red car,train\né.jpg,café,test",
    "tabs and pipes": "tags\tFile name\nsky|red car\tA.JPG\ncafé\tC:\\Pictures\\sub\\é.jpg",
    "titles": "sep=,\nMy photos,2024\n\n,\nPhoto,Tags\n\n./a.jpg, sky ; red  car\né.jpg,café\n",
    "no header": "a.jpg,sky,red car\né.jpg,café",
    "no extensions": "id,image_id,label\n1,a,sky;red car\n2,é,café",
    "unknown header": "Aufnahme,Inhalt\na.jpg,sky;red car\né.jpg,café",
    "row for each": "file,tag\na.jpg,sky\né.jpg,café\na.jpg,red car\na.jpg,SKY",
    "numbered": "file,tag 1,tag 2,notes\na.jpg,sky,red car,nice\né.jpg,café,,dull",
    "flags": ",sky,red car,café\na.jpg,1,1.0,0\né.jpg,0,,TRUE\nz.jpg,0,0,0",
    "typed flags": "image;sky;red car;café\na.jpg;1,0;1E0;0\né.jpg;no;-;１",
    "printed lists": "image,labels\na.jpg,\"['sky', 'red car']\"\né.jpg,['café']\nz.jpg,NA",
    "lines in a cell": 'image,keywords\na.jpg,"sky\nred car"\né.jpg,café',
    "address": "url,tags\nfile:///x/a.jpg,sky;red car\nfile:///x/sub/%C3%A9.jpg,café",
    "decomposed": unicodedata.normalize("NFD", "image,tags\na.jpg,sky;red car\né.jpg,café"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), *EXPECTED)


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("labels") / "table.csv"


@pytest.mark.parametrize("shape", TABLES)
def test_every_shape_of_table(folder, outside, shape):
    collection = read(folder, labels=write(outside, TABLES[shape]))
    assert keywords(collection) == EXPECTED
    assert not collection.unmatched


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac_roman"])
def test_encodings(folder, outside, encoding):
    assert keywords(read(folder, labels=write(outside, TABLES["plain"], encoding))) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1251", "небо;красная машина;дерево;город"), ("cp932", "青い空;赤い車;さくらの木")],
)
def test_a_guessed_encoding_is_announced(folder, outside, encoding, words):
    collection = read(folder, labels=write(outside, f"image,keywords\na.jpg,{words}", encoding))
    assert collection.photos[0].keywords == tuple(words.split(";"))
    assert encoding in collection.warnings[0]


def test_workbook_with_numbers_for_names(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Tags")
    for row in (["Holiday"], [], [None, "Image", "Keywords"], [None, 12, 2024], [None, 13, "a, b"]):
        sheet.append(row)
    book.save(photos(tmp_path, "12.jpg", "13.jpg") / "tags.xlsx")
    assert keywords(read(tmp_path)) == {"12.jpg": ("2024",), "13.jpg": ("a", "b")}


def test_commas_stay_in_a_keyword_when_something_else_separates(folder, outside):
    for table in ('a.jpg,"Paris, Texas;road"', 'a.jpg,"Paris, Texas"\na.jpg,road'):
        collection = read(folder, labels=write(outside, f"image,keywords\n{table}"))
        assert collection.photos[0].keywords == ("Paris, Texas", "road")


def test_splits(folder, outside):
    table = "image,keywords,split\na.jpg,x,Train\né.jpg,x,val\nz.jpg,x,later"
    collection = read(folder, labels=write(outside, table))
    assert [photo.split for photo in collection.photos] == ["train", "test", None]
    assert "line 4" in collection.warnings[0]


def test_names_are_reported_not_guessed(tmp_path):
    photos(tmp_path, "x/a.jpg", "y/a.jpg", "x/b.jpg", "c.jpg")
    rows = ["a.jpg", "y/b.jpg", "gone.jpg", "old/c.jpg", "new/c.jpg", "bad.jpg"]
    write(tmp_path / "bad.jpg", "")
    write(tmp_path / "labels.csv", "image,keywords\n" + "".join(f"{row},sky\n" for row in rows))
    collection = read(tmp_path)
    assert not any(keywords(collection).values())
    reasons = sorted(problem.reason for problem in collection.unmatched)
    assert [reason.split()[2] for reason in reasons] == rows
    assert "fits 2 photos" in reasons[0]
    assert "could not be read" in reasons[-1]


def test_a_table_in_a_subfolder_means_the_photos_near_it(tmp_path):
    photos(tmp_path, "x/images/a.jpg", "y/images/a.jpg")
    write(tmp_path / "y/tags.csv", "image,keywords\na.jpg,sky")
    assert keywords(read(tmp_path)) == {"x/images/a.jpg": (), "y/images/a.jpg": ("sky",)}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('image,keywords\na.jpg,"sky\nz.jpg,tree\n', "line 2: a quotation mark"),
        ("image,camera,place\na.jpg,Nikon,Rome", "camera, place"),
        ("name,age\nAnn,3", "image,keywords"),
        ("", "image,keywords"),
    ],
)
def test_refusals_name_file_and_cause(folder, outside, table, cause):
    with pytest.raises(InputError, match=rf"table\.csv.*{cause}"):
        read(folder, labels=write(outside, table))


def test_a_stray_value_in_a_flag_column_is_reported(folder, outside):
    rows = "a.jpg,1,0\nz.jpg,?,1"
    collection = read(folder, labels=write(outside, f"image,sky,tree\n{rows}"))
    assert keywords(collection)["z.jpg"] == ("tree",)
    assert "line 3" in collection.unmatched[0].reason


def test_a_row_of_totals_hides_no_flag_column(folder, outside):
    table = "image,sky,tree\na.jpg,1,1\nz.jpg,1,1\nTotal,2,2"
    assert read(folder, labels=write(outside, table)).photos[0].keywords == ("sky", "tree")


def test_a_table_of_figures_is_not_taken_for_labels(tmp_path):
    write(photos(tmp_path, "1.jpg", "2.jpg") / "sweep.csv", "method,neighbours\nnmf,1\nlsi,2")
    assert read(tmp_path).sources == ()


def test_a_table_yet_to_be_filled_in_is_no_fault(tmp_path):
    write(photos(tmp_path, "a.jpg") / "labels.csv", "image,keywords\n")
    assert keywords(read(tmp_path)) == {"a.jpg": ()}


def test_a_name_may_have_been_prettified(tmp_path):
    write(photos(tmp_path, "Ann's dog.jpg") / "labels.csv", "image,tags\nAnn’s\xa0dog.jpg,dog")
    assert read(tmp_path).photos[0].keywords == ("dog",)


@given(st.lists(st.text("ab;,|\\'=+-@ \t\"", min_size=1)), st.text("a'=+-@\t"))
def test_cells_read_back_and_never_start_a_formula(words, text):
    assert split_keywords(join_keywords(words)) == words
    assert unguard(escape_formula(text)) == text
    assert not join_keywords(words).startswith(tuple("=+-@\t"))


WORDS = st.lists(st.text("abÉé;,|\\'=+<>\" 1", min_size=1, max_size=6), max_size=3).map(distinct)


@given(confirmed=WORDS, predicted=WORDS, delimiter=st.sampled_from(",;\t"))
def test_an_exported_table_reads_back(folder, outside, confirmed, predicted, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [
            ["image", "keywords", "confidences", "source"],
            ["a.jpg", join_keywords(confirmed), "", "confirmed"],
            ["z.jpg", join_keywords(predicted), "0.5;0.25", "predicted"],
        ]
    )
    first, _, last = read(folder, labels=write(outside, text.getvalue())).photos
    assert first.keywords == confirmed
    assert list(map(fold, last.suggestions)) == list(map(fold, predicted))
    assert last.keywords == ()


@given(st.lists(st.sampled_from(["image", "keywords", "split", "a.jpg", "1", *',;\t"\n\r\0é'])))
def test_any_table_is_read_or_refused(folder, outside, pieces):
    try:
        assert len(read(folder, labels=write(outside, "".join(pieces))).photos) == 3
    except InputError as error:
        assert "table.csv" in str(error)
        assert "wrong kind" not in str(error)  # what a slip in the parser would be reported as


@pytest.mark.parametrize(
    ("ending", "expected"), [("", ("sea", "sky", "sun")), (";", ("sea sky sun",))]
)
def test_lists_with_only_spaces_between_words(tmp_path, ending, expected):
    lists = [each for n in (3, 2, 1) for each in itertools.combinations(("sea", "sky", "sun"), n)]
    photos(tmp_path, *(f"{n}.jpg" for n in range(len(lists))))
    lines = "\n".join(f"{n}.jpg,{' '.join(words)}" for n, words in enumerate(lists))
    write(tmp_path / "labels.csv", f"image,tags\n{lines}{ending}")
    collection = read(tmp_path)
    assert keywords(collection)["0.jpg"] == expected
    assert ("split at spaces" in "".join(collection.warnings)) == (not ending)


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("tags.csv", "file,camera\na.jpg,Canon", "'camera' was taken for keywords"),
        ("labels.json", '{"sky": ["a.jpg"]}', "labels.json holds no labels"),
    ],
)
def test_a_guess_and_an_unread_label_file_are_not_silent(tmp_path, name, content, warning):
    write(photos(tmp_path, "a.jpg") / name, content)
    assert warning in read(tmp_path).warnings[0]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_file_name_in_a_legacy_encoding_is_matched_and_written(tmp_path):
    folder = photos(tmp_path / "photos", os.fsdecode(b"caf\xe9.jpg"))
    write(folder / "labels.csv", "image,keywords\ncafé.jpg,sky")
    (photo,) = read(folder).photos
    (tmp_path / "out.csv").write_bytes(keyword_csv([PhotoKeywords(photo, photo.keywords)]))
    assert "café.jpg,sky" in (tmp_path / "out.csv").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")
@pytest.mark.parametrize("name", ["line\nbreak.jpg", "a,\nb,c.jpg", "old\rmac.jpg"])
def test_our_table_reads_back_with_a_line_break_in_a_name(tmp_path, name):
    (photo,) = read(photos(tmp_path / "photos", name)).photos
    (tmp_path / "k.csv").write_bytes(keyword_csv([PhotoKeywords(photo, distinct(["sky"]))]))
    assert keywords(read(tmp_path / "photos", labels=tmp_path / "k.csv")) == {name: ("sky",)}
