"""Drives that are away, copies of a project, killed exports, mistakes and guesses."""

import shutil
import subprocess
import sys
import warnings
import zipfile

import numpy as np
import pytest

import nmfexplorer
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.backups import backups_of
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.loader import project_for_folder
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.session import Session
from tests.support.cli import run, run_json
from tests.support.exports import export, opened
from tests.support.metadata import packet
from tests.support.photo_edits import picture
from tests.support.projects import rewrite
from tests.support.tagging import paint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
open_collection = nmfexplorer.open_collection

KILLED_EXPORT = """
import os, sys, nmfexplorer
replace = os.replace
def replace_and_die(draft, path):
    replace(draft, path)
    if str(path).endswith(("p1.jpg", "p1.jpg.xmp")):
        os._exit(9)
os.replace = replace_and_die
nmfexplorer.open_collection(sys.argv[1]).export(sys.argv[2], sys.argv[3])
"""


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        paint(tmp_path / f"drives/photos/p{number}.jpg", number)
    return tmp_path / "drives/photos"


@pytest.fixture
def project(tmp_path):
    return tmp_path / "trip.nmfx"


def keywords(path, photo="p0.jpg", **options):
    return set(open_collection(path, **options).keywords[photo])


def tagged(source, project, words, paths=None):
    photos = open_collection(source)
    photos.tag(paths or photos.paths, add=words)
    photos.save(project)
    return photos


def test_two_copies_of_a_project_keep_each_others_keywords(folder, project):
    tagged(folder, project, "base", "p0.jpg")
    copy = shutil.copy(project, project.with_stem("conflicted copy"))
    tagged(project, project, "Grandma", "p0.jpg").export("xmp", folder)
    tagged(copy, copy, "harbour", "p0.jpg").export("xmp", folder)
    run_json("export", project, "--format", "xmp", "--out", folder)
    assert keywords(folder) == keywords(project) == {"base", "Grandma", "harbour"}


def test_a_word_that_one_copy_exports_while_the_other_renames_it_is_a_conflict(folder, project):
    tagged(folder, project, "Gramma", "p0.jpg")
    other = open_collection(shutil.copy(project, project.with_stem("copy")))
    other.rename_keyword("Gramma", "Grandma")
    open_collection(project).export("xmp", folder)
    assert [c["keyword"] for c in other.export("xmp", folder, dry_run=True)["conflicts"]] == [
        "Gramma"
    ]


@pytest.mark.parametrize("kind", ["xmp", "copies"])
def test_a_project_moves_to_another_computer_as_one_file(folder, project, kind, monkeypatch):
    out = folder if kind == "xmp" else folder.with_name("copies")
    tagged(folder, project, ["lake", "Gramma"])
    run_json("export", project, "--format", kind, "--out", out)
    monkeypatch.setenv("NMFEXPLORER_HOME", str(project.with_name("other home")))
    moved = folder.parent.rename(project.with_name("elsewhere"))
    session = Session.open(project, Progress(), photos=moved / folder.name)
    keyword_edits.rename_keywords(session, {"Gramma": ("Grandma",)})
    session.undo()
    session.undo()
    session.tag([0], ["sky"])
    assert not export(session, kind, moved / out.name).conflicts
    assert keywords(moved / out.name) == {"sky"}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("kind", ["xmp", "copies"])
def test_the_export_after_a_killed_one_finishes_the_job(folder, project, kind, first, monkeypatch):
    out = folder if kind == "xmp" else folder.with_name("copies")
    if not first:
        open_collection(folder).export(kind, out)
    tagged(folder, project, "Gramma")
    assert subprocess.run([sys.executable, "-c", KILLED_EXPORT, project, kind, out]).returncode == 9
    assert keywords(out) == {"Gramma"}
    monkeypatch.setenv("NMFEXPLORER_HOME", str(project.with_name("other home")))
    photos = open_collection(project)
    photos.rename_keyword("Gramma", "Grandma")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        photos.export(kind, out)
    assert not [each for each in said if "onflict" in str(each.message)]
    assert (
        photos.keywords
        == open_collection(out).keywords
        == {path: ["Grandma"] for path in photos.paths}
    )


def test_a_killed_export_of_a_folder_does_not_block_its_destination(folder):
    out = folder.with_name("copies")
    (folder / "labels.csv").write_text("image,keywords\np0.jpg,sea\np1.jpg,sky\n")
    assert (
        subprocess.run([sys.executable, "-c", KILLED_EXPORT, folder, "copies", out]).returncode == 9
    )
    photos = open_collection(folder)
    photos.tag("p1.jpg", add="more")
    photos.export("copies", out)
    assert keywords(out, "p1.jpg") == {"sky", "more"}


def test_a_script_saves_no_edit_by_exporting(folder, project):
    tagged(folder, project, "private")
    photos = open_collection(project)
    photos.rename_keyword("private", None)
    photos.export("copies", folder.with_name("shared"))
    assert keywords(project) == {"private"}


def test_a_command_saves_none_of_its_options_by_exporting(folder, project):
    tagged(folder, project, "lake")
    backup = shutil.copytree(folder, folder.with_name("backup"))
    run_json(
        "export",
        project,
        "--format",
        "xmp",
        "--out",
        backup,
        "--photos",
        backup,
        "--exclude",
        "p1*",
    )
    saved, _ = read_project(project)
    assert (saved.folder, saved.reading.exclude) == (folder, ())
    assert keywords(project) == keywords(project, "p1.jpg") == {"lake"}


def test_undo_and_redo_outlast_an_export_and_a_restart(folder, project):
    tagged(folder, project, ["Places|Kyoto", "lake"]).export("xmp", folder)
    photos = open_collection(project)
    photos.rename_keyword("Places", None)
    photos.export("xmp", folder)
    photos.save(project)
    photos = open_collection(project)
    photos.undo()
    photos.save(project)
    photos.export("xmp", folder)
    assert keywords(folder, "p11.jpg") == {"Places|Kyoto", "lake"}
    photos = open_collection(project)
    photos.redo()
    assert photos.keywords["p0.jpg"] == ["lake"]


def test_names_of_bases_are_undone_after_a_restart(tmp_path, project):
    for number in range(6):
        picture(number).save(tmp_path / f"{number}.jpg")
    photos = open_collection(tmp_path)
    nmfexplorer.discover(photos, rank=2, terms=12).rename(1, "first").rename("first", "second").pin(
        1
    )
    photos.save(project)
    photos = open_collection(project)
    assert nmfexplorer.discover(photos).steered
    for names in (["second"], ["first"], []):
        photos.undo()
        bases = nmfexplorer.discover(photos)
        assert not bases.steered and list(filter(None, bases.names)) == names


def test_restoring_a_dropped_branch_gives_it_back_to_every_photo(folder):
    (folder / "p0.jpg.xmp").write_bytes(packet(lr_hierarchicalSubject=["Places|Rome"]))
    session = opened(folder)
    session.tag(range(1, 8), ["Places|Japan|Kyoto"])
    export(session)
    session.tag(range(8, 12), ["Places|Oslo"])
    before = list(map(session.keywords, range(12)))
    keyword_edits.rename_keywords(session, {"Places": ()})
    session = Session(*session.carried_over(session.reread()(Progress())))
    keyword_edits.restore_keywords(session, ["Places"])
    assert list(map(session.keywords, range(12))) == before
    assert not any(change.lost for change in export(session).changes)


def test_a_command_says_first_that_many_files_lose_keywords_and_takes_it_back(folder, project):
    tagged(folder, project, ["Gramma", "lake"]).export("xmp", folder)
    photos = open_collection(project)
    photos.rename_keyword("lake", None)
    photos.rename_keyword("Gramma", "Grandma")
    photos.save(project)
    command = "export", project, "--format", "xmp", "--out", folder
    said = run(*command).err
    assert said.index("from the files of 12 photos") < said.index("Writing sidecars")
    assert "--take-back" in said and keywords(folder) == {"Grandma"}
    run_json(*command, "--take-back")
    assert keywords(folder) == keywords(project) == {"Gramma", "lake"}
    assert run("export", folder, *command[2:], "--take-back").status == 2


def test_a_restored_backup_leaves_out_an_outside_change_that_was_taken_back(folder, project):
    tagged(folder, project, ["lake"]).export("xmp", folder)
    (backup,) = backups_of(project)
    (folder / "p0.jpg.xmp").write_bytes(packet(dc_subject=["pond"]))
    session = opened(project)
    keyword_edits.take_back(session, session.history.done[-1])
    keyword_edits.restore_backup(session, backup)
    assert session.keywords(0) == ("lake",)


def test_a_project_that_lies_among_its_photos_is_found_on_another_computer(folder):
    tagged(folder, folder / "trip.nmfx", ["lake"])
    assert project_for_folder(folder, Progress()).path == folder / "trip.nmfx"
    moved = folder.rename(folder.with_name("elsewhere"))
    assert project_for_folder(moved, Progress()).maybe_moved.project == moved / "trip.nmfx"


def test_a_backup_is_restored_with_later_outside_changes_and_can_be_undone(folder, project):
    tagged(folder, project, ["lake", "sky"]).export("xmp", folder)
    (backup,) = backups_of(project)
    (folder / "p0.jpg.xmp").write_bytes(packet(dc_subject=["lake", "sky", "dusk"]))
    session = opened(project)
    keyword_edits.rename_keywords(session, {"lake": ()})
    session.tag([1], ["mistake"])
    export(session)
    keyword_edits.restore_backup(session, backup)
    export(session)
    assert keywords(folder) == {"lake", "sky", "dusk"} and keywords(folder, "p1.jpg") == {
        "lake",
        "sky",
    }
    session.undo()
    assert session.keywords(1) == ("sky", "mistake")


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unplugged_drive_is_never_replaced_by_its_backup(folder, project, mount_point_stays):
    tagged(folder, project, "trip").export("xmp", folder)
    backup = shutil.copytree(folder, folder.with_name("backup"))
    tagged(project, project, "Grandma").export("xmp", folder)
    before, away = project.read_bytes(), folder.rename(project.with_name("drawer"))
    if mount_point_stays:
        folder.mkdir()
    outcome = run("inspect", project)
    assert outcome.status == 2 and "--photos" in outcome.err and str(backup) in outcome.err
    assert project.read_bytes() == before
    run_json("export", project, "--photos", backup, "--format", "xmp", "--out", backup)
    away.replace(folder)
    run_json("export", project, "--format", "xmp", "--out", folder)
    assert keywords(folder) == keywords(project) == {"trip", "Grandma"}


def test_a_table_that_changes_or_is_away_never_undoes_an_edit(folder, project):
    table = folder / "labels.csv"
    table.write_text("image,keywords\np0.jpg,mountian;sea;wrong\n")
    photos = open_collection(folder)
    photos.rename_keyword("mountian", "mountain")
    photos.tag("p0.jpg", add="mine", remove="sea")
    photos.save(project)
    photos.export("xmp", folder)
    table.unlink()
    open_collection(project).save(project)
    table.write_text("image,keywords\np0.jpg,mountian;sea;right\np1.jpg,mountian\n")
    run_json("export", project, "--format", "xmp", "--out", folder)
    table.unlink()
    assert keywords(folder) == {"mountain", "right", "mine"}
    assert keywords(folder, "p1.jpg") == {"mountain"}


def test_a_photo_that_was_away_during_a_drop_loses_the_keyword_too(folder, project):
    for name in ("p0", "p1"):
        (folder / f"{name}.jpg.xmp").write_bytes(packet(dc_subject=["private", "sea"]))
    open_collection(folder).save(project)
    away = [(folder / n).rename(project.with_name(n)) for n in ("p0.jpg", "p0.jpg.xmp")]
    photos = open_collection(project)
    photos.rename_keyword("private", None)
    photos.save(project)
    for file in away:
        file.rename(folder / file.name)
    photos = open_collection(project)
    assert photos.keywords["p0.jpg"] == ["sea"]
    photos.undo()
    assert set(photos.keywords["p0.jpg"]) == {"private", "sea"}


def test_a_guessed_spelling_reaches_no_file_until_it_is_confirmed(folder, project):
    cells = ["ağaç;ev", "kuş", "balık"]
    rows = "".join(f"p{number}.jpg,{cell}\n" for number, cell in enumerate(cells))
    (folder / "labels.csv").write_bytes(f"image,keywords\n{rows}".encode("cp1254"))
    open_collection(folder).save(project)
    for kind, out in (
        ("xmp", folder),
        ("copies", folder.with_name("out")),
        ("exiftool", project.with_name("t.csv")),
    ):
        assert "guess" in run("export", project, "--format", kind, "--out", out).err
    assert (
        keywords(folder.with_name("out")) == {"ev"}
        and project.with_name("t.csv").read_bytes().isascii()
    )
    assert b"<rdf:li>a" not in (folder / "p0.jpg.xmp").read_bytes()
    run_json("export", project, "--format", "xmp", "--out", folder, "--encoding", "cp1254")
    (folder / "labels.csv").unlink()
    assert keywords(folder) == {"ağaç", "ev"}


def test_a_private_branch_is_in_no_export_and_stays_in_the_project(folder, project, tool):
    tool.edit(folder / "p0.jpg", ["People|Alice", "sea"])
    tool.set(folder / "p1.jpg", "XMP-iptcExt:PersonInImage=Alice")
    out = folder.with_name("out")
    photos = tagged(folder, project, ["People|Bob", "lake"], ["p0.jpg", "p2.jpg", "p3.jpg"])
    photos.export("copies", out / "copies")
    photos.never_export("People")
    photos.rename_keyword("People", "Family")
    nmfexplorer.discover(photos, rank=2, terms=12).rename(1, "Family|Bob")
    photos.save(project)
    for kind in ("copies", "xmp", "csv", "html", "coco", "montages"):
        run_json("export", project, "--format", kind, "--out", out / kind, "--suggestions", "all")
    run_json("annotate", project, "--out", out / "suggested.csv")
    for file in filter(lambda each: each.is_file(), out.rglob("*")):
        text = file.name.encode() + file.read_bytes()
        assert not any(word in text for word in (b"Alice", b"|Bob", b">Bob", b"Family")), file
    assert keywords(out / "copies") == {"sea", "lake"}
    run_json("export", project, "--format", "xmp", "--out", folder)
    assert keywords(folder, "p2.jpg") == {"lake"}
    assert keywords(project) == {"Family|Alice", "Family|Bob", "sea", "lake"}


def test_two_scripts_that_save_one_project_keep_both_their_work(folder, project):
    tagged(folder, project, "base")
    first, second = open_collection(project), open_collection(project)
    first.tag("p0.jpg", add="first")
    second.tag("p0.jpg", add="second", remove="base")
    for each in (first, second, first):
        each.save(project)
    assert keywords(project) == set(first.keywords["p0.jpg"]) == {"first", "second"}
    assert list(project.parent.glob("*.nmfx")) == [project]


@pytest.fixture
def fitted(tmp_path, project):
    (tmp_path / "album/usb").mkdir(parents=True)
    for number in range(8):
        picture(900 + number).save(tmp_path / f"album/{'usb/' * (number < 4)}{number}.jpg")
    photos = open_collection(tmp_path / "album")
    nmfexplorer.discover(photos, rank=3, terms=16, method="plsa").rename(1, "one")
    photos.save(project)
    return tmp_path / "album/usb"


def saved_fit(project):
    with zipfile.ZipFile(project) as archive:
        return archive.read("bases/fit/W.npy"), archive.read("bases/fit/H.npy")


@pytest.mark.parametrize("leaves", ["before opening", "after opening"])
def test_a_fit_made_while_photos_are_away_is_not_saved(fitted, project, leaves, monkeypatch):
    before = saved_fit(project)
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(project.with_name("empty cache")))
    photos = open_collection(project)
    away = fitted.rename(project.with_name("away"))
    if leaves == "before opening":
        open_collection(project).save(project)
        photos = open_collection(project)
    nmfexplorer.discover(photos, rank=2).rename(2, "two")
    photos.save(project)
    assert saved_fit(project) == before
    away.rename(fitted)
    bases = nmfexplorer.discover(open_collection(project))
    assert np.all(bases.H.sum(axis=0) > 0)
    assert {"one", "two"} >= set(read_project(project)[0].edits.names.values()) >= {"two"}


def test_a_fit_by_a_stand_in_method_is_not_saved(fitted, project):
    for member in ("project.json", "bases/index.json"):
        rewrite(project, member, lambda text: text.replace(b"plsa", b"plug"))
    before = saved_fit(project)
    session = opened(project)
    session.keep_bases(session.results.bases.tracked()(Progress()))
    save_project(session, project, Progress())
    assert session.bases_seen.discovery.bases.settings.method != "plsa"
    assert saved_fit(project) == before


def test_nothing_is_exported_while_a_ticked_source_is_away(folder, project):
    (table := folder / "mine.csv").write_text("image,keywords\np0.jpg,sea\n")
    save_project(opened(folder, sources=("mine.csv",)), project, Progress())
    command = "export", project, "--format", "xmp", "--out", folder
    run_json(*command)
    away = table.rename(project.with_name("away"))
    outcome = run(*command)
    assert outcome.status == 2 and "mine.csv" in outcome.err and keywords(folder) == {"sea"}
    away.rename(table)
    assert not run_json(*command)["changes"]


def test_a_detectors_boxes_are_offered_and_not_taken_for_keywords(tmp_path):
    paint(tmp_path / "images/a.jpg")
    (tmp_path / "labels").mkdir()
    (tmp_path / "classes.txt").write_text("boat\n")
    (tmp_path / "labels/a.txt").write_text("0 0.5 0.5 0.4 0.4 0.87\n")
    assert run_json("inspect", tmp_path)["images"][0]["keywords"] == []
    assert run_json("inspect", tmp_path, "--source", "yolo")["images"][0]["keywords"] == ["boat"]


def test_a_private_suggestion_that_is_accepted_in_bulk_stays_private(folder):
    session = opened(folder)
    keyword_edits.set_exported(session, "People", allowed=False)
    keyword_edits.accept_under(session, "Auto", {"People|Nonna": [0], "lake": [0]})
    export(session)
    assert set(session.keywords(0)) == {"People|Nonna", "Auto|lake"}
    assert keywords(folder) == {"Auto|lake"}
