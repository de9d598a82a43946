import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as rle
from scipy import ndimage

from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
from tests.support.label_files import boxes, coco, keywords, lay_out, photo, photos, regions, write

CAR = [("car", 4, 6, 20, 12)]
CORNERS = [[4, 6], [20, 6], [20, 12], [4, 12]]


def car_mask(value=1):
    mask = np.zeros((30, 40, *np.shape(value)), np.uint8)
    mask[6:12, 4:20] = value
    return mask


def labelme(*shapes, size=(40, 30)):
    shapes = [{"label": "car", **shape} for shape in shapes]
    return {"shapes": shapes, "imageWidth": size[0], "imageHeight": size[1]}


def voc(left, top, right, bottom):
    box = f"<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
    return f"<annotation><object><name>car</name><bndbox>{box}</bndbox></object></annotation>"


def labelme_xml(points, deleted=0):
    polygon = "".join(f"<pt><x>\n{x + 0.5}\n</x><y>{y + 0.5}</y></pt>" for x, y in points)
    item = f"<name>\ncar\n</name><deleted>{deleted}</deleted><polygon>{polygon}</polygon>"
    return f"<annotation><object>{item}</object></annotation>"


FORMATS = {
    "coco polygon": {"x.json": coco({"segmentation": [np.ravel(CORNERS).tolist()]})},
    "coco box": {"x.json": coco({"segmentation": [], "bbox": [4, 6, 16, 6]})},
    "coco runs": {
        "x.json": coco({"segmentation": {"size": [30, 40], "counts": [126, *[6, 24] * 15, 6, 618]}})
    },
    "coco of a larger copy": {"x.json": coco({"bbox": [8, 12, 32, 12]}, size=(80, 60))},
    "labelme": {"a.json": labelme({"points": CORNERS})},
    "labelme rectangle": {"a.json": labelme({"points": CORNERS[::-2], "shape_type": "rectangle"})},
    "labelme xml": {"Annotations/a.xml": labelme_xml(CORNERS)},
    "voc": {"Annotations/a.xml": voc(5, 7, 20, 12)},
    "yolo box": {"labels/a.txt": "1 0.3 0.3 0.4 0.2\n", "data.yaml": "names: [no, car]"},
    "yolo polygon": {"a.txt": "0 .1 .2 .5 .2 .5 .4 .1 .4", "classes.txt": "car\n"},
    "index mask": {"labels/a.png": car_mask(3), "classes.csv": "name,index\nvoid,0\ncar,3"},
    "colour mask": {"masks/a.png": car_mask((9, 8, 7)), "classes.csv": "name;r;g;b\ncar;9;8;7"},
    "mask beside": {"a_mask.png": car_mask(), "classes.csv": "index,name\n1,car"},
    "deep mask": {
        "labels/a.png": car_mask().astype(np.uint16) * 300,
        "classes.csv": "name,index\ncar,300",
    },
    "voc mask": {
        "SegmentationClass/a.png": car_mask(7),
        "labelmap.txt": "\n".join(f"{name}:::" for name in ["background", *"abcdef", "car"]),
    },
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("orientation", [1, 6])
def test_every_format_draws_the_same_car_on_the_upright_photo(tmp_path, name, orientation):
    photo(tmp_path / "a.jpg", (40, 30) if orientation == 1 else (30, 40), orientation)
    collection = read(lay_out(tmp_path, FORMATS[name]))
    (found,) = collection.photos
    assert (found.keywords, boxes(found)) == (("car",), CAR)
    assert found.outlines.areas((30, 40)) == [("car", 96)]
    assert [region.mask.sum() for region in found.outlines.regions((15, 20))] == [24]
    assert not collection.warnings + collection.unmatched + collection.skipped


@pytest.mark.parametrize("name", ["coco polygon", "coco runs", "labelme", "index mask"])
def test_outlines_drawn_on_the_stored_pixels_turn_with_them(tmp_path, name):
    photo(tmp_path / "a.jpg", (40, 30), orientation=6)
    (region,) = regions(read(lay_out(tmp_path, FORMATS[name])).photos[0])
    assert np.array_equal(region.mask, np.rot90(car_mask(), -1))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("coco box", "x.json"),
        ("voc", "Annotations"),
        ("yolo box", "data.yaml"),
        ("yolo box", "labels"),
        ("index mask", "labels"),
        ("index mask", "."),
    ],
)
def test_labels_outside_the_collection(tmp_path, name, labels):
    outside = lay_out(tmp_path / "outside", FORMATS[name])
    (found,) = read(photos(tmp_path / "photos", "a.jpg"), labels=outside / labels).photos
    assert (found.keywords, boxes(found)) == (("car",), CAR)


def test_a_palette_mask_fits_a_legend_of_colours(tmp_path):
    mask = Image.fromarray(car_mask())
    mask.putpalette([0, 0, 0, 9, 8, 7])
    mask.save(photos(tmp_path, "a.jpg") / "a_mask.png")
    write(tmp_path / "classes.csv", "name,r,g,b\ncar,9,8,7")
    assert boxes(read(tmp_path).photos[0]) == CAR


def test_masks_without_a_legend_get_numbers_and_a_warning(tmp_path):
    collection = read(lay_out(photos(tmp_path, "images/a.jpg"), {"labels/a.png": car_mask(5)}))
    assert keywords(collection) == {"images/a.jpg": ("class 5",)}
    assert "classes.csv" in collection.warnings[0]


def test_labels_in_the_folder_above_the_photos(tmp_path):
    lay_out(photos(tmp_path, "images/a.jpg"), FORMATS["index mask"])
    assert boxes(read(tmp_path / "images", labels=tmp_path).photos[0]) == CAR


def test_label_files_follow_their_own_folder(tmp_path):
    photos(tmp_path, "images/train/a.jpg", "images/val/a.jpg", "images/train/b.jpg")
    box = " .5 .5 .2 .2"
    files = {"labels/val/a.txt": f"0{box}", "labels/val/b.txt": f"1{box}", "classes.txt": "x\ny"}
    collection = read(lay_out(tmp_path, files))
    assert [photo.keywords for photo in collection.photos] == [(), (), ("x",)]
    assert [problem.path for problem in collection.unmatched] == ["labels/val/b.txt"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"x.json": coco({"segmentation": [[4, 6, 16, 6]]})}, "three points"),
        ({"x.json": coco({"segmentation": [[1, 2, 3, 4, 5, float("nan")]]})}, "numbers"),
        ({"x.json": coco({"segmentation": {"size": [30, 40], "counts": [5, 9999]}})}, "add up"),
        ({"x.json": coco({"segmentation": {"size": [10**6] * 2, "counts": [10**12]}})}, "limit"),
        ({"x.json": coco({"bbox": [1, 1, 2, 2], "category_id": 9})}, "category 9"),
        ({"a.xml": voc(1, 1, "wide", 2)}, "'wide'"),
        ({"a.txt": "0 10 10 20 20", "classes.txt": "car"}, "line 1: .*fractions"),
        ({"a.txt": "4 .5 .5 .1 .1", "classes.txt": "car"}, "class 4"),
    ],
)
def test_a_faulty_object_is_reported_and_not_drawn(tmp_path, files, cause):
    collection = read(lay_out(photos(tmp_path, "a.jpg"), files))
    assert regions(collection.photos[0]) == []
    assert re.search(cause, collection.unmatched[0].reason)


def test_overshooting_points_are_clipped_and_deleted_objects_left_out(tmp_path):
    photos(tmp_path, "a.jpg", "b.jpg")
    write(tmp_path / "a.xml", labelme_xml([(-5, -5), (1e12, -5), (1e12, 10), (-5, 10)]))
    write(tmp_path / "b.xml", labelme_xml(CORNERS, deleted=1))
    assert [boxes(photo) for photo in read(tmp_path).photos] == [[("car", 0, 0, 40, 10)], []]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), "a.jpg")


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


@given(arrays(bool, (30, 40)).filter(np.any))
def test_compressed_runs_agree_with_pycocotools(folder, outside, mask):
    counts = rle.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    file = write(outside / "x.json", coco({"segmentation": {"size": [30, 40], "counts": counts}}))
    (region,) = regions(read(folder, labels=file).photos[0])
    assert np.array_equal(region.mask, mask)


@given(arrays(np.uint8, (30, 40), elements=st.integers(0, 3)))
def test_mask_objects_agree_with_scipys_components(folder, outside, mask):
    legend = "name,index\nvoid,0\nwall,1\nwall,2\nsky,3"
    lay_out(outside, {"masks/a.png": mask, "masks/classes.csv": legend})
    expected = []
    for label, values in (("wall", [1, 2]), ("sky", [3])):
        parts, _ = ndimage.label(np.isin(mask, values), np.ones((3, 3)))
        expected += [(label, area) for area in np.bincount(parts.ravel())[1:]]
    found = regions(read(folder, labels=outside / "masks").photos[0])
    assert sorted((region.label, region.mask.sum()) for region in found) == sorted(expected)


@given(st.integers(0, 19), st.integers(0, 14), st.integers(20, 40), st.integers(15, 30))
def test_any_box_is_the_same_in_every_format(folder, outside, left, top, right, bottom):
    width, height = right - left, bottom - top
    corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    fractions = (left + right) / 80, (top + bottom) / 60, width / 40, height / 30
    write(outside / "classes.txt", "car")
    for name, content in (
        ("a.xml", voc(left + 1, top + 1, right, bottom)),
        ("a.xml", labelme_xml(corners)),
        ("a.json", labelme({"points": corners})),
        ("a.json", coco({"bbox": [left, top, width, height]})),
        ("a.txt", "0 {} {} {} {}".format(*fractions)),
    ):
        found = read(folder, labels=write(outside / name, content)).photos[0]
        assert boxes(found) == [("car", left, top, right, bottom)]


VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text("1a", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from(["size", "counts"]), inner)
    ),
)


@given(VALUES, st.sampled_from(["polygon", "circle", "line", "point", "mask", "rectangle"]))
def test_any_value_in_a_shape_is_drawn_or_refused(folder, outside, value, kind):
    for document in (
        coco({"segmentation": value}),
        coco({"bbox": value}),
        labelme({"points": value, "shape_type": kind}),
    ):
        try:
            collection = read(folder, labels=write(outside / "a.json", document))
        except InputError as error:
            assert "a.json" in str(error)
        else:
            assert all(region.mask.shape == (30, 40) for region in regions(collection.photos[0]))
