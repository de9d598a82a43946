"""Label maps and outlines, read back by pycocotools and by our own readers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageOps
from pycocotools import mask as rle
from pycocotools.coco import COCO
from scipy import ndimage

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.polygons import polygons
from nmfexplorer.export import yolo_layout
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.session import Session
from tests.support.cli import run, run_json
from tests.support.collections import read, synthetic_folder

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # in pycocotools
NAME = 'no: "R&D", #1 é'


def iou(a, b):
    return (a & b).sum() / max((a | b).sum(), 1)


def drawn(points, shape):
    flat = (points * shape[::-1]).ravel().tolist()
    return rle.decode(rle.frPyObjects([flat], *shape))[..., 0].astype(bool)


def test_polygons_keep_holes_and_islands_exactly_and_drop_specks():
    ring = np.zeros((60, 90), bool)
    ring[:50, 10:] = True
    ring[10:40, 20:50] = ring[10:20, 60:70] = False
    island, speck = np.zeros((2, 60, 90), bool)
    island[20:30, 30:40] = speck[55:57, 2:4] = True
    found = sorted(
        (drawn(each, ring.shape) for each in polygons(ring | island | speck)), key=np.sum
    )
    assert np.array_equal(found, [island, ring])


@pytest.mark.parametrize("seed", range(5))
def test_polygons_cover_any_mask(seed):
    mask = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(150, 200)), 7) > 0
    covered = np.sum([drawn(each, mask.shape) for each in polygons(mask)], axis=0)
    assert iou(covered > 0, mask) > 0.97 and covered.max() == 1


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Plain photos, one of them on its side; bases 1 and 2 share a name, and 4 is hidden."""
    root = tmp_path_factory.mktemp("outlines")
    (root / "photos/sub").mkdir(parents=True)
    for number, photo in enumerate(read(synthetic_folder(root / "scenes", 8)).photos):
        exif = Image.Exif()
        exif[274] = 1 if number else 6
        Image.open(photo.file).save(root / f"photos/{'sub/' * (number % 2)}{number}.jpg", exif=exif)
    session = Session.open(root / "photos", Progress())
    session.set_options({"terms": 30, "rank": 4}, "discovery")
    session.keep_bases(session.results.bases.tracked()(Progress()))
    session.name_basis(0, NAME)
    session.name_basis(1, NAME)
    session.hide_bases([3], True)
    save_project(session, root / "work.nmfx", Progress())
    return root / "work.nmfx"


def class_masks(out, path):
    labels = np.array(Image.open(out / "maps" / f"{path}.png"))
    return {NAME: np.isin(labels, (1, 2)), "basis 3": labels == 3}


def assert_agree(pairs):
    ours, maps = (
        np.concatenate([mask.ravel() for mask in side]) for side in zip(*pairs, strict=True)
    )
    assert iou(ours, maps) > 0.97


def test_label_maps_are_upright_and_coco_outlines_agree_with_them(project, tmp_path):
    told = run_json("discover", project, "--out", tmp_path, "--label-maps", "--outlines", "coco")
    assert told["label_maps"] == 8 and told["outlines"]["classes"] == [NAME, "basis 3"]
    assert Image.open(tmp_path / "maps/0.jpg.png").size == (280, 420)
    coco, pairs = COCO(tmp_path / "outlines.json"), []
    assert len(coco.anns) == told["outlines"]["count"] and len(coco.imgs) == 8
    for image in coco.imgs.values():
        for name, mask in class_masks(tmp_path, image["file_name"]).items():
            records = coco.loadAnns(coco.getAnnIds(image["id"], coco.getCatIds([name])))
            masks = [coco.annToMask(each) for each in records]
            assert [each["area"] for each in records] == [each.sum() for each in masks]
            pairs.append((sum(masks, np.zeros(mask.shape)) > 0, mask))
    assert_agree(pairs)


@pytest.mark.parametrize(("kind", "labels"), [("coco", "outlines.json"), ("yolo", "labels")])
def test_our_readers_read_the_outlines_back(project, tmp_path, kind, labels):
    out = tmp_path / "out"
    for _ in range(2):  # the second replaces the first
        run_json("discover", project, "--out", out, "--label-maps", "--outlines", kind)
    collection, pairs = read(project.parent / "photos", labels=out / labels), []
    assert not collection.warnings
    for photo in collection.photos:
        regions = photo.outlines.regions((photo.height, photo.width)) if photo.outlines else []
        assert {each.label for each in regions} <= {NAME, "basis 3"}
        for name, mask in class_masks(out, photo.path).items():
            masks = (each.mask for each in regions if each.label == name)
            pairs.append((sum(masks, np.zeros(mask.shape)) > 0, mask))
    assert_agree(pairs)


def test_bases_are_chosen_by_number_or_name(project, tmp_path):
    command = "discover", project, "--out", tmp_path, "--outlines", "coco", "--bases"
    for wrong in ("0", "5", "tree", "1,,2"):
        outcome = run(*command, wrong)
        assert outcome.status == 2 and "from 1 to 4, or a name" in outcome.err
    assert not list(tmp_path.iterdir())
    run_json(*command, "4,3", "--bases", NAME.upper())
    categories = json.loads((tmp_path / "outlines.json").read_text())["categories"]
    assert [each["bases"] for each in categories] == [[4], [3], [1, 2]]


def test_yolo_spares_the_users_labels_and_refuses_what_it_cannot_hold(project, tmp_path):
    def refusal(source, out):
        outcome = run("discover", source, "--out", out, "--outlines", "yolo")
        assert outcome.status == 2
        return " ".join(outcome.err.split())

    own = tmp_path / "own/labels/0.txt"
    own.parent.mkdir(parents=True)
    own.write_text("0 0.50000 0.50000 0.25000 0.25000\n")
    assert "was kept" in refusal(project, tmp_path / "own")
    assert [each.name for each in (tmp_path / "own").rglob("*")] == ["labels", "0.txt"]
    assert "inside the collection" in refusal(project, project.parent / "photos/out")
    photos = shutil.copytree(project.parent / "photos", tmp_path / "set/images")
    before = contents(photos)
    assert "inside the collection" in refusal(photos, tmp_path / "set")
    assert "was kept" in refusal(project, tmp_path / "set")
    assert contents(photos) == before


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("link", ["images", "images/sub", "labels"])
def test_yolo_writes_nothing_through_a_link(project, tmp_path, link):
    target, out = tmp_path / "elsewhere", tmp_path / "out"
    for folder in (target, (out / link).parent):
        folder.mkdir(parents=True)
    try:
        (out / link).symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("needs symbolic links")
    outcome = run("discover", project, "--out", out, "--outlines", "yolo")
    assert outcome.status == 2 and "Remove the link" in " ".join(outcome.err.split())
    assert not list(target.iterdir())


def test_a_yolo_set_trains_as_it_is(project, tmp_path):
    """The set is read by the rules of ultralytics 8.4."""
    photos, out = tmp_path / "photos", tmp_path / "images/set"
    names = ["a.jpg", "a.bmp", "a-2.png", "train/images/b.jpg", "images/images/v1.2.tif", "c.webp"]
    for number, name in enumerate(names):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        (source,) = (project.parent / "photos").rglob(f"{number}.jpg")
        with Image.open(source) as picture:
            picture.save(photos / name, exif=picture.getexif() if number == 0 else b"")
    with (photos / "a.jpg").open("ab") as motion_photo:
        motion_photo.write(b"a video")
    before = contents(photos)
    for _ in range(2):
        run_json("discover", photos, "--out", out, "--terms", 30, "--rank", 3, "--outlines", "yolo")

    index = yaml.safe_load((out / "data.yaml").read_text("utf-8"))
    train, val = ((out / index[side]).read_text("utf-8").splitlines() for side in ("train", "val"))
    assert (len(train), len(val), len({*train, *val})) == (4, 2, 6)
    for line in train + val:
        image = line.replace("./", f"{out.as_posix()}/", 1)
        labels = Path("/labels/".join(image.rsplit("/images/", 1))).with_suffix(".txt")
        assert labels.is_relative_to(out) and len(labels.read_text().split()) > 6
        assert Path(image).read_bytes().endswith(b"\xff\xd9") and not Path(image).is_symlink()
    assert (out / "images/train/labels/b.txt").is_file()
    with Image.open(out / "images/a-3.jpg") as copy, Image.open(photos / "a.jpg") as original:
        upright = np.asarray(ImageOps.exif_transpose(original), float)
        assert not copy.getexif() and np.abs(upright - np.asarray(copy)).mean() < 3
    assert contents(photos) == before


def test_a_yolo_set_follows_the_tables_split_and_keeps_copies_together():
    def photos(digests, splits):
        return [
            Photo("a", Path("a"), 1, 1, d, split=s) for d, s in zip(digests, splits, strict=True)
        ]

    given = photos("abc", ["train", None, "test"])
    assert yolo_layout.split(given) == ([True, True, False], [False, False, True])
    assert yolo_layout.split(photos("aba", [None] * 3))[1] == [True, False, True]
    assert yolo_layout.split(photos("a", [None])) == ([True], [True])
