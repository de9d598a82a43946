import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from nmfexplorer.formats.images.identity import file_digest
from nmfexplorer.keywords.answers import Answer
from nmfexplorer.project.file import save_new
from nmfexplorer.project.model import Project
from nmfexplorer.project.orphans import attach, discard, orphans
from nmfexplorer.project.relinking import relink
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.session import Session
from tests.support.cli import run_json
from tests.support.photo_edits import (
    comment,
    jpegtran,
    needs_tools,
    picture,
    resave,
    set_orientation,
    swap,
    write_metadata,
)
from tests.support.projects import bases_of

VERSION_1 = Path(__file__).with_name("version-1.nmfx")


class Album:
    """A folder whose project is saved and opened again at each look."""

    def __init__(self, folder):
        self.folder = folder
        self.project = Project(folder)
        folder.mkdir()

    def __truediv__(self, name):
        return self.folder / name

    def look(self):
        """Path → keywords, for the photos that have some."""
        path = save_new(self.project, self.folder.parent / "album.nmfx")
        self.project = loader.load_project(path).project
        self.workspace, self.project = loader.open_workspace(self.project, Progress())
        self.photos = {photo.path: photo for photo in self.workspace.collection.photos}
        keywords = self.project.edits.labelling.keywords
        return {path: " ".join(keywords(p)) for path, p in self.photos.items() if keywords(p)}

    def tag(self, **words):
        self.look()
        for stem, word in words.items():
            edits = self.project.edits.tagging([self.photos[f"{stem}.jpg"]], [word])
            self.project = replace(self.project, edits=edits)

    @property
    def orphans(self):
        return orphans(self.project, self.workspace.collection.photos)

    def from_version_1(self, tags):
        """Take up a version 1 project with answers about the files as they are now."""
        path = self.folder.parent / "old.nmfx"
        with zipfile.ZipFile(VERSION_1) as sample, zipfile.ZipFile(path, "w") as archive:
            document = json.loads(sample.read("project.json"))
            document |= {"bases": None, "training": None, "keyword_edits": {}}
            document["tags"] = {file_digest(self / name): a._asdict() for name, a in tags.items()}
            archive.writestr("manifest.json", sample.read("manifest.json"))
            archive.writestr("project.json", json.dumps(document))
        self.project = loader.load_project(path, self.folder).project


@pytest.fixture
def album(tmp_path):
    album = Album(tmp_path / "album")
    for seed, name in enumerate("abc"):
        picture(seed, (330, 220)).save(album / f"{name}.jpg", quality=92)
    album.tag(a="cat", b="dog")
    return album


def turn(file):
    Image.open(file).rotate(90, expand=True).save(file)


def with_tools(name, edit):
    return pytest.param(edit, id=name, marks=needs_tools)


EDITS = [
    with_tools("rating", lambda file: write_metadata("-Rating=5", "-Copyright=Ann", file)),
    with_tools("orientation", lambda file: write_metadata("-Orientation=8", file)),
    with_tools("rotate", lambda file: jpegtran(file, "-rotate", "90")),
    with_tools("trim", lambda file: jpegtran(file, "-rotate", "180", "-trim")),
    with_tools("flip", lambda file: jpegtran(file, "-flip", "horizontal")),
    with_tools("progressive", lambda file: jpegtran(file, "-progressive")),
    pytest.param(turn, id="turn"),
    pytest.param(lambda file: resave(file, quality=50), id="quality"),
    pytest.param(lambda file: resave(file, scale=0.45), id="size"),
    pytest.param(lambda file: resave(file, file.with_suffix(".webp")), id="webp"),
    pytest.param(lambda file: resave(file, file.with_suffix(".tif")), id="tiff"),
]


@pytest.mark.parametrize("edit", EDITS)
def test_answers_survive_an_edit(album, edit):
    edit(album / "a.jpg")
    (file,) = album.folder.glob("a.*")
    assert album.look() == {file.name: "cat", "b.jpg": "dog"} and not album.orphans


@pytest.mark.parametrize("edit", EDITS[:2])
def test_answers_follow_the_same_pixels_under_a_new_name(album, edit):
    edit((album / "a.jpg").rename(album / "new.jpg"))
    assert album.look() == {"new.jpg": "cat", "b.jpg": "dog"} and not album.orphans


@pytest.mark.parametrize("edit", EDITS[2:])
def test_a_new_name_with_other_pixels_is_offered_the_answer(album, edit):
    edit((album / "a.jpg").rename(album / "new.jpg"))
    assert album.look() == album.look() == {"b.jpg": "dog"}
    (orphan,) = album.orphans
    assert list(album.photos)[orphan.lookalike].startswith("new.")


@pytest.mark.parametrize(("fraction", "inherits"), [("", False), ("25", True)])
def test_a_frame_of_a_burst_inherits_only_within_the_same_fraction_of_a_second(
    album, fraction, inherits
):
    frame = picture(5, (330, 220))
    frame.save(album / "c.jpg", exif=dated(fraction), quality=92)
    album.tag(c="reject")
    (album / "c.jpg").unlink()
    frame.putpixel((150, 150), (255, 255, 255))
    frame.save(album / "d.jpg", exif=dated(fraction), quality=92)
    assert ("d.jpg" in album.look()) == inherits


def next_frame(pan=0, subject=False):
    frame = Image.fromarray(np.roll(picture(0, (330, 220)), pan, axis=1))
    if subject:
        ImageDraw.Draw(frame).ellipse((100, 100, 108, 108), "white")
    return frame


@pytest.mark.parametrize("other", [picture(9, (330, 220)), next_frame(2), next_frame(subject=True)])
def test_another_picture_under_the_old_name_inherits_nothing(album, other):
    original = (album / "a.jpg").read_bytes()
    other.save(album / "a.jpg", quality=92)
    assert album.look() == {"b.jpg": "dog"}
    assert [(each.path, each.answer) for each in album.orphans] == [("a.jpg", Answer(("cat",)))]
    assert (
        "1 photo fit no photo here (a.jpg)" in Session(album.workspace, album.project).warnings()[0]
    )
    (album / "back.jpg").write_bytes(original)
    assert album.look() == {"back.jpg": "cat", "b.jpg": "dog"} and not album.orphans


def dated(fraction):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: "2020:01:02 03:04:05", 0x9291: fraction})
    return exif


@pytest.mark.parametrize("frame", [picture(0), Image.new("RGB", (150, 100), (9, 9, 12))])
@pytest.mark.parametrize(("fraction", "inherits"), [("25", True), ("50", False)])
def test_the_date_tells_frames_of_a_still_scene_apart(album, frame, fraction, inherits):
    frame.save(album / "c.jpg", exif=dated("25"))
    album.tag(c="night")
    frame.save(album / "c.jpg", exif=dated(fraction), quality=90)
    assert ("c.jpg" in album.look()) == inherits


def test_a_featureless_picture_is_known_only_by_its_digest(album):
    def night(seed):
        noise = np.random.default_rng(seed).integers(5, 15, (100, 150, 3), np.uint8)
        Image.fromarray(noise).save(album / "c.jpg")

    night(0)
    album.tag(c="night")
    set_orientation(album / "c.jpg", 6)
    assert album.look()["c.jpg"] == "night"
    night(1)
    assert "c.jpg" not in album.look()


def test_a_twin_that_was_there_all_along_inherits_nothing(album):
    picture(0, (330, 220)).save(album / "twin.jpg", quality=91)
    album.look()
    (album / "twin.jpg").replace(album / "a.jpg")
    assert album.look() == {"b.jpg": "dog"}


def test_two_equal_claims_leave_an_orphan(album):
    for quality in (80, 81):
        Image.open(album / "a.jpg").save(album / f"{quality}.jpg", quality=quality)
    (album / "a.jpg").unlink()
    assert album.look() == {"b.jpg": "dog"} and len(album.orphans) == 1


def test_photos_that_swap_names_while_they_are_edited_are_offered_their_own_answers(album):
    swap(resave(album / "a.jpg"), resave(album / "b.jpg"))
    assert album.look() == {}
    assert [(each.path, each.lookalike) for each in album.orphans] == [("a.jpg", 1), ("b.jpg", 0)]


def test_each_copy_keeps_the_answer_whichever_is_edited_or_away(album, tmp_path):
    for name in ("copy.jpg", "away.jpg"):
        shutil.copy(album / "a.jpg", album / name)
    album.look()
    away = (album / "away.jpg").rename(tmp_path / "away.jpg")
    resave(album / "copy.jpg", quality=60)
    expected = {"a.jpg": "cat", "copy.jpg": "cat", "b.jpg": "dog"}
    assert album.look() == expected
    resave(album / "a.jpg", quality=70)
    assert album.look() == expected and not album.orphans
    away.rename(album / "away.jpg")
    assert album.look() == expected | {"away.jpg": "cat"}


def test_a_photo_returns_edited_after_a_while(album, tmp_path):
    away = (album / "a.jpg").rename(tmp_path / "a.jpg")
    assert album.look() == album.look() == {"b.jpg": "dog"}
    resave(away, album / "a.png", scale=0.8)
    assert album.look() == {"a.png": "cat", "b.jpg": "dog"}
    album.look()
    assert sorted(album.project.pictures.paths) == ["a.png", "b.jpg", "c.jpg"]


def test_relinking_again_carries_the_edits_made_meanwhile(album):
    before, photos = album.project, album.photos
    resave(album / "a.jpg")
    resave(album / "c.jpg")
    (album / "b.jpg").unlink()
    album.look()
    edited = replace(before, edits=before.edits.tagging(photos.values(), ["late"]))
    album.project = relink(edited, album.project.pictures)
    assert album.look() == {"a.jpg": "cat late", "c.jpg": "late"}
    assert [(o.path, o.answer.confirmed) for o in album.orphans] == [("b.jpg", ("dog", "late"))]


def test_an_orphan_is_counted_attached_or_discarded(album, tmp_path):
    (album / "a.jpg").unlink()
    album.look()
    document = run_json("inspect", save_new(album.project, tmp_path / "listed.nmfx"))
    assert document["orphans"] == 1 and "a.jpg" in document["warnings"][0]
    (orphan,), edits = album.orphans, album.project.edits
    assert not orphans(
        replace(album.project, edits=discard(edits, [orphan])), album.photos.values()
    )
    album.project = replace(album.project, edits=attach(edits, orphan, [album.photos["b.jpg"]]))
    assert not album.orphans
    assert len(orphans(replace(album.project, edits=edits), album.photos.values())) == 1
    assert album.look() == {"b.jpg": "dog cat"}


@needs_tools
def test_answers_survive_turning_the_pixels_upright(album):
    set_orientation(album / "a.jpg", 6)
    album.look()
    jpegtran(album / "a.jpg", "-rotate", "90")
    write_metadata("-Orientation=1", album / "a.jpg")
    assert album.look() == {"a.jpg": "cat", "b.jpg": "dog"}


def test_version_1_answers_find_photos_with_metadata_or_that_have_gained_some(album):
    comment(album / "a.jpg", "from the camera")
    set_orientation(album / "a.jpg", 6)
    album.from_version_1({f"{name}.jpg": Answer((name,)) for name in "abc"})
    comment(album / "b.jpg", "rated")
    set_orientation(album / "c.jpg", 3)
    assert album.look() == {f"{name}.jpg": name for name in "abc"} and not album.orphans


@needs_tools
def test_version_1_answers_survive_new_kinds_of_metadata_beside_the_cameras(album):
    picture(0).save(album / "a.jpg", exif=dated("25"), dpi=(72, 72))
    picture(1).save(album / "b.jpg", comment="scanned", dpi=(300, 300))
    album.from_version_1({"a.jpg": Answer(("cat",)), "b.jpg": Answer(("dog",))})
    write_metadata("-XMP:Rating=5", "-IPTC:CopyrightNotice=Ann", album / "a.jpg")
    write_metadata("-EXIF:Copyright=Ann", "-EXIF:Orientation=6", album / "b.jpg")
    assert album.look() == {"a.jpg": "cat", "b.jpg": "dog"} and not album.orphans


def test_version_1_answers_about_two_copies_are_joined_and_a_contradiction_is_kept(album):
    comment(shutil.copy(album / "a.jpg", album / "copy.jpg"), "another copy")
    album.from_version_1({"a.jpg": Answer(("cat", "pet")), "copy.jpg": Answer(("fur",), ("pet",))})
    for _ in range(2):
        keywords = {path: set(words.split()) for path, words in album.look().items()}
        assert keywords == {path: {"cat", "pet", "fur"} for path in ("a.jpg", "copy.jpg")}
        assert [(o.path, o.answer) for o in album.orphans] == [("copy.jpg", Answer((), ("pet",)))]


@pytest.mark.parametrize("edit", [lambda file: comment(file, "rated"), resave, turn])
def test_a_moved_folder_is_named_though_all_its_photos_were_edited(album, tmp_path, edit):
    path = save_new(album.project, tmp_path / "work.nmfx")
    moved = album.folder.rename(tmp_path / "moved")
    for file in list(moved.iterdir()):
        edit(file)
    with pytest.raises(loader.PhotosMissing) as caught:
        loader.load_project(path)
    assert caught.value.likely == moved


def test_a_fit_keeps_a_resaved_photo_and_projects_a_turned_one(worked):
    before, project = worked
    photos, fitted = before.collection.photos, project.tracker.discovery
    resave(photos[0].file, quality=80)
    set_orientation(photos[1].file, 6)
    workspace, project = loader.open_workspace(project, Progress())
    shown = project.tracker.discovery.over(workspace.digests)
    assert np.array_equal(shown.bases.H[:, 0], fitted.bases.H[:, 0])
    assert {0, 1} & {segment.photo for ranked in shown.ranking for segment in ranked} == {0}
    found = bases_of(workspace, project).discovery
    assert found.projected == {workspace.digests[1]}
    turned = [s.mask.shape for ranked in found.ranking for s in ranked if s.photo == 1]
    assert turned and all(rows > columns for rows, columns in turned)


def test_new_metadata_extracts_nothing_again(worked, monkeypatch):
    before, project = worked
    for photo in before.collection.photos:
        comment(photo.file, "rated")
    monkeypatch.setattr("nmfexplorer.collection.pixels.load_pixels", None)
    workspace, project = loader.open_workspace(project, Progress(), refit=True)
    found = bases_of(workspace, project).discovery
    assert np.array_equal(found.bases.H, project.tracker.discovery.bases.H)
