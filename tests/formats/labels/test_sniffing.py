"""Text files of numbers, which are judged by their first lines."""

import numpy as np
import pytest

from nmfexplorer.formats.labels import sniffing
from nmfexplorer.formats.text import TextDecoder
from tests.support.collections import read
from tests.support.label_files import boxes, lay_out, photos, problems


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("labels/a.regions.txt", {"fmt": "%d"}),
        ("a.txt", {}),
        ("a.txt", {"fmt": "%d", "newline": "\r", "header": "ncols 40", "comments": ""}),
        ("depth/a.csv", {"fmt": "%.2f", "delimiter": ","}),
    ],
)
def test_a_grid_is_named_but_never_read_whole_or_judged_twice(tmp_path, monkeypatch, name, style):
    file = photos(tmp_path, "a.jpg") / name
    file.parent.mkdir(exist_ok=True)
    np.savetxt(file, np.random.default_rng(0).integers(0, 13, (30, 40)), **style)
    monkeypatch.setattr(TextDecoder, "encoding_of", lambda *_: pytest.fail("it was read"))
    (problem,) = problems(read(tmp_path))
    assert problem.startswith(f"{name} holds no labels")
    monkeypatch.setattr(sniffing, "_judge", lambda *_: pytest.fail("it was judged again"))
    assert problems(read(tmp_path)) == [problem]


def test_a_grid_that_becomes_a_table_is_read(tmp_path):
    np.savetxt(photos(tmp_path, "a.jpg") / "tags.txt", np.ones((30, 40)))
    assert not read(tmp_path).spellings
    assert read(lay_out(tmp_path, {"tags.txt": "a.jpg\tsky"})).photos[0].keywords == ("sky",)


def test_polygons_of_equal_length_are_no_grid(tmp_path):
    polygon = "0 .1 .2 .2 .2 .3 .2 .4 .2 .5 .2 .5 .4 .3 .4 .1 .4\n"
    files = {"a.txt": polygon * 3, "classes.txt": "car"}
    (photo,) = read(lay_out(photos(tmp_path, "a.jpg"), files)).photos
    assert boxes(photo) == [("car", 4, 6, 20, 12)] * 3


@pytest.mark.parametrize(
    "table",
    [
        "id,sea,sky\n" + "".join(f"{n},1,0\n" for n in range(3000)),
        "," + ",".join(f"word {n}" for n in range(1500)) + ",sea\n12.jpg" + ",0" * 1500 + ",1",
        "A note.\n" * 100 + "12.jpg,sea",
    ],
    ids=["numbers for names", "wide", "long title"],
)
def test_a_table_that_starts_oddly_is_still_read(tmp_path, table):
    collection = read(lay_out(photos(tmp_path, "12.jpg"), {"tags.csv": table}))
    assert collection.photos[0].keywords == ("sea",)


def test_a_verdict_is_revised_when_the_photo_that_a_table_names_arrives(tmp_path):
    lay_out(photos(tmp_path, "a.jpg"), {"tags.csv": "harbour,sea"})
    assert not read(tmp_path).spellings
    assert read(photos(tmp_path, "harbour.jpg")).photos[1].keywords == ("sea",)
