"""Masks are told from photos by their content and their pairing."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps, PngImagePlugin

from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.formats.labels import mask_files
from tests.support.collections import read
from tests.support.label_files import boxes, keywords, lay_out, photos, problems, write
from tests.support.pictures import scene


def block(number, value=255):
    """A mask of 40 × 30 pixels whose one object starts at column `number`."""
    mask = np.zeros((30, 40), np.uint8)
    mask[8:16, number : number + 8] = value
    return mask


# The paths of a photo and of its mask, and those of what else comes with them.
LAYOUTS = {
    "CamVid": ("train/0001TP_00{}.png", "train_labels/0001TP_00{}_L.png"),
    "CamVid, as first published": (
        "701_StillsRaw_full/0001TP_00{}.png",
        "LabeledApproved_full/0001TP_00{}_L.png",
    ),
    "CamVid for SegNet": ("train/0001TP_00{}.png", "trainannot/0001TP_00{}.png"),
    "Cityscapes": (
        "leftImg8bit/train/ulm/ulm_00000{}_000019_leftImg8bit.png",
        *(
            f"gtFine/train/ulm/ulm_00000{{}}_000019_gtFine_{kind}.png"
            for kind in ("labelIds", "color", "instanceIds", "labelTrainIds")
        ),
    ),
    "ISIC 2017": (
        "Training_Data/ISIC_000{}.jpg",
        "Training_Part1_GroundTruth/ISIC_000{}_segmentation.png",
        "Training_Data/ISIC_000{}_superpixels.png",
    ),
    "ISIC in one folder": ("ISIC_000{}.jpg", "ISIC_000{}_Segmentation.png"),
    "ADE20K": ("a/ADE_val_{}.jpg", "a/ADE_val_{}_seg.png", "a/ADE_val_{}_parts_1.png"),
    "Kvasir-SEG": ("images/cju{}x.jpg", "masks/cju{}x.jpg"),
    "DAVIS": ("JPEGImages/480p/clip{}/00000.jpg", "Annotations/480p/clip{}/00000.png"),
    "Oxford Pets": ("images/pug_{}.jpg", "annotations/trimaps/pug_{}.png"),
    "Roboflow": ("train/a{}_jpg.rf.0c4f.jpg", "train/a{}_jpg.rf.0c4f_mask.png"),
    "DRIVE": ("images/2{}_training.tif", "1st_manual/2{}_manual1.gif"),
    "VOC": (
        "JPEGImages/{}.jpg",
        "SegmentationClass/{}.png",
        "SegmentationObject/{}.png",
        "SegmentationClassVisualization/{}.jpg",
    ),
    "an unknown ending": ("{}.jpg", "{}_Umriss.bmp"),
    "the same name": ("{}.jpg", "{}.png"),
    "the whole name": ("photos/{}.jpg", "masks/{}.jpg.png"),
    "two endings": ("{}_sat.jpg", "{}_mask.png"),
    "two beginnings": ("img_00{}.png", "mask_00{}.png"),
    "a beginning": ("x{}y.jpg", "mask_x{}y.pgm"),
    "a folder each": ("case{}/image.png", "case{}/mask.png"),
    "folders for each": ("case{}/frames/0.jpg", "case{}/masks/0.png"),
    "splits": ("part{}/0.png", "part{}_labels/0_L.png"),
    "all below a word": ("Segmentation set/images/{}.png", "Segmentation set/masks/{}.png"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_photo_gets_its_own_mask(tmp_path, layout):
    photo, mask, *others = LAYOUTS[layout]
    for number in (1, 2, 3):
        photos(tmp_path, photo.format(number))
        write(tmp_path / mask.format(number), block(number))
        lay_out(tmp_path, {other.format(number): block(20) for other in others})
    if layout == "Cityscapes":
        lay_out(tmp_path, {mask.format(number): block(number, 26) for number in (1, 2, 3)})
    for _ in ("read", "from the cache"):
        collection = read(tmp_path)
        assert list(keywords(collection)) == [photo.format(number) for number in (1, 2, 3)]
        found = [[box[1:] for box in boxes(each)] for each in collection.photos]
        assert found == [[(number, 8, number + 8, 16)] for number in (1, 2, 3)]
        assert not collection.skipped + collection.unmatched
        left_out = [each for each in collection.warnings if "by-products" in each]
        assert [each.split()[3] for each in left_out] == ([str(3 * len(others))] if others else [])
    assert (collection.photos[0].keywords == ("car",)) == (layout == "Cityscapes")


def test_masks_that_no_word_calls_so_are_named(tmp_path):
    lay_out(photos(tmp_path, "a.jpg", "b.jpg"), {"a_x.png": block(1), "b_x.png": block(2)})
    assert "Took 2 pictures (a_x.png, b_x.png) for masks" in read(tmp_path).warnings[0]


def test_a_mask_for_each_class_or_object(tmp_path):
    masks = {"a_cat.png": block(1), "a_milia_like_cyst.png": block(12), "a_cat_2.png": block(24)}
    lay_out(photos(tmp_path, "a.jpg", "b.jpg") / "masks", {**masks, "b_cat.png": block(0, 0)})
    collection = read(tmp_path)
    found = [sorted(box[:2] for box in boxes(each)) for each in collection.photos]
    assert found == [[("cat", 1), ("cat", 24), ("milia like cyst", 12)], []]
    assert not problems(collection)


def test_further_objects_join_a_mask_and_alone_are_left_out(tmp_path):
    masks = {"a_mask.png": block(1), "a_mask_1.png": block(20), "b_mask_0.png": block(1)}
    collection = read(lay_out(photos(tmp_path, "a.jpg", "b.jpg"), masks))
    assert [len(boxes(each)) for each in collection.photos] == [2, 0]
    assert "Did not count 1 picture (b_mask_0.png)" in collection.warnings[0]


@pytest.mark.parametrize("orphan", ["cat_3", "dog_5_left", "dog_1_2", "val/dog_3"])
def test_a_mask_without_its_photo_goes_to_no_other(tmp_path, orphan):
    names = ["train/dog_1", "train/dog_2", "train/dog_5_right", "train/x/dog_3", "val/dog_4"]
    photos(tmp_path / "images", *(f"{name}.jpg" for name in names))
    lay_out(tmp_path / "masks", {f"{name}.png": block(1) for name in (*names[:2], orphan)})
    collection = read(tmp_path)
    assert [len(boxes(each)) for each in collection.photos] == [1, 1, 0, 0, 0]
    assert [problem.path for problem in collection.unmatched] == [f"masks/{orphan}.png"]


def line_art(picture):
    drawing = Image.new("1", picture.size, 1)
    ImageDraw.Draw(drawing).ellipse((10, 10, 70, 50), outline=0, width=2)
    return drawing


def screenshot(picture):
    screen = Image.new("RGB", picture.size, "#202830")
    ImageDraw.Draw(screen).rectangle((0, 0, 96, 14), "#3070c0")
    ImageDraw.Draw(screen).rectangle((0, 50, 96, 64), "#808080")
    ImageDraw.Draw(screen).text((4, 20), "Save as", "white", font_size=14)
    return screen


def cut_out(picture):
    picture.putalpha(Image.fromarray(block(10)).resize(picture.size))
    return picture


VERSIONS = {
    "edited": ImageOps.autocontrast,
    "grey": ImageOps.grayscale,
    "dithered": lambda picture: picture.convert("1"),
    "thresholded": lambda picture: picture.convert("L").point(lambda level: 255 * (level > 140)),
    "posterised": lambda picture: picture.quantize(6),
    "line art": line_art,
    "screenshot": screenshot,
    "cut out": cut_out,
    "an icon": lambda picture: Image.fromarray(block(10)),
}


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("name", ["{}_edit.png", "{}.png", "copies/{}.png"])
def test_versions_of_photos_are_photos(tmp_path, version, name):
    (tmp_path / "copies").mkdir()
    for seed in range(3):
        picture = Image.fromarray(scene(seed))
        picture.save(tmp_path / f"{seed}.jpg")
        VERSIONS[version](picture).save(tmp_path / name.format(seed))
    collection = read(tmp_path)
    assert (len(collection.photos), problems(collection)) == (6, [])


@pytest.mark.parametrize(
    ("pictures", "shapes"),
    [
        (["IMG_1.jpg", "IMG_2.jpg"], ["IMG_10.png", "IMG_20.png"]),
        (["IMG_1.jpg", "IMG_2.jpg"], ["IMG_1_2.png", "IMG_2_2.png"]),
        (["a.jpg"], ["a_x.png"]),
        ([f"{name}.jpg" for name in "abcde"], ["a_x.png", "b_x.png"]),
        ([], ["a.png", "a_x.png", "b.png", "b_x.png"]),
        ([], ["one/a.png", "one/b.png", "two/a.png", "two/b.png"]),
        (["boat.jpg"], ["mask.png", "labels/wine.png"]),
        (["images/a.jpg", "masks/a.jpg", "Ford GT/a.jpg", "a_mask.jpg"], []),
    ],
)
def test_content_or_pairing_alone_makes_no_mask(tmp_path, pictures, shapes):
    collection = read(lay_out(photos(tmp_path, *pictures), dict.fromkeys(shapes, block(3))))
    assert (list(keywords(collection)), problems(collection)) == (sorted(pictures + shapes), [])


@pytest.mark.parametrize("masks", [{}, {"masks/a.png": block(1), "masks/b.png": block(1)}])
def test_a_photo_among_masks_stays_and_is_named(tmp_path, masks):
    collection = read(lay_out(photos(tmp_path, "a.jpg", "b.jpg", "c.jpg", "masks/c.png"), masks))
    assert list(keywords(collection)) == ["a.jpg", "b.jpg", "c.jpg", "masks/c.png"]
    assert "Did not take 1 picture (masks/c.png) for masks" in collection.warnings[0]


def test_our_own_results_do_not_become_ground_truth(tmp_path):
    (mark := PngImagePlugin.PngInfo()).add_text("Software", SOFTWARE)
    for name in ("a.jpg", "b.jpg"):
        Image.fromarray(block(1)).save(photos(tmp_path, name) / f"{name}.png", pnginfo=mark)
    assert keywords(read(tmp_path)) == {"a.jpg": (), "b.jpg": ()}


def test_one_look_settles_a_whole_set_of_edits_for_good(tmp_path, monkeypatch):
    photos(tmp_path, *(f"{n}{end}" for n in range(9) for end in (".jpg", "_edit.png", "x.png")))
    looked, survey = [], mask_files.survey_picture
    monkeypatch.setattr(mask_files, "survey_picture", lambda f: looked.append(f) or survey(f))
    assert [len(read(tmp_path).photos) for _ in range(2)] == [27, 27]
    assert len(looked) == 1
