"""Files that resemble a known format, and several sets of labels for the same photos."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.collections import read
from tests.support.label_files import boxes, coco, keywords, lay_out, photos, problems

CAR = [("car", 4, 6, 20, 12)]
BOX = "0 .3 .3 .4 .2"


def mask(value):
    values = np.zeros((30, 40, *np.shape(value)), np.uint8)
    values[6:12, 4:20] = value
    return values


@pytest.fixture
def folder(tmp_path):
    return photos(tmp_path, "images/a.jpg")


@pytest.mark.parametrize(
    ("rest", "settings", "guessed"),
    [
        (".2 .25 2 .4 .35 1", "kpt_shape: [2, 3]", False),
        (".2 .25 .4 .35", "kpt_shape: [2, 2]", False),
        (".2 .25 .9 .4 .35 .8 0.77", "kpt_shape: [2, 3]", False),  # a prediction
        (".2 .25 2 .4 .35 0", "", True),
        (".15 .25 1 .45 .35 1", "", True),
        (".15 .25 .45 .35 .3 .3 0 0", "", True),
    ],
)
def test_a_pose_gives_its_box(folder, rest, settings, guessed):
    files = {"labels/a.txt": f"{BOX} {rest}", "classes.txt": "car", "data.yaml": settings}
    collection = read(lay_out(folder, files))
    assert boxes(collection.photos[0]) == CAR
    assert ["kpt_shape" in each for each in problems(collection)] == [True] * guessed


@given(st.integers(3, 12), st.floats(0.3, 0.7), st.floats(0.3, 0.7), st.floats(0.08, 0.25))
def test_a_regular_polygon_is_never_taken_for_a_pose(tmp_path_factory, corners, x, y, radius):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    points = np.c_[x + radius * np.cos(angles), y + radius * np.sin(angles)]
    files = {"a.txt": "0 " + " ".join(map(str, points.ravel())), "classes.txt": "car"}
    assert not problems(read(lay_out(photos(tmp_path_factory.mktemp("p"), "a.jpg"), files)))


@pytest.mark.parametrize(
    "text",
    [
        "0 0 1 1 1 0 0 1 0\n" * 30,
        "3 3 7 7 -1 2 2 2\n" * 30,
        "10 10 20 10 20 20 10 20 plane 0",  # DOTA
        "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59",
    ],
    ids=["binary grid", "grid", "dota", "kitti"],
)
def test_other_text_in_labels_is_named_once(tmp_path, text):
    photos(tmp_path, *(f"images/p{n}.jpg" for n in range(5)))
    collection = read(lay_out(tmp_path, {f"labels/p{n}.txt": text for n in range(5)}))
    assert not any(photo.keywords or photo.outlines for photo in collection.photos)
    (problem,) = problems(collection)
    assert problem.startswith("labels/p0.txt, like 4 other")


def test_one_fault_on_every_line_is_one_problem(tmp_path):
    photos(tmp_path, *(f"p{n}.jpg" for n in range(5)))
    files = {f"p{n}.txt": f"0 10 1{n} 20 20\n" * 40 for n in range(5)} | {"classes.txt": "car"}
    (problem,) = problems(read(lay_out(tmp_path, files)))
    assert "fractions" in problem and "199 more like it, in 5 files" in problem


def test_a_long_list_of_absent_photos_is_one_problem(folder):
    rows = "".join(f"gone{n}.jpg,sky\n" for n in range(500))
    collection = read(lay_out(folder, {"labels.csv": f"image,keywords\na.jpg,sea\n{rows}"}))
    (problem,) = problems(collection)
    assert "499 more" in problem and collection.sources[0].unmatched == 500


@pytest.mark.parametrize(
    ("value", "legend"),
    [
        ((9, 8, 7), {"labelmap.txt": "# label:color\r\nbackground:0,0,0::\r\n\r\ncar:9,8,7::"}),
        (2, {"labelmap.txt": "background:0,128,0::\nbus:1,2,3::\ncar:9,8,7::"}),
        ((9, 8, 7), {"label_colors.txt": "0 0 0\tVoid\n9 8 7\tcar"}),
        (1, {"data.yaml": "names: [background, car]"}),
        (5, {"dataset.yml": "classes: {0: Background, 5: car}"}),
        (5, {"classes.yaml": "background: 0\ncar: 5"}),
        (1, {"id2label.json": {"0": "unlabeled", "1": "car"}}),
        (1, {"labels.txt": "__ignore__\n_background_\ncar"}),
        (1, {"classes.txt": "0 background\n1 car", "args.yaml": "epochs: 1"}),
        (1, {"_classes.csv": "Pixel Value, Class\n0, background\n1, car"}),
    ],
)
def test_masks_take_their_names_from_the_files_beside_them(folder, value, legend):
    lists = {"ImageSets/Segmentation/default.txt": "a\n"}
    collection = read(lay_out(folder, {"SegmentationClass/a.png": mask(value), **legend, **lists}))
    assert (boxes(collection.photos[0]), problems(collection)) == (CAR, [])


def test_a_list_of_classes_that_may_lack_the_background_gets_a_warning(folder):
    collection = read(lay_out(folder, {"masks/a.png": mask(1), "data.yaml": "names: [car, bus]"}))
    assert "value 0 in masks “car”" in collection.warnings[0]


@pytest.mark.parametrize(("stem", "name"), [("rock", "class 1"), ("2007_000032", "aeroplane")])
def test_only_vocs_own_masks_get_its_names(tmp_path, stem, name):
    values = mask(1)
    values[0] = 255
    photos(tmp_path, f"VOC2012/JPEGImages/{stem}.jpg")
    collection = read(lay_out(tmp_path, {f"VOC2012/SegmentationClass/{stem}.png": values}))
    assert collection.photos[0].keywords == (name,)
    assert len(collection.warnings) == (stem == "rock")


@pytest.mark.parametrize("empty", [[[]], [[], []], {}, {"counts": [], "size": []}, [[4, 6]], None])
def test_a_coco_object_with_no_outline_keeps_its_box(folder, empty):
    document = coco({"segmentation": empty, "bbox": [4, 6, 16, 6]})
    collection = read(lay_out(folder, {"x.json": document}))
    assert (boxes(collection.photos[0]), problems(collection)) == (CAR, [])


@pytest.mark.parametrize(
    "cell",
    [
        '["sea", "red boat"]',
        "['sea' 'red boat']",
        "[sea, red boat]",
        "('sea', 'red boat')",
        '{sea,"red boat"}',
        'c("sea", "red boat")',
        '["s\\u0065a", "red boat"]',
    ],
)
def test_a_printed_list_is_a_list(folder, cell):
    quoted = cell.replace('"', '""')
    collection = read(lay_out(folder, {"t.csv": f'image,tags\na.jpg,"{quoted}"'}))
    assert collection.photos[0].keywords == ("sea", "red boat")


@pytest.mark.parametrize(
    ("title", "cell", "cause"),
    [
        ("label", '[{""x"": 3, ""name"": ""car""}]', "structured data"),
        ("objects", "{'bbox': [[1, 2, 3, 4]], 'categories': [0]}", "structured data"),
        ("annotation", "[[1, 2], [3, 4]]", "structured data"),
        ("text", "A dog is playing with a ball, outdoors.", "sentences"),
    ],
)
def test_other_text_in_a_cell_is_no_keyword(folder, title, cell, cause):
    collection = read(lay_out(folder, {"metadata.csv": f'file_name,{title}\na.jpg,"{cell}"'}))
    (problem,) = problems(collection)
    assert not collection.photos[0].keywords and f"{title!r} holds {cause}" in problem


def test_a_column_beside_captions_is_not_taken_for_keywords(folder):
    table = "image,caption,photographer\na.jpg,A dog on the beach,Ada"
    collection = read(lay_out(folder, {"t.csv": table}))
    assert not collection.photos[0].keywords and "t.csv was not used" in collection.warnings[0]


def test_two_folders_of_yolo_labels_are_alternatives(tmp_path):
    photos(tmp_path, *(f"images/{name}.jpg" for name in ("train/a", "train/b", "train/c", "val/d")))
    files = {f"labels/{name}.txt": BOX for name in ("train/a", "train/b", "val/d")}
    files |= {f"a_labels/train/{name}.txt": "1 .5 .5 .1 .1" for name in "abc"}
    collection = read(lay_out(tmp_path, files | {"classes.txt": "car\nbus"}))
    assert list(keywords(collection).values()) == [("car",), ("car",), (), ("car",)]
    (problem,) = problems(collection)
    assert "Both yolo and yolo (a_labels/train/)" in problem
    other = read(tmp_path, sources=("yolo (a_labels/train/)",))
    assert list(keywords(other).values()) == [("bus",)] * 3 + [()]


@pytest.mark.parametrize(
    "record", [{"bbox": [4, 6, 16, 6]}, {"segmentation": [[1, 1, 9, 1, 9, 9]]}]
)
def test_sets_in_two_formats_are_alternatives(tmp_path, record):
    photos(tmp_path, "a.jpg", "b.jpg")
    files = {"x.json": coco(record), "a.txt": BOX, "b.txt": BOX, "classes.txt": "bus"}
    collection = read(lay_out(tmp_path, files))
    assert len(collection.spellings) == 1 and collection.warnings[0].startswith("Both")


@pytest.mark.parametrize(
    "files",
    [
        {"via.json": {"a.jpg123": {"filename": "a.jpg", "regions": [{"shape": {"x": 1}}]}}},
        {"export.json": [{"image": "a.jpg", "annotations": [{"label": "car"}]}]},
        {"train.txt": "images/a.jpg 3"},
        {"train.csv": "image,target\na.jpg,3"},
        {"metadata.parquet": "PAR1"},
        {"truth/a.mat": "MATLAB"},
        {"images/a.json": {"objects": ["car"]}},
        {"faces.xml": "<dataset><image file='images/a.jpg'><box top='1'/></image></dataset>"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_any_other_file_that_looks_like_labels_is_named(folder, files):
    (problem,) = problems(read(lay_out(folder, files | {"labels.csv": "image,tags\na.jpg,sky"})))
    assert problem.startswith(next(iter(files)))


def test_what_comes_with_a_yolo_export_is_not_named(tmp_path):
    photos(tmp_path, "obj_train_data/a.jpg", "obj_train_data/b.jpg")
    files = {
        "obj_train_data/a.txt": BOX,
        "obj_train_data/b.txt": "",
        "obj.names": "car\n",
        "obj.data": "classes = 1",
        "train.txt": "data/obj_train_data/a.jpg\ndata/obj_train_data/b.jpg\n",
        "notes.json": {"categories": [{"id": 0, "name": "car"}]},
        "README.roboflow.txt": "The objects are annotated in YOLO format.",
    }
    collection = read(lay_out(tmp_path, files))
    assert (boxes(collection.photos[0]), problems(collection)) == (CAR, [])


def test_a_folder_for_each_class_is_pointed_out(tmp_path):
    photos(tmp_path, "train/cat/a.jpg", "val/dog/b.jpg")
    assert "--folder-keywords" in read(tmp_path).warnings[0]
    collection = read(tmp_path, folder_keywords=True)
    assert (list(keywords(collection).values()), collection.warnings) == ([("cat",), ("dog",)], ())
