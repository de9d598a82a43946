import json
import shutil

import numpy as np
import pytest

from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.demo import make_demo
from tests.support.collections import corel_part, facade_part, read
from tests.support.label_files import keywords, regions


def test_washington_is_recognised_and_gets_its_aliases(data):
    collection = read(data / "washington")
    table = LabelMatrix.of([photo.keywords for photo in collection.photos])
    assert (collection.dataset, table.confirmed.shape) == ("washington", (675, 208))
    assert table.confirmed.sum(1).mean() == pytest.approx(4.87, abs=0.005)
    assert len(collection.unmatched) == 1
    given = read(data / "washington", aliases=data / "washington-aliases.csv")
    assert keywords(given) == keywords(collection)
    assert read(data / "washington/italy").dataset == "washington"


def test_labelmefacade_is_recognised_and_gets_its_legend(data, tmp_path):
    with_legend = read(facade_part(data, tmp_path, 6))
    (tmp_path / "classes.csv").unlink()
    without = read(tmp_path)
    assert (without.dataset, without.warnings) == ("labelmefacade", ())
    assert keywords(without) == keywords(with_legend)
    assert all("building" in photo.keywords for photo in without.photos)


def test_corel_has_its_split(data, tmp_path):
    collection = read(corel_part(data, tmp_path))
    assert {photo.split for photo in collection.photos} == {"train", "test"}


def test_every_sample_opens_at_its_size(data):
    collection = read(data / "formats")
    assert (len(collection.photos), collection.skipped) == (83, ())
    for photo in collection.photos:
        assert load_pixels(photo.file).shape == (photo.height, photo.width, 3)


def test_every_orientation_shows_the_same_landscape(data):
    first, *others = (load_pixels(f, 90) for f in (data / "formats/exif_orientation").glob("*.jpg"))
    assert all(np.abs(first - other.astype(int)).mean() < 3 for other in others)


@pytest.mark.parametrize(
    ("folder", "name", "expected"),
    [
        ("embedded_keywords", "iptc.jpg", "HvK,2006,summer,July,holiday,Hungary,Budapest"),
        ("embedded_keywords", "xmp_subject.jpg", "Max,Spaß,Yanik"),
        ("xmp_sidecars/lightroom", "flatxmp.jpg", "Person1,Person2,Thing3"),
        ("xmp_sidecars/digikam", "20240121_102400.JPG", "Travel"),
        ("labelme_json", "2011_000006.jpg", "person,chair,sofa"),
        ("labelme_xml", "Images/example_folder/img1.jpg", "window,license plate"),
        ("voc/voc2012", "JPEGImages/2007_000129.jpg", "bicycle,person"),
        ("yolo/segment", "images/train2017/000000000034.jpg", "zebra"),  # despite its IPTC tags
    ],
)
def test_sample_keywords(data, folder, name, expected):
    assert keywords(read(data / "formats" / folder))[name] == tuple(expected.split(","))


def test_darktable_sidecar(data, tmp_path):
    shutil.copyfile(data / "formats/cmyk/pil_sample_cmyk.jpg", tmp_path / "a.jpg")
    shutil.copyfile(data / "formats/xmp_sidecars/darktable/lensfun.xmp", tmp_path / "a.jpg.xmp")
    assert keywords(read(tmp_path)) == {"a.jpg": ("Folk", "toto")}


def test_coco_runs_and_panoptic_masks_have_the_published_areas(data):
    folder = data / "formats/coco/compressed_rle"
    document = json.loads((folder / "panoptic_coco_detection_format.json").read_text())
    published = sorted(record["area"] for record in document["annotations"])
    for labels in (None, folder / "panoptic_reference/panoptic_examples.json"):
        found = [
            r.mask.sum() for photo in read(folder, labels=labels).photos for r in regions(photo)
        ]
        assert sorted(found) == published


def test_the_demo_is_seeded_marked_and_repaired():
    folder = make_demo(Progress(), count=8)
    before = read(folder)
    before.photos[0].file.unlink()
    after = read(make_demo(Progress(), count=8))
    assert after.synthetic and after.photos == before.photos
    assert sum(not photo.keywords for photo in after.photos) == 1
    for photo in after.photos:
        assert set(photo.keywords) - {"sunset"} <= {region.label for region in regions(photo)}
