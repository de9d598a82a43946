"""Label formats from installed packages, starting with the one in the manual."""

import re
import sys
from pathlib import Path

import pytest

from nmfexplorer.formats.labels.registry import LABEL_FORMATS
from nmfexplorer.runtime.errors import Cancelled, InputError
from tests.support.collections import read
from tests.support.label_files import boxes, keywords, photos, write

MANUAL = (Path(__file__).parents[3] / "docs/reference/extending.md").read_text("utf-8")
(EXAMPLE,) = re.findall(r"```python\n(from nmfexplorer.plugins.*?)```", MANUAL, re.DOTALL)


def reader(body, pattern="*.tags"):
    return f"""
from nmfexplorer.plugins import *
def read(file, context):
    {body}
TAGS = LabelFormat("tags", "tag lists", "", patterns=({pattern!r},), read=read)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        site = tmp_path / "site"
        write(site / "tag_lists.py", source)
        write(site / "tag_lists-1.dist-info/METADATA", "Name: tag-lists\nVersion: 1\n")
        entry = "[nmfexplorer.label_formats]\ntags = tag_lists:TAGS\n"
        write(site / "tag_lists-1.dist-info/entry_points.txt", entry)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setattr(LABEL_FORMATS, "_loaded", None)  # as in a new process

    yield install
    sys.modules.pop("tag_lists", None)


@pytest.fixture
def folder(tmp_path):
    return photos(tmp_path / "photos", "a.jpg", "b.jpg")


def test_the_manuals_example_works(install, folder):
    install(EXAMPLE)
    write(folder / "Trip.TAGS", "A.JPG = café, sky, Sky,\r\n\r\ngone.jpg = sea", "cp1252")
    write(folder / "bad.tags", "b.jpg = sea\nb.jpg sky")
    collection = read(folder)
    assert keywords(collection) == {"a.jpg": ("café", "sky"), "b.jpg": ()}
    assert (collection.sources[0].name, collection.sources[0].used) == ("Trip.TAGS", True)
    assert [each.reason[:16] for each in collection.unmatched] == ["line 3: gone.jpg"]
    assert [(each.path, each.reason[:7]) for each in collection.skipped] == [
        ("bad.tags", "line 2:")
    ]
    assert sum("is a guess" in warning for warning in collection.warnings) == 1


def test_a_plugin_gives_outlines(install, folder):
    shape = "Shape('car', [Polygon([(4, 6), (20, 6), (20, 12), (4, 12)])])"
    entry = f"outline_entry([file.stem], file, [{shape}])"
    install(reader(f"yield LabelSet('mine', 'Mine', LabelKind.OUTLINES, [{entry}])"))
    write(folder / "a.tags", "")
    assert boxes(read(folder).photos[0]) == [("car", 4, 6, 20, 12)]


@pytest.mark.parametrize(
    "body",
    [
        "raise RuntimeError('broken')",
        "yield LabelSet('half', '', entries=[LabelEntry(('b.jpg',), file, 1, ('x',))]); 1 / 0",
        "from nmfexplorer import InputError; raise InputError('no')",
        "return None",
        "yield {'a.jpg': ['sky']}",
        "yield LabelSet('x', '', entries=[LabelEntry('b.jpg', file, keywords=('sky',))])",
        "yield LabelSet('x', '', entries=[LabelEntry(('b.jpg',), file, keywords='sky')])",
        "yield LabelSet('x', '', entries=[LabelEntry(('b.jpg',), file, keywords=(1,))])",
    ],
)
def test_a_faulty_reader_gives_one_problem(install, folder, body):
    install(reader(body))
    write(folder / "labels.csv", "image,keywords\na.jpg,sea")
    write(folder / "x.tags", "")
    collection = read(folder)
    assert keywords(collection) == {"a.jpg": ("sea",), "b.jpg": ()}
    assert [(p.path, "tag lists" in p.reason) for p in collection.skipped] == [("x.tags", True)]
    with pytest.raises(InputError, match=r"x\.tags.*tag lists"):
        read(folder, labels=folder / "x.tags")


def test_a_faulty_reader_does_not_cost_a_file_that_another_reads(install, folder):
    install(reader("raise RuntimeError('broken')", "*.csv"))
    write(folder / "labels.csv", "image,keywords\na.jpg,sea")
    collection = read(folder)
    assert (collection.photos[0].keywords, collection.skipped) == (("sea",), ())
    assert ["broken" in warning for warning in collection.warnings] == [True]


def test_cancelling_passes_through_a_reader(install, folder):
    install(reader("context.progress.cancel(); context.progress.check()"))
    write(folder / "x.tags", "")
    with pytest.raises(Cancelled):
        read(folder)


def test_a_plugin_that_cannot_be_loaded_gives_a_warning(install, folder):
    install("import a_missing_library")
    (warning,) = read(folder).warnings
    assert "tag_lists:TAGS" in warning and "a_missing_library" in warning


def test_a_file_that_two_formats_refuse_alike_is_one_problem(folder):
    write(folder / "x.json", "{")
    (problem,) = read(folder).skipped
    assert problem.reason.count("not valid JSON") == 1
