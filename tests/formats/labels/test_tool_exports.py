"""What CVAT, Label Studio, Open Images and Roboflow write."""

import base64
import csv
import io
import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
from tests.support.label_files import (
    boxes,
    coco,
    keywords,
    lay_out,
    photos,
    problems,
    regions,
    write,
)

BOXES = st.tuples(st.integers(0, 19), st.integers(0, 14), st.integers(20, 40), st.integers(15, 30))
FRAME = {"original_width": 40, "original_height": 30}
UPLOAD = "/data/upload/3/0a1b2c3d-a.jpg"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), "a.jpg")


@pytest.fixture(scope="module")
def opened(folder, tmp_path_factory):
    outside = tmp_path_factory.mktemp("labels")
    write(outside / "class-descriptions-boxable.csv", "/m/0k4j,car\n/m/01bjv,bus")
    return lambda name, content: read(folder, labels=write(outside / name, content))


def cvat(items):
    image = f'<image id="0" name="a.jpg" width="40" height="30">{items}</image>'
    return f"<annotations><version>1.1</version><meta/>{image}</annotations>"


def task(*values, image=UPLOAD, by=1, **fields):
    results = [{"id": f"r{at}", "value": value, **FRAME} for at, value in enumerate(values)]
    annotation = {"completed_by": by, "result": results, **fields}
    return {"id": 1, "data": {"image": image}, "annotations": [annotation], "predictions": []}


def flat(**fields):
    return {"image": UPLOAD, "id": 1, "annotator": 1, "annotation_id": 1, "lead_time": 2.5} | fields


def table(*records):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted(records[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for record in records:
        writer.writerow(
            {k: json.dumps(v) if type(v) in (list, dict) else v for k, v in record.items()}
        )
    return text.getvalue()


def runs(values):
    return [(value, len(list(run))) for value, run in itertools.groupby(values)]


@given(BOXES)
def test_any_box_is_the_same_in_every_export(opened, box):
    left, top, right, bottom = box
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    points = ";".join(f"{x},{y}" for x, y in corners)
    region = {"x": left / 0.4, "y": top / 0.3, "rectanglelabels": ["car"]}
    region |= {"width": (right - left) / 0.4, "height": (bottom - top) / 0.3}
    outline = {"points": [(x / 0.4, y / 0.3) for x, y in corners], "polygonlabels": ["car"]}
    sides = dict(zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    fractions = {"XMin": left / 40, "XMax": right / 40, "YMin": top / 30, "YMax": bottom / 30}
    for name, content in (
        (
            "x.xml",
            cvat(f'<box label="car" xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"/>'),
        ),
        ("x.xml", cvat(f'<polygon label="car" points="{points}"/>')),
        ("x.json", [task(region)]),
        ("x.json", [task(outline)]),
        ("x.json", [flat(label=[region | FRAME])]),
        ("x.csv", table(flat(label=[region | FRAME]))),
        ("x.csv", table({"filename": "a.jpg", "class": "car", **sides})),
        ("x.csv", table({"ImageID": "a", "LabelName": "/m/0k4j", "Confidence": 1, **fractions})),
    ):
        collection = opened(name, content)
        (found,) = collection.photos
        assert (found.keywords, boxes(found), problems(collection)) == (
            ("car",),
            [("car", *box)],
            [],
        )


@given(arrays(bool, (5, 7)).filter(np.any), st.integers(0, 33), st.integers(0, 25))
def test_any_painted_mask_reads_back(opened, patch, left, top):
    whole = np.zeros((30, 40), bool)
    whole[top : top + 5, left : left + 7] = patch
    lengths = [0] * int(patch[0, 0]) + [length for _, length in runs(patch.ravel())]
    place = f'left="{left}" top="{top}" width="7" height="5"'
    # Header: the count, words of 8 bits, and lengths of 3, 4, 8 or 16 bits.
    bits = f"{whole.size * 4:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for value, length in runs((whole[..., None] * [0, 90, 0, 255]).ravel()):
        bits += f"111{length - 1:016b}{value:08b}" if length > 1 else f"000000{value:08b}"
    packed = [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]
    for name, content in (
        ("x.xml", cvat(f'<mask label="car" rle="{str(lengths)[1:-1]}" {place}/>')),
        ("x.json", [task({"format": "rle", "rle": packed, "brushlabels": ["car"]})]),
    ):
        (region,) = regions(opened(name, content).photos[0])
        assert np.array_equal(region.mask, whole)


@pytest.mark.parametrize(
    ("item", "box"),
    [
        ('<box xtl="10" ytl="12" xbr="30" ybr="18" rotation="90"', (17, 5, 23, 25)),
        ('<ellipse cx="20" cy="15" rx="10" ry="5"', (10, 10, 30, 20)),
        ('<polyline points="10,15;30,15"', (10, 10, 30, 20)),
        ('<points points="20,15"', (15, 10, 25, 20)),
    ],
)
def test_cvats_other_shapes(opened, item, box):
    (found,) = opened("x.xml", cvat(f'<tag label="outdoor"/>{item} label="car"/>')).photos
    assert (found.keywords, boxes(found)) == (("outdoor", "car"), [("car", *box)])


def test_cvats_faults_and_video_tracks_are_explained(tmp_path):
    items = (
        '<tag label="sky"/><mask label="car" rle="1, 99" left="0" top="0" width="2" height="2"/>'
    )
    files = {"x.xml": cvat(items), "y.xml": "<annotations><track label='car'/></annotations>"}
    collection = read(lay_out(photos(tmp_path, "a.jpg"), files))
    assert (collection.photos[0].keywords, collection.photos[0].outlines) == (("sky",), None)
    assert "do not add up" in collection.unmatched[0].reason
    assert "CVAT for images" in collection.skipped[0].reason


def test_a_label_studio_box_turns_about_its_corner(opened):
    region = {"x": 50, "y": 10, "width": 50, "height": 20, "rotation": 90, "labels": ["car"]}
    assert boxes(opened("x.json", [task(region)]).photos[0]) == [("car", 14, 3, 20, 23)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("x.json", [task({"choices": ["sea", "sky"]}, {"text": ["A note."]})], ("sea", "sky")),
        ("x.json", [task({"taxonomy": [["Animals", "Cat"]]})], ("Animals|Cat",)),
        ("x.json", [flat(choice={"choices": ["sea", "sky"]})], ("sea", "sky")),
        ("x.json", [flat(weather="rain, heavy")], ("rain, heavy",)),
        ("x.csv", table(flat(choice={"choices": ["sea", "sky"]})), ("sea", "sky")),
        ("x.csv", table(flat(choice="sea", annotator="ann@example.org")), ("sea",)),
    ],
)
def test_label_studio_choices(opened, name, content, expected):
    collection = opened(name, content)
    assert (collection.photos[0].keywords, problems(collection)) == (expected, [])


def test_a_damaged_label_studio_cell_costs_only_its_regions(opened):
    collection = opened("x.csv", table(flat(choice="sea", label='[{"x": 1')))
    assert collection.photos[0].keywords == ("sea",)
    assert "not valid JSON" in collection.unmatched[0].reason


def test_annotators_are_alternatives_and_cancelled_work_is_left_out(opened):
    work = [task({"choices": [word]}, by=by) for by, word in enumerate(["sea", "lake"], 1)]
    collection = opened("x.json", [*work, task({"choices": ["no"]}, was_cancelled=True)])
    assert collection.photos[0].keywords == ("sea",)
    assert "x.json#annotator 2" in collection.warnings[0]


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("/data/upload/1/0a1b2c3d-My_photo_1.jpg", "x/My photo (1).jpg"),
        ("images\\12345678-a.jpg", "a.jpg"),
        ("0a1b2c3d__caf%C3%A9.jpg", "café.jpg"),
        ("/data/local-files/?d=set/x/a%20b.jpg", "x/a b.jpg"),
        ("https://example.org/set/a.jpg?Expires=1&Signature=x/y", "a.jpg"),
        ("s3://bucket/set/a.jpg", "a.jpg"),
    ],
)
def test_label_studios_names(tmp_path, written, path):
    write(
        photos(tmp_path, path, "other.jpg") / "x.json", [task({"choices": ["sea"]}, image=written)]
    )
    assert keywords(read(tmp_path)) == {path: ("sea",), "other.jpg": ()}


def test_prefixed_yolo_files_fit_their_photos_but_a_date_is_no_prefix(tmp_path):
    photos(tmp_path, "images/a.jpg", "images/b.jpg")
    files = {f"labels/{name}.txt": "0 .5 .5 .5 .5" for name in ("0a1b2c30-a", "20240131-b")}
    collection = read(lay_out(tmp_path, files | {"classes.txt": "tree"}))
    assert list(keywords(collection).values()) == [("tree",), ()]


def test_open_images_says_what_is_absent_and_what_is_only_predicted(opened):
    header = "Image ID,Source,Label Name,Confidence\n"
    rows = "a,verification,/m/0k4j,1\na,verification,/m/01bjv,0\nb,x,/m/0k4j,1\nc,x,/m/0k4j,1"
    collection = opened("x.csv", header + rows)
    assert collection.photos[0].keywords == ("car",)
    assert [problem.reason[:15] for problem in collection.unmatched] == ["2 of its images"]
    (found,) = opened("x.csv", header + "a,machine,/m/01bjv,0.8").photos
    assert (found.keywords, found.suggestions) == ((), ("bus",))


def voc(content):
    return elements(annotation=elements(filename="a.jpg", object=f"<name>car</name>{content}"))


def elements(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


@given(st.integers(-180, 180))
def test_a_turned_box_is_the_same_in_every_export(opened, degrees):
    # The oracle turns each pixel back, and asks whether it then lies in the upright box.
    turn = np.exp(1j * np.radians(degrees))
    rows, columns = np.mgrid[:30, :40] + 0.5
    back = (columns - 20 + 1j * (rows - 15)) / turn
    outside = np.maximum(abs(back.real) - 10, abs(back.imag) - 3)
    corners = 20 + 15j + np.array([-10 - 3j, 10 - 3j, 10 + 3j, -10 + 3j]) * turn
    named = {}
    for name, corner in zip(
        ("left_top", "right_top", "right_bottom", "left_bottom"), corners, strict=True
    ):
        named |= {f"x_{name}": corner.real, f"y_{name}": corner.imag}
    numbered = {
        f"{axis}{n}": value + 0.5
        for n, corner in enumerate(corners, 1)
        for axis, value in (("x", corner.real), ("y", corner.imag))
    }
    rotation = elements(attribute=elements(name="rotation", value=degrees))
    upright = [(10.5, 12.5), (30.5, 12.5), (30.5, 18.5), (10.5, 18.5)]
    points = "".join(elements(pt=elements(x=x, y=y)) for x, y in upright)
    for content in (
        coco({"bbox": [10, 12, 20, 6], "attributes": {"rotation": degrees}}),
        coco({"bbox": [10, 12, 20, 6], "rotation": degrees}),
        cvat(f'<box label="car" xtl="10" ytl="12" xbr="30" ybr="18" rotation="{degrees}"/>'),
        voc(elements(bndbox=elements(xmin=11, ymin=13, xmax=30, ymax=18), attributes=rotation)),
        voc(elements(type="bounding_box", polygon=points, attributes=f"a=b, rotation={degrees}")),
        voc(elements(robndbox=elements(cx=20, cy=15, w=20, h=6, angle=np.radians(degrees)))),
        voc(elements(robndbox=elements(**named))),
        voc(elements(polygon=elements(**numbered))),
    ):
        (region,) = regions(
            opened("x.xml" if type(content) is str else "x.json", content).photos[0]
        )
        assert region.mask[outside < -0.5].all() and not region.mask[outside > 0.5].any()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.json", coco({"bbox": [20, 15, 20, 6, 30]})),
        ("x.xml", voc(elements(bndbox=elements(xmin=1, ymin=1, xmax=9, ymax=9, angle=30)))),
        ("x.csv", "filename,class,xmin,ymin,xmax,ymax,angle\na.jpg,car,1,1,9,9,30"),
        ("a.txt", "0 .5 .5 .2 .2 1.57"),
    ],
)
def test_an_angle_of_unknown_meaning_is_named(opened, name, content):
    assert any("angle" in problem for problem in problems(opened(name, content)))


def test_cvat_shapes_of_one_group_and_label_are_one_object(opened):
    items = "".join(
        f'<box label="{label}" xtl="{x}" ytl="0" xbr="{x + 2}" ybr="2" group_id="{group}"/>'
        for label, x, group in [
            ("car", 0, 1),
            ("car", 4, 1),
            ("dog", 8, 1),
            ("car", 12, 0),
            ("car", 16, 0),
        ]
    )
    spans = [
        (label, left, right)
        for label, left, _, right, _ in boxes(opened("x.xml", cvat(items)).photos[0])
    ]
    assert spans == [("car", 0, 6), ("car", 12, 14), ("car", 16, 18), ("dog", 8, 10)]


def test_yolo_files_as_numpy_writes_them(tmp_path):
    lines = [[1, 0.5, 0.5, 0.5, 0.2]] * 3
    np.savetxt(photos(tmp_path, "a.jpg") / "a.txt", lines, header="class x y w h")
    collection = read(lay_out(tmp_path, {"classes.txt": "bus\ncar"}))
    assert (boxes(collection.photos[0]), problems(collection)) == (
        [("car", 10, 12, 30, 18)] * 3,
        [],
    )


def test_label_studio_bitmasks_and_vectors(opened):
    pixels, picture = np.zeros((30, 40, 4), np.uint8), io.BytesIO()
    pixels[6:12, 4:20, 3] = 255
    Image.fromarray(pixels).save(picture, "PNG")
    address = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    vertices = [{"x": x, "y": y} for x, y in [(10, 20), (50, 20), (50, 40), (10, 40)]]
    vector = {"vertices": vertices, "closed": True, "vectorlabels": ["car"]}
    for region in ({"imageDataURL": address, "bitmasklabels": ["car"]}, vector):
        for content in ([task(region)], [flat(label=[region | FRAME])]):
            assert boxes(opened("x.json", content).photos[0]) == [("car", 4, 6, 20, 12)]
    vertices[0]["isBezier"] = True
    for region, cause in ((vector, "curves"), ({"meshlabels": ["car"]}, "meshlabels")):
        assert cause in problems(opened("x.json", [task(region)]))[0]


BOX = {"x": 10, "y": 20, "width": 40, "height": 20}
CAR = BOX | {"rectanglelabels": ["car"]}


@pytest.mark.parametrize(
    "attributes",
    [
        {"state": [BOX | {"choices": ["blurry", "hidden"]}]},
        {"state": BOX | {"choices": ["blurry", "hidden"]}},
        {"state": [BOX | {"taxonomy": [["Make", "Fiat"]]}]},
        {"choice": ["blurry", "hidden"]},  # one choice for each of several regions
        {"plate": [BOX | {"text": ["AB 123", "AB 128"]}]},
        {"entity": [{"start": 0, "end": 3, "labels": ["noun"]}]},
    ],
    ids=str,
)
def test_what_label_studio_says_of_a_region_is_no_keyword(opened, attributes):
    record = flat(label=[CAR], **attributes)
    for collection in (opened("x.json", [record]), opened("x.csv", table(record))):
        (found,) = collection.photos
        assert (found.keywords, boxes(found)) == (("car",), [("car", 4, 6, 20, 12)])


def test_a_lone_choice_beside_a_lone_region_is_named_as_unclear(opened):
    assert "one region" in opened("x.json", [flat(label=[CAR], choice="blurry")]).warnings[0]
    collection = opened("x.json", [flat(label=[CAR, CAR], choice="street")])
    assert (collection.photos[0].keywords, collection.warnings) == (("street", "car"), ())


@pytest.mark.parametrize("name", ["x.csv", "x.txt"])
def test_only_what_people_affirmed_in_open_images_is_a_keyword(opened, name):
    (found,) = opened(name, "ImageID,Source,LabelName,Confidence\na,machine,/m/0k4j,1.0").photos
    assert (found.keywords, found.suggestions) == ((), ("car",))
    votes = [
        ("/m/0k4j", "yes", ""),
        ("/m/01bjv", "no", ""),
        ("/m/1", "unsure", ""),
        ("/m/2", "yes", "sky"),
    ]
    rows = "".join(f"a,0.5,0.5,{code},{vote},ih,{text}\n" for code, vote, text in votes)
    points = opened(name, f"ImageId,X,Y,Label,EstimatedYesNo,Source,TextLabel\n{rows}")
    assert (points.photos[0].keywords, problems(points)) == (("car", "sky"), [])


@pytest.mark.parametrize(
    "content",
    [
        "ImageID,LabelName1,LabelName2,RelationshipLabel\na,/m/0k4j,/m/01bjv,on",
        "image,label,confidence\na.jpg,car,0.4",
        "filename,class,xmin,ymin,xmax,ymax,confidence\na.jpg,car,1,1,9,9,0.4",
    ],
)
def test_relationships_and_predictions_are_not_used_unasked(tmp_path, content):
    collection = read(lay_out(photos(tmp_path, "a.jpg"), {"x.csv": content}))
    assert not collection.spellings and "was not used" in collection.warnings[0]


@pytest.mark.parametrize(
    "sides",
    [
        {"train": "train", "valid": "train", "test": "test"},
        {"images/train2017": "train", "images/val2017": "test", "extra": None},
        {"holiday/train": None, "holiday/boat": None},
    ],
)
def test_roboflows_classes_and_the_folders_of_a_split(tmp_path, sides):
    for folder in sides:
        classes = "filename, boat, Unlabeled\na.jpg, 1, 0\nb.jpg, 0, 1"
        write(photos(tmp_path / folder, "a.jpg", "b.jpg") / "_classes.csv", classes)
    collection = read(tmp_path)
    assert list(keywords(collection).values()) == [("boat",), ()] * len(sides)
    assert {photo.folder: photo.split for photo in collection.photos} == sides


def test_a_decimal_comma_is_read_unless_it_could_mark_thousands(opened):
    rows = "filename;class;xmin;ymin;xmax;ymax\na.jpg;car;4,0;6,00;20;12\na.jpg;bus;1;1;1,200;9"
    collection = opened("x.csv", rows)
    assert boxes(collection.photos[0]) == [("car", 4, 6, 20, 12)]
    assert "line 3: '1,200'" in problems(collection)[0]


def test_a_faulty_coco_file_is_not_read_as_a_table(opened):
    with pytest.raises(InputError, match="'name' is missing"):
        opened("x.json", coco() | {"categories": [{"id": 7}]})
