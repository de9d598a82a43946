"""Which sidecar is whose, in reading and in writing."""

import random
import unicodedata

import pytest

import nmfexplorer
from nmfexplorer.formats.metadata.sidecar_names import SidecarNames
from tests.support.cli import run_json
from tests.support.metadata import packet
from tests.support.tagging import paint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DECOMPOSED = unicodedata.normalize("NFD", "é")


def folder_of(folder, *names):
    for seed, name in enumerate(names):
        paint(folder / name, seed)
    if len(list(folder.iterdir())) < len(names):
        pytest.skip("needs a file system that tells such names apart")
    return folder


def version_of(name, *words):
    derived = f'xmlns:mm="http://ns.adobe.com/xap/1.0/mm/" mm:DerivedFrom="{name}" rdf:about'
    return packet(dc_subject=list(words)).replace(b"rdf:about", derived.encode())


@pytest.mark.parametrize("naming", ["full", "stem"])
@pytest.mark.parametrize(
    "names",
    [
        ("IMG_1.JPG", "IMG_1.jpg"),
        ("IMG_1.jpg", "img_1.jpg"),
        ("scan.png", "scan.png.jpg"),
        ("scan.png", "scan.png.jpg", "scan.jpg", "scan.PNG.jpg"),
        ("é.jpg", f"{DECOMPOSED}.jpg"),
        ("a.jpg", "a_01.jpg"),
    ],
)
def test_photos_with_like_names_keep_their_own_keywords(tmp_path, names, naming):
    folder = folder_of(tmp_path / "in", *names)
    photos = nmfexplorer.open_collection(folder)
    expected = {name: [f"word {number}"] for number, name in enumerate(names)}
    for name, words in expected.items():
        photos.tag(name, add=words)
    for _ in range(2):
        photos.export("xmp", folder, naming=naming)
        photos.save(tmp_path / "a.nmfx")
        photos = nmfexplorer.open_collection(tmp_path / "a.nmfx")
        assert (
            dict(photos.keywords) == dict(nmfexplorer.open_collection(folder).keywords) == expected
        )
    assert len(list(folder.glob("*.xmp"))) == len(names)


@pytest.mark.parametrize(
    ("photos", "sidecar", "owners"),
    [
        (["IMG.JPG"], "img.jpg.XMP", ["IMG.JPG"]),
        ([f"{DECOMPOSED}.jpg"], "é.xmp", [f"{DECOMPOSED}.jpg"]),
        (["IMG.JPG", "IMG.jpg"], "img.jpg.xmp", []),
        (["IMG.jpg", "img.jpg"], "Img.xmp", []),
        (["scan.png.jpg"], "scan.png.xmp", ["scan.png.jpg"]),
        (["a.jpg"], "a.png.xmp", []),
        (["a.jpg"], "a.mov.xmp", []),
        (["a.jpg"], "a.CR2.xmp", ["a.jpg"]),
        (["a.CR2", "A.jpg"], "a.xmp", ["a.CR2", "A.jpg"]),
        (["a.CR2", "a.jpg", "A.jpg"], "a.CR2.xmp", ["a.CR2", "a.jpg"]),
        (["a.CR2", "a.DNG"], "a.CR2.xmp", ["a.CR2"]),
        (["Trip/a.jpg"], "trip/a.jpg.xmp", []),
    ],
)
def test_the_rule(photos, sidecar, owners):
    assert SidecarNames([*photos, sidecar]).photos_of(sidecar) == owners


@pytest.mark.parametrize("seed", range(20))
def test_a_sidecar_with_the_whole_name_is_never_another_photos(seed):
    chance = random.Random(seed)
    names = [a + b for a in ("a", "A", "a.png", "a.PNG", "a_01") for b in (".jpg", ".JPG", ".png")]
    photos = chance.sample(names, 6)
    index = SidecarNames([*photos, *(f"{name}.xmp" for name in photos), "a.xmp", "A.XMP"])
    for name in photos:
        assert index.photos_of(f"{name}.xmp") == [name]


def test_doubt_is_reported(tmp_path):
    folder_of(tmp_path, "a.jpg", "a.png", "a.tif", "B.JPG", "B.jpg")
    for name, word in (("a", "shared"), ("a.tif", "own"), ("b.jpg", "unclear")):
        (tmp_path / f"{name}.xmp").write_bytes(packet(dc_subject=[word]))
    found = run_json("inspect", tmp_path)
    assert {each["path"]: each["keywords"] for each in found["images"]} == {
        **{"a.jpg": ["shared"], "a.png": ["shared"], "a.tif": ["own"]},
        **{"B.JPG": [], "B.jpg": []},
    }
    assert "a.xmp fits a.jpg and a.png" in str(found["warnings"])
    assert "may belong to B.JPG or B.jpg" in str(found["unmatched"])


def test_a_word_that_is_rejected_for_one_photo_stays_for_the_other(tmp_path):
    folder_of(tmp_path, "a.jpg", "a.png")
    (tmp_path / "a.xmp").write_bytes(packet(dc_subject=["dog"]))
    photos = nmfexplorer.open_collection(tmp_path)
    photos.tag("a.jpg", remove="dog")
    photos.export("xmp", tmp_path)
    assert dict(nmfexplorer.open_collection(tmp_path).keywords) == {"a.jpg": [], "a.png": ["dog"]}


def test_a_darktable_version_gives_keywords_and_loses_only_rejected_ones(tmp_path):
    folder_of(tmp_path, "shot.jpg")
    (tmp_path / "shot_01.jpg.xmp").write_bytes(version_of("shot.jpg", "barn", "cow"))
    (tmp_path / "shot_02.jpg.xmp").write_bytes(version_of("shot_02.jpg", "deleted"))
    photos = nmfexplorer.open_collection(tmp_path)
    assert photos.keywords["shot.jpg"] == ["barn", "cow"]
    (unmatched,) = run_json("inspect", tmp_path)["unmatched"]
    assert "shot_02.jpg" in str(unmatched)
    photos.tag("shot.jpg", add="field", remove="cow")
    photos.export("xmp", tmp_path)
    assert nmfexplorer.open_collection(tmp_path).keywords["shot.jpg"] == ["barn", "field"]
    version = (tmp_path / "shot_01.jpg.xmp").read_text(encoding="utf-8")
    assert "barn" in version and "cow" not in version and "field" not in version
