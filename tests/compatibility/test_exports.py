"""Every export format of release 1, from a project that it saved."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle

from tests.compatibility.support import (
    RELEASE_1,
    files_in,
    flags,
    keywords_of,
    names,
    part,
    rows_of,
    run,
    run_json,
)


@pytest.fixture
def export(tmp_path_factory):
    own = shutil.copytree(RELEASE_1, tmp_path_factory.mktemp("exported") / "release-1")

    def export(kind, out, **options):
        document = run_json("export", own / "archive.nmfx", *flags(format=kind, out=out, **options))
        assert document["format"] == kind
        return document

    return export


def subjects(sidecar):
    subject = ElementTree.parse(sidecar).find(".//{http://purl.org/dc/elements/1.1/}subject")
    return {item.text for item in subject.findall(".//{*}li")}


def suggested(table):
    rows = rows_of(table)
    return {row["image"]: row for row in rows if row["source"] == "predicted" and row["keywords"]}


@pytest.mark.parametrize(
    ("kind", "name", "count"),
    [
        ("csv", "keywords.csv", 30),
        ("html", "report.html", 30),
        ("npz", "matrices.npz", 30),
        ("coco", "segments.json", None),
    ],
)
def test_a_folder_gets_the_usual_file_name(export, tmp_path, kind, name, count):
    document = export(kind, tmp_path)
    assert document["out"] == str(tmp_path / name)
    assert (tmp_path / name).stat().st_size
    if count is None:
        count = len(json.loads((tmp_path / name).read_bytes())["annotations"])
    assert document["count"] == count


def test_csv_suggests_for_untagged_photos_but_not_what_was_rejected(export, tmp_path):
    export("csv", tmp_path / "default.csv")
    rows = suggested(tmp_path / "default.csv")
    assert rows.keys() == names(
        "beach/07.png beach/08.png forest/07.png forest/08.png street/08.png"
    )
    words = rows["forest/08.png"]["keywords"].split(";")
    assert "Tree" in words and "grass" not in words
    assert len(rows["forest/08.png"]["confidences"].split(";")) == len(words)
    export("csv", tmp_path / "untagged.csv", suggestions="untagged")
    assert suggested(tmp_path / "untagged.csv") == rows
    export("csv", tmp_path / "all.csv", suggestions="all")
    assert suggested(tmp_path / "all.csv").keys() >= rows.keys()


def test_accept_writes_suggestions_as_keywords(export, tmp_path):
    export("xmp", tmp_path / "plain")
    export("xmp", tmp_path / "accepted", accept=0.5)
    assert "beach/08.png.xmp" not in files_in(tmp_path / "plain")
    assert subjects(tmp_path / "accepted/beach/08.png.xmp") >= {"sea", "sky"}


def test_an_exported_table_reads_back_as_labels(export, saved, tmp_path):
    export("csv", tmp_path / "out.csv")
    read = keywords_of(run_json("inspect", saved / "photos", "--labels", tmp_path / "out.csv"))
    assert set(read["forest/02.png"]) == {"Tree", "grass", "Paris, Texas", "=1+1", "a;b"}
    assert read["beach/08.png"] == []


@pytest.mark.parametrize(
    ("options", "ending"),
    [({}, ".png.xmp"), ({"naming": "full"}, ".png.xmp"), ({"naming": "stem"}, ".xmp")],
)
def test_sidecars(export, tmp_path, options, ending):
    assert export("xmp", tmp_path, **options)["count"] == len(list(tmp_path.rglob("*.xmp"))) == 25
    assert subjects(tmp_path / f"beach/01{ending}") >= {"sea", "Côte d'Azur", "McDonald's"}
    assert subjects(tmp_path / f"forest/02{ending}") >= {"Tree", "Paris, Texas", "=1+1", "a;b"}
    street = subjects(tmp_path / f"street/07{ending}")
    assert "東京" in street and any(word.endswith("Japan") for word in street)
    assert "boat" not in subjects(tmp_path / f"beach/05{ending}")


def test_a_damaged_sidecar_is_kept_and_the_others_are_written(own, tmp_path):
    damaged = tmp_path / "beach/01.png.xmp"
    damaged.parent.mkdir()
    damaged.write_text("<not xml")
    outcome = run("export", own / "archive.nmfx", "--format", "xmp", "--out", tmp_path)
    assert outcome.status == 2 and "01.png" in outcome.err
    assert damaged.read_text() == "<not xml"
    assert "sea" in subjects(tmp_path / "beach/02.png.xmp")


def test_copies_hold_the_keywords_and_the_same_pixels(export, photos, tmp_path):
    assert export("copies", tmp_path)["count"] == 30
    read = keywords_of(run_json("inspect", tmp_path))
    assert len(read) == 30
    for path, word in (("beach/01.png", "Côte d'Azur"), ("forest/04.jpg", "Tree")):
        assert word in read[path]
        with Image.open(tmp_path / path) as copy, Image.open(photos / path) as original:
            assert np.array_equal(copy, original)


def test_the_report_leaves_out_hidden_bases(export, tmp_path):
    export("html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Forêt &lt;b&gt;&amp;" in page and "東京" in page
    assert "Out of sight" not in page


def test_montages_carry_the_names_of_bases(export, tmp_path):
    assert export("montages", tmp_path)["count"] == 3
    assert files_in(tmp_path) >= names(
        "basis-01-Forêt-b.png basis-02-Out-of-sight.png basis-03.png"
    )


def test_coco(export, tmp_path):
    export("coco", tmp_path / "masks.json")
    coco = json.loads((tmp_path / "masks.json").read_bytes())
    assert coco.keys() >= names("info licenses images categories annotations")
    image = {"id": 1, "file_name": "beach/01.png", "width": 64, "height": 48}
    assert part(coco["images"][0], image) == image
    assert [(each["id"], each["name"], each["supercategory"]) for each in coco["categories"]] == [
        (1, "Forêt <b>&", "basis"),
        (2, "Out of sight", "basis"),
        (3, "basis 3", "basis"),
    ]
    assert {each["category_id"] for each in coco["annotations"]} == {1, 2, 3}
    for each in coco["annotations"]:
        assert each.keys() >= names("id image_id category_id segmentation area bbox iscrowd score")
        assert each["segmentation"]["size"] == [48, 64]
        assert rle.area(each["segmentation"]) == each["area"]
    assert max(each["area"] for each in coco["annotations"]) > 100


def test_npz(export, photos, tmp_path):
    export("npz", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert [arrays[name].shape for name in "VWH"] == [(24, 30), (24, 3), (3, 30)]
        assert list(arrays["paths"]) == list(keywords_of(run_json("inspect", photos)))
        assert min(arrays[name].min() for name in "VWH") >= 0
