"""The second day of use: corrections, a photo manager's changes, and exports that go wrong."""

import shutil

import numpy as np
import pytest

import nmfexplorer
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.project.backups import backups_of
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.session import Session
from tests.collection.test_photos import _dng
from tests.support.cli import run, run_json
from tests.support.exports import MANAGERS, PATHS, SUBJECT, export, opened
from tests.support.metadata import add_iptc, iptc_record, mentions, packet
from tests.support.tagging import paint


@pytest.fixture
def root(tmp_path):
    """One photo with keywords inside it, one with a sidecar, and one with none."""
    folder = tmp_path / "photos"
    add_iptc(paint(folder / "a.jpg", xmp=packet(dc_subject=["tree"])), iptc_record(b"tree"))
    paint(folder / "b.jpg", 1)
    (folder / "b.jpg.xmp").write_bytes(packet(dc_subject=["tree", "private"], xmp_Rating="4"))
    paint(folder / "trip/c.jpg", 2)
    return folder


def saved(session):
    save_project(session, file := session.collection.root.with_name("p.nmfx"), Progress())
    return file


def words(session):
    return [set(session.keywords(photo)) for photo in range(len(session.photos))]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.*")}


@pytest.mark.parametrize("kind", ["xmp", "copies"])
@pytest.mark.parametrize("reject_first", [True, False])
def test_rejecting_and_merging_in_either_order_leaves_no_old_word(root, tool, kind, reject_first):
    photos, out = nmfexplorer.open_collection(root), root.with_name("out")
    photos.export(kind, out)
    photos.rename_keyword("private", None)
    photos.tag("a.jpg", remove=["tree"] * reject_first)
    photos.rename_keyword("tree", "oak")
    photos.tag("a.jpg", remove=["oak"] * (not reject_first))
    photos.export(kind, out)
    for tags in tool.read(*out.glob("*.*")):
        del tags["SourceFile"]
        assert not mentions(tags, "tree|private")
    assert tool.keywords(out / "b.jpg.xmp") == {"oak"}


def test_a_merge_keeps_a_keyword_whose_new_name_was_rejected(root):
    session = opened(root)
    session.tag([0], remove=["oak"])
    session.tag([1], remove=["private"])
    keyword_edits.rename_keywords(session, {"tree": ("oak",), "private": ("oak",)})
    assert words(opened(saved(session))) == [{"oak"}, {"oak"}, set()]


def test_a_new_letter_case_reaches_every_field(root, tool):
    session, out = opened(root), root.with_name("out")
    keyword_edits.rename_keywords(session, {"tree": ("Tree",)})
    (change, *_) = export(session, "copies", out).changes
    assert (change.gained, change.lost) == (("Tree",), ("tree",))
    assert tool.keywords(out / "a.jpg") == {"Tree"} and b"tree" not in (out / "a.jpg").read_bytes()


@pytest.mark.parametrize("exported", [True, False])
def test_a_rename_is_applied_once(root, tool, exported):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    if exported:
        export(session)
    project = saved(session)
    tool.edit(root / "trip/c.jpg.xmp", ["tree"])
    paint(root / "z.jpg", 3, xmp=packet(dc_subject=["tree"]))
    session = opened(project)
    assert words(session) == [{"oak"}, {"oak", "private"}, {"tree"}, {"tree"}]
    keyword_edits.rename_keywords(session, {"tree": ("elm",)})
    export(session)
    assert words(opened(root)) == [{"oak"}, {"oak", "private"}, {"elm"}, {"elm"}]


def test_a_second_rename_of_a_word_can_be_in_conflict_too(root, tool):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    session.tag([2], ["tree"])
    export(session)
    keyword_edits.rename_keywords(session, {"tree": ("elm",)})
    tool.edit(root / "trip/c.jpg.xmp", remove=["tree"])
    assert [each.keyword for each in export(opened(saved(session))).conflicts] == ["elm"]


def test_a_removed_word_takes_its_new_name_along_though_it_is_in_use_again(root, tool):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    session.tag([1], ["tree"])
    tool.edit(root / "b.jpg.xmp", remove=["tree"])
    assert {each.keyword for each in export(session).conflicts} == {"tree", "oak"}


def test_a_word_that_came_back_does_not_stand_for_its_first_new_name(root, tool):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    session.tag([1], ["tree"])
    export(session)
    keyword_edits.rename_keywords(session, {"tree": ()})
    keyword_edits.rename_keywords(session, {"oak": ("elm",)})
    tool.edit(root / "b.jpg.xmp", remove=["oak"])
    assert [each.keyword for each in export(session).conflicts] == ["elm"]


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("winner", ["project", "file"])
def test_an_export_that_darktable_writes_over_is_asked_about(root, tool, in_place, winner):
    session, out = opened(root), root if in_place else root.with_name("out")
    session.tag([1], ["mountian", "lake"])
    export(session, out=out)
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",), "private": ()})
    command = "export", saved(session), "--format", "xmp", "--out", out
    run_json(*command)
    tool.edit(out / "b.jpg.xmp", ["mountian", "private", "sky"], ["mountain", "lake"], "darktable")
    disputed = {"mountian", "private", "mountain", "lake"}
    assert {each["keyword"] for each in run_json(*command)["conflicts"]} == disputed
    run_json(*command, "--conflicts", winner)
    won = {"mountain", "lake"} if winner == "project" else {"mountian", "private"}
    assert tool.keywords(out / "b.jpg.xmp") == words(opened(command[1]))[1] == {"tree", "sky", *won}


def test_accepted_suggestions_that_darktable_writes_over_can_be_had_back(root, tool):
    (root / "labels.csv").write_text("image,keywords,confidences,source\nb.jpg,sky,0.9,predicted\n")
    session = opened(root)
    export(session, accept=0, suggestions="all")
    assert "sky" in tool.keywords(root / "b.jpg.xmp")
    tool.edit(root / "b.jpg.xmp", remove=["sky"], manager="darktable")
    project = saved(session)
    assert "look for updated XMP" in run("export", project, "--format", "xmp", "--out", root).err
    export(opened(project), conflicts="project")
    assert "sky" in tool.keywords(root / "b.jpg.xmp")


def test_what_was_taken_in_on_opening_is_told(root, tool):
    session = opened(root)
    export(session)
    project = saved(session)
    tool.edit(root / "b.jpg.xmp", ["sky"], ["private"])
    paint(root / "new.jpg", 3, xmp=packet(dc_subject=["tree"]))
    outcome = run("export", project, "--format", "xmp", "--out", root, "--dry-run")
    assert "changed the keywords of 1 exported photo." in outcome.err
    assert f"The project, from {root / 'b.jpg'}: gains “sky”; loses “private”" in outcome.out


def test_copies_that_a_renamed_folder_leaves_behind_are_named(root):
    command = "export", root, "--format", "copies", "--out", root.with_name("out")
    assert "moved" not in run(*command).err
    (root / "trip").rename(root / "2019")
    assert "such as trip/c.jpg, have been moved" in run(*command).err


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_command_puts_nothing_back(root, tool, manager):
    session = opened(root)
    session.tag([1], ["Places|Kyoto", "lake"], ["private"])
    project = saved(session)
    command = "export", project, "--format", "xmp", "--out", root
    run_json(*command)
    tool.edit(root / "b.jpg.xmp", ["private"], ["Places|Kyoto"], manager)
    for _ in range(2):
        assert not run_json(*command)["conflicts"]
        assert tool.keywords(root / "b.jpg.xmp") == {"tree", "lake", "private"}
    assert words(opened(project))[1] == {"tree", "lake", "private"}


@pytest.mark.parametrize("then", ["export here", "save"])
def test_a_project_stays_open_while_the_command_exports_it(root, tool, then):
    session = opened(root)
    session.tag([1], ["mountian", "lake", "sky"])
    command = "export", saved(session), "--format", "xmp", "--out", root
    tool.edit(root / "b.jpg.xmp", remove=["private"])
    run_json(*command)
    tool.edit(root / "b.jpg.xmp", remove=["lake"])
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",)})
    session.tag([1], remove=["sky"])
    if then == "export here":
        assert not export(session).conflicts
    else:
        assert not run_json("export", saved(session), *command[2:])["conflicts"]
    assert tool.keywords(root / "b.jpg.xmp") == {"tree", "mountain"}


def test_a_project_that_moves_to_another_machine_keeps_its_baseline(root, tool, monkeypatch):
    session = opened(root)
    session.tag([2], ["lake", "sky"])
    export(session)
    project = saved(session)
    monkeypatch.setenv("NMFEXPLORER_HOME", str(root.with_name("other home")))
    moved = root.rename(root.with_name("moved"))
    for ending in ("", ".xmp"):
        (moved / f"trip/c.jpg{ending}").rename(moved / f"d.jpg{ending}")
    tool.edit(moved / "d.jpg.xmp", remove=["lake"])
    assert words(Session.open(project, Progress(), photos=moved))[2] == {"sky"}


def test_an_export_of_unsaved_edits_is_not_taken_back(root):
    project = saved(opened(root))
    session = opened(project)
    session.tag([2], ["lake"])
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    export(session)
    assert not export(opened(project)).changes


def test_undo_works_across_an_export_but_spares_the_managers_changes(root, tool):
    session = opened(root)
    session.tag([1], ["lake"])
    export(session)
    tool.edit(root / "b.jpg.xmp", ["sky"])
    export(session)
    session.undo()
    export(opened(saved(session)))
    assert tool.keywords(root / "b.jpg.xmp") == {"tree", "private", "sky"}


def test_lost_files_and_fields_remove_no_keyword(root, tool):
    session = opened(root)
    session.tag([0, 1, 2], ["lake"])
    export(session)
    project, before = saved(session), words(session)
    tool.set(root / "a.jpg", "all=")
    tool.set(root / "b.jpg.xmp", "XMP-digiKam:all=", "XMP-lr:all=")
    (root / "trip/c.jpg.xmp").unlink()
    assert not export(opened(project)).taken_in
    assert words(opened(root)) == words(opened(project)) == before


def test_a_change_inside_a_photo_is_taken_in_past_its_sidecar(root, tool):
    session = opened(root)
    export(session)
    tool.edit(root / "a.jpg", ["oak"], ["tree"], "Lightroom")
    (taken,) = export(session).taken_in
    assert (taken.gained, taken.lost) == (("oak",), ("tree",))
    assert tool.keywords(root / "a.jpg.xmp") == {"oak"}


def test_a_change_to_one_twin_or_one_of_a_pair_goes_just_as_far_as_the_photo(root, tool):
    shutil.copyfile(root / "trip/c.jpg", root / "trip/twin.jpg")
    _dng(root / "trip/c.DNG", np.zeros((32, 48, 3), np.uint8), 1)
    session = opened(root)
    session.tag([2], ["lake", "sky"])
    export(session)
    tool.edit(root / "trip/c.DNG.xmp", remove=["lake"])
    export(opened(saved(session)))
    assert tool.keywords(root / "trip/c.jpg.xmp") == {"sky"}
    assert tool.keywords(root / "trip/twin.jpg.xmp") == {"lake", "sky"}


def test_a_table_stays_the_source_while_its_sidecars_are_merged(root, tool):
    (root / "labels.csv").write_text("image,keywords\nb.jpg,mountian;lake\n")
    session = opened(root)
    export(session)
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",), "private": ()})
    project = saved(session)
    tool.edit(root / "b.jpg.xmp", ["sky"], ["lake"])
    export(session := opened(project))
    assert words(session)[1] == {"mountain", "sky"}
    assert tool.keywords(root / "b.jpg.xmp") == {"tree", "mountain", "sky"}


def test_a_rejected_keyword_takes_its_aliases_with_it(root, tool):
    (root / "aliases.csv").write_text("written,keywords\ntree,plant\n")
    session = opened(root)
    session.tag([1], remove=["plant"])
    export(session)
    assert tool.keywords(root / "b.jpg.xmp") == {"private"}


@pytest.mark.parametrize(
    ("winner", "expected"),
    [("project", {"private", "oak", "elm"}), ("file", {"dog", "elm"})],
)
def test_conflicts_are_named_and_stay_as_the_file_has_them_until_decided(
    root, tool, winner, expected
):
    session = opened(root)
    session.tag([1], ["private"], ["dog"])
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    command = "export", saved(session), "--format", "xmp", "--out", root
    tool.edit(root / "b.jpg.xmp", ["dog", "elm"], ["private", "tree"])
    for _ in range(2):
        outcome = run(*command)
        assert outcome.status == 0 and "--conflicts" in outcome.err
        for said in ("rejected “dog”", "confirmed “private”", "renamed “tree” to “oak”"):
            assert f"Conflict in b.jpg: you {said}" in outcome.err
        assert tool.keywords(root / "b.jpg.xmp") == {"dog", "elm"}
    assert {each["winner"] for each in run_json(*command, "--conflicts", winner)["conflicts"]} == {
        winner
    }
    assert not run_json(*command)["conflicts"]
    assert tool.keywords(root / "b.jpg.xmp") == words(opened(command[1]))[1] == expected


def test_a_script_is_warned_of_a_conflict_and_can_settle_it_by_tagging(root, tool):
    photos = nmfexplorer.open_collection(root)
    photos.tag("b.jpg", remove="dog")
    tool.edit(root / "b.jpg.xmp", ["dog"])
    with pytest.warns(UserWarning, match="(?i)conflict"):
        photos.export("xmp", root)
    assert "dog" in photos.keywords["b.jpg"]
    photos.tag("b.jpg", remove="dog")
    assert not photos.export("xmp", root, dry_run=True)["conflicts"]


def test_a_dry_run_lists_gains_and_losses_and_writes_nothing(root, home):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"private": ("family",)})
    project = saved(session)
    before = contents(root.parent), contents(home)
    for kind, out in (("csv", "k.csv"), ("exiftool", "k.csv"), ("copies", "out"), ("xmp", root)):
        outcome = run("export", project, "--format", kind, "--out", root.parent / out, "--dry-run")
        assert outcome.status == 0 and "Nothing was written" in outcome.out
    assert f"{root / 'b.jpg.xmp'}: gains “family”; loses “private”" in outcome.out
    assert (contents(root.parent), contents(home)) == before and not root.with_name("out").exists()


def test_an_export_can_be_limited_to_some_photos(root):
    photos, out = nmfexplorer.open_collection(root), root.with_name("out")
    photos.export("xmp", out, only="a.jpg")
    run_json("export", root, "--format", "copies", "--out", out, "--only", "trip")
    assert sorted(file.name for file in contents(out)) == ["a.jpg.xmp", "c.jpg"]
    for kind, cause in (("xmp", "No photo fits --only 'x*'"), ("html", "is of all photos")):
        pattern = "x*" if kind == "xmp" else "trip"
        outcome = run("export", root, "--format", kind, "--out", out, "--only", pattern)
        assert outcome.status == 2 and cause in outcome.err


def test_an_export_that_is_cut_short_knows_what_it_wrote(root, tool):
    session = opened(root)
    session.tag([0, 1, 2], ["lake"])
    project = saved(session)
    progress = Progress()
    progress.advance = lambda: (
        (root / "a.jpg.xmp").exists() and (progress.cancel() or progress.check())
    )
    with pytest.raises(Cancelled):
        export(opened(project), progress=progress)
    assert not (root / "trip/c.jpg.xmp").exists()
    tool.edit(root / "a.jpg.xmp", remove=["lake"])
    assert not export(opened(project)).conflicts
    assert words(opened(root)) == [{"tree"}, {"tree", "private", "lake"}, {"lake"}]


def test_what_could_not_be_written_is_written_later(root, monkeypatch):
    session = opened(root)
    session.tag([1, 2], ["lake"], ["private"])
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda path, _: not str(path).endswith(("trip", "b.jpg.xmp")))
        for dry_run in (True, False):
            problems = export(session, dry_run=dry_run).problems
            assert [each.path for each in problems if "read-only" in each.reason] == [
                "b.jpg",
                "trip/c.jpg",
            ]
    export(opened(saved(session)))
    assert words(opened(root)) == [{"tree"}, {"tree", "lake"}, {"lake"}]


def test_a_pair_whose_second_sidecar_fails_loses_nothing(root, monkeypatch):
    _dng(root / "b.DNG", np.zeros((32, 48, 3), np.uint8), 1)
    session, update = opened(root), OutputGuard.update
    session.tag([1], ["mountian"])

    def fail(guard, path, *rest):
        if path.name == "b.jpg.xmp":
            raise InputError("The disk is full.")
        update(guard, path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(OutputGuard, "update", fail)
        assert export(session).problems
    keyword_edits.rename_keywords(session, {"mountian": ("mountain",)})
    export(session)
    assert words(opened(root))[1] == {"tree", "private", "mountain"}


def test_edits_made_while_the_folder_is_read_again_are_kept(root, tool):
    session = opened(root)
    session.tag([1], ["lake"])
    export(session)
    tool.edit(root / "b.jpg.xmp", remove=["lake"])
    reread = session.reread()(Progress())
    session.tag([1], ["sky"])
    assert words(Session(*session.carried_over(reread)))[1] == {"tree", "private", "sky"}


def test_copies_are_brought_up_to_date_with_no_project(root, tool):
    out = root.with_name("out")
    command = "export", root, "--format", "copies", "--out", out
    run_json(*command)
    tool.edit(out / "a.jpg", ["mine"], manager="Lightroom")
    tool.set(out / "a.jpg", "XMP-xmp:Rating=5")
    tool.edit(root / "a.jpg.xmp", ["oak"])
    tool.set(root / "trip/c.jpg", "XMP-dc:Description=New")
    run_json(*command)
    for _ in range(2):
        assert not run_json(*command)["changes"]
    assert tool.keywords(out / "a.jpg") == {"oak", "mine"}
    first, last = tool.read(out / "a.jpg", out / "trip/c.jpg")
    assert (first["XMP-xmp:Rating"], last["XMP-dc:Description"]) == (5, "New")


def test_a_copy_whose_picture_was_edited_is_kept(root):
    session, out = opened(root), root.with_name("out")
    export(session, "copies", out)
    edited = paint(out / "a.jpg", 9).read_bytes()
    session.tag([0, 1], ["lake"])
    written = export(session, "copies", out)
    assert [each.path for each in written.problems] == ["a.jpg"] and written.count == 2
    assert (out / "a.jpg").read_bytes() == edited and words(session)[0] == {"tree", "lake"}


def test_an_original_copied_over_our_copy_removes_no_keyword(root, tool):
    session, out = opened(root), root.with_name("out")
    session.tag([2], ["lake"])
    export(session, "copies", out)
    shutil.copyfile(root / "trip/c.jpg", out / "trip/c.jpg")
    assert not export(session, "copies", out).taken_in
    assert tool.keywords(out / "trip/c.jpg") == {"lake"}


def test_a_new_picture_replaces_only_a_copy_that_is_as_we_left_it(root, tool):
    out = root.with_name("out")
    export(opened(root), "copies", out)
    tool.set(out / "b.jpg", "XMP-xmp:Rating=5")
    paint(root / "b.jpg", 8)
    new = paint(root / "trip/c.jpg", 9).read_bytes()
    assert [each.path for each in export(opened(root), "copies", out).problems] == ["b.jpg"]
    assert (out / "trip/c.jpg").read_bytes() == new


def test_answers_restored_from_a_backup_take_no_later_keyword_out_of_the_files(root):
    session = opened(root)
    session.tag([2], ["lake"])
    project = saved(session)
    (backup,) = backups_of(project)
    older = backup.path.read_bytes()
    session.tag([2], ["sunset"])
    export(session)
    saved(session)
    for each in backups_of(project):
        each.path.write_bytes(older)
    project.write_bytes(project.read_bytes().replace(b'"confirmed"', b'"damaged.."'))
    session = opened(project)
    assert "Restored from the backup" in session.notices[0]
    assert not export(session).changes and words(session)[2] == {"lake", "sunset"}


def test_a_keyword_in_an_unknown_encoding_is_neither_guessed_nor_lost(tmp_path, tool):
    add_iptc(paint(tmp_path / "a.jpg"), iptc_record("Łódź".encode("cp1250"), b"old"))
    session, said = opened(tmp_path), []
    session.tag([0], ["sky"])
    export(session, progress=Progress(on_warning=said.append))
    assert tool.keywords(tmp_path / "a.jpg.xmp") == {"old", "sky"} and "--encoding" in said[0]
    assert words(opened(tmp_path)) == words(session) and not export(opened(tmp_path)).changes
    export(opened(tmp_path, encoding="cp1250"))
    (tags,) = tool.read(tmp_path / "a.jpg.xmp")
    assert set(tags[SUBJECT]) == set(tags[PATHS]) == {"Łódź", "old", "sky"}
    assert words(opened(tmp_path)) == [{"Łódź", "old", "sky"}]
    assert b"KeywordsLeftInIPTC" not in (tmp_path / "a.jpg.xmp").read_bytes()


def conflicts(session, photo):
    return {each.keyword for each in session.labelling.of(session.photos[photo]).conflicts}


def test_one_keyword_added_elsewhere_does_not_pass_for_a_table_that_was_never_applied(root, tool):
    session = opened(root)
    session.tag([0], ["oak", "lake", "sky"])
    export(session, "exiftool", root.with_name("table.csv"))
    tool.edit(root / "a.jpg", ["oak"], [], "digiKam")
    session = opened(saved(session))
    assert words(session)[0] == {"tree", "oak", "lake", "sky"} and not conflicts(session, 0)


def test_a_keyword_that_immich_added_or_lightroom_removed_is_a_conflict(root, tool):
    session = opened(root)
    session.tag([0], ["oak"])
    export(session, "exiftool", root.with_name("table.csv"))
    tool.edit(root / "a.jpg", ["oak"], [], "Immich")
    assert conflicts(opened(saved(session)), 0) == {"oak"}


def test_a_word_that_came_back_does_not_hold_on_to_its_earlier_new_name(root, tool):
    session = opened(root)
    keyword_edits.rename_keywords(session, {"tree": ("oak",)})
    export(session)
    tool.edit(root / "b.jpg.xmp", ["tree"], ["oak"])
    session = opened(saved(session))
    keyword_edits.rename_keywords(session, {"private": ("oak",)})
    tool.edit(root / "b.jpg.xmp", [], ["private"])
    session = opened(saved(session))
    assert words(session)[1] == {"tree"} and conflicts(session, 1) == {"oak"}
