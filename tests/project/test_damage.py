"""Damaged files, backups, and entries that this version does not know."""

import json
import shutil
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from nmfexplorer.discovery.identity import KnownBases, track_bases
from nmfexplorer.project import backups, recent
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.container import npy_of
from nmfexplorer.project.file import ProjectFile, save_new
from nmfexplorer.project.writing import encode_parts, project_document
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.session import Session
from tests.support.projects import bases_of, rewrite

HERE = Path(__file__).parent
FILE = "f" * 32, "f.jpg"
each_version = pytest.mark.parametrize("version", [1, 2, 3])


def sample(version, folder):
    return Path(shutil.copy(HERE / f"version-{version}.nmfx", folder / "work.nmfx"))


def data_of(path):
    """Member → the range of its data in the file."""
    content = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        starts = {e: content.index(archive.read(e), e.header_offset + 30) for e in archive.filelist}
    return {e.filename: range(start, start + e.file_size) for e, start in starts.items()}


def damage(path, *members):
    content, data = bytearray(path.read_bytes()), data_of(path)
    for name in members:
        content[data[name][-1]] ^= 1
    path.write_bytes(content)


def save_again(path, change=lambda project: project):
    project, _ = read_project(path)
    file = ProjectFile(path, project)
    file.save(change(project))
    file.close()
    assert file.path == path.resolve()


def tagged(project, word):
    tags = project.tags_of(FILE).answered([word])
    return replace(project, edits=project.edits.with_tags({FILE: tags}))


def made_by_user(project):
    answers = {digest: tags.answer for (digest, _), tags in project.edits.labelling.tags.items()}
    return project_document(project), {d: each for d, each in answers.items() if any(each)}


def parts(project):
    found = {}
    for name, content in encode_parts(project).items():
        content = content if isinstance(content, bytes) else npy_of(content)
        if content not in (b"[]", b"{}", b"", b"null\n") and (
            project.pictures.paths or "pictures" not in name
        ):
            found.setdefault(name.partition("/")[0], {})[name] = content
    return found


@each_version
def test_no_flipped_bit_loses_a_tag_or_loads_as_other_data(tmp_path, version):
    path = sample(version, tmp_path)
    content, data, (whole, _) = path.read_bytes(), data_of(path), read_project(path)
    expected, random = parts(whole), np.random.default_rng(version)
    headers = np.setdiff1d(range(len(content)), np.concatenate(list(data.values())))
    npy_headers = [each[i] for each in data.values() for i in (8, 21, 61) if i < len(each)]
    for place in [*random.choice(headers, 250), *npy_headers, *random.choice(len(content), 50)]:
        flipped = bytearray(content)
        flipped[place] ^= 1 << random.integers(8)
        path.write_bytes(flipped)
        if version == 1 and int(place) in data["project.json"]:  # its only copy
            with pytest.raises(InputError, match="damaged"):
                read_project(path)
            continue
        project, _ = read_project(path)
        assert made_by_user(project) == made_by_user(whole), place
        found = parts(project)
        assert all(found[part] == expected[part] for part in found.keys() - {"traces"}), place
        assert found.keys() == expected.keys() or "Dropped" in project.notices[0], place
        assert project.tracker or set(project.lost_bases.snapshots) >= set(whole.tracker.identities)
        assert not project.unknown.members and path.read_bytes() == flipped


@each_version
def test_a_file_that_is_cut_short_is_refused_or_keeps_every_tag(tmp_path, version):
    path = sample(version, tmp_path)
    content, (whole, _) = path.read_bytes(), read_project(path)
    needed = data_of(path)["project.json" if version == 1 else "answers.jsonl"].stop
    for length in [needed - 1, needed, *range(0, len(content), len(content) // 30)]:
        path.write_bytes(content[:length])
        if length < needed:
            with pytest.raises(InputError, match="damaged"):
                read_project(path)
        else:
            project, _ = read_project(path)
            assert made_by_user(project) == made_by_user(whole) and project.notices


@pytest.mark.parametrize(
    ("member", "has_anchors"),
    [("bases/fit/W.npy", True), ("bases/fit/H.npy", False), ("bases/index.json", False)],
)
def test_names_find_their_bases_after_the_fit_is_dropped(worked, tmp_path, member, has_anchors):
    _, project = worked
    shuffled, edits = (
        replace(project.tracker, identities=(2, 3, 0, 1)),
        replace(project.edits, anchors={}),
    )
    shuffled = replace(shuffled, known=KnownBases.of(shuffled.snapshots.items()))
    project = replace(
        project, tracker=shuffled, edits=edits.anchored(shuffled) if has_anchors else edits
    )
    path = save_new(project, tmp_path / "work.nmfx")
    damage(path, member)
    damaged = path.read_bytes()
    assert "recomputed when needed: the fitted bases." in Session.open(path, Progress()).notices[0]
    save_again(path)  # before there is another fit
    assert (tmp_path / "work.damaged.nmfx").read_bytes() == damaged
    workspace, back = loader.open_workspace(loader.load_project(path).project, Progress())
    assert back.tracker is None and back.training and not back.notices
    tracker = bases_of(workspace, back)
    assert tracker.names(back.edits.names) == ["", "", "", "<b>R&D</b>"]


@pytest.mark.parametrize("member", ["bases/fit/W.npy", "bases/fit/H.npy"])
def test_names_outlive_a_damaged_fit_of_version_1(tmp_path, member):
    own = shutil.copytree(HERE.parent / "compatibility/release-1", tmp_path / "own")
    whole = read_project(path := own / "sparse.nmfx")[0].tracker
    damage(path, member)
    workspace, back = loader.open_workspace(loader.load_project(path).project, Progress())
    tracker = bases_of(workspace, back)
    named = tracker.names(back.edits.names).index("First")
    before = whole.discovery.bases.H[whole.identities.index(0)]
    assert np.corrcoef(tracker.discovery.bases.H[named], before)[0, 1] > 0.9


def test_a_name_goes_to_no_other_basis_when_nothing_is_left_to_know_its_own_by(tmp_path):
    path = sample(2, tmp_path)
    found = read_project(path)[0].tracker.discovery
    damage(path, "bases/fit/H.npy", "traces/weights.npy")
    project, _ = read_project(path)
    tracker = track_bases(project.earlier_bases, found, project.edits.marked)
    assert project.edits.names and not any(tracker.names(project.edits.names))


def test_a_version_1_file_with_no_manifest_asks_for_its_photos(tmp_path):
    damage(path := sample(1, tmp_path), "manifest.json")
    with pytest.raises(loader.PhotosMissing, match=r"damaged.*--photos"):
        loader.load_project(path)
    recent.add_recent(path, tmp_path)
    assert len(loader.load_project(path).project.edits.labelling.tags) == 2


@pytest.mark.parametrize("version", [1, 2])
def test_the_first_save_over_an_earlier_version_keeps_a_copy(tmp_path, version):
    path, name = sample(version, tmp_path), f"version-{version}.nmfx"
    before, _ = read_project(path)
    save_again(path)
    save_again(path)
    after, manifest = read_project(path)
    assert manifest.version == 3 and not after.notices
    assert (made_by_user(after), parts(after)) == (made_by_user(before), parts(before))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["work.nmfx", f"work.{name}"]
    assert (tmp_path / f"work.{name}").read_bytes() == (HERE / name).read_bytes()


@pytest.mark.parametrize(
    "ruin",
    [
        lambda path: damage(path, "answers.jsonl", "copy/answers.jsonl"),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        lambda path: path.write_bytes(b""),
    ],
)
def test_the_latest_whole_backup_stands_in(tmp_path, ruin):
    path = sample(2, tmp_path)
    for word in ("first", "second", "third"):
        save_again(path, lambda project, word=word: tagged(project, word))
    damage(backups.backups_of(path)[0].path, "answers.jsonl")
    ruin(path)
    ruined = path.read_bytes()
    project, _ = read_project(path)
    assert project.edits.labelling.tags[FILE].confirmed == ("first", "second")
    assert project.edits.names == {1: "<b>R&D</b>"} and len(project.pictures.paths) == 12
    assert "Restored from the backup of" in project.notices[0] and project.training is None
    save_again(path)
    assert (tmp_path / "work.damaged.nmfx").read_bytes() == ruined
    assert made_by_user(read_project(path)[0]) == made_by_user(project)


def test_another_project_of_the_same_name_gives_no_backup(tmp_path):
    save_again(path := sample(2, tmp_path), lambda project: replace(project, id="other"))
    damage(sample(2, tmp_path), "answers.jsonl", "copy/answers.jsonl")
    with pytest.raises(InputError, match="no backup"):
        read_project(path)


def test_autosave_makes_few_backups_and_work_in_one_goes_to_a_copy(tmp_path):
    project, _ = read_project(path := sample(2, tmp_path))
    file = ProjectFile(path, project)
    for number in range(20):
        file.save(tagged(project, str(number)))
    (backup,) = backups.backups_of(path)
    file.close()
    latest, _ = read_project(backups.backups_of(path)[0].path)
    assert latest.edits.labelling.tags[FILE].confirmed == ("19",) and not latest.notices
    opened = ProjectFile(backup.path, read_project(backup.path)[0])
    opened.save(project)
    opened.close()
    assert not backups.is_backup(opened.path)


def test_older_backups_are_further_apart(tmp_path):
    path, start = tmp_path / "work.nmfx", datetime(2030, 1, 29, 9)
    times = [start + timedelta(day, minutes=20 * n) for day in range(8) for n in range(12)]
    for time in times:
        assert backups.is_due(path, time)
        (backup := backups.next_backup(path, time)).parent.mkdir(parents=True, exist_ok=True)
        backup.touch()
        backups.prune(path)
    kept = [f"{backup.time:%d %H:%M}" for backup in backups.backups_of(path)]
    today = ["05 12:40", "05 12:20", "05 12:00", "05 11:40", "05 10:40"]
    assert kept == [*today, "04 12:40", "03 12:40", "31 12:40"]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@each_version
def test_parts_that_are_not_installed_are_kept(tmp_path, version):
    path = sample(version, tmp_path)
    renames = {b"colour-texture": b"absent-feature", b'"vsm"': b'"abs"', b'"auto"': b'"gone"'}
    whole, _ = read_project(path)

    def rename(pairs):
        members = members_of(path)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                for old, new in pairs:
                    name = name.replace(old.decode(), new.decode())
                    content = content.replace(old, new)
                archive.writestr(name, content)

    rename(renames.items())
    save_again(path)
    save_again(path)
    project, _ = read_project(path)
    for settings in (project.settings, project.runs[0].settings):
        names = settings.features.features, settings.annotation.method, settings.discovery.method
        assert names == ("absent-feature", "abs", "gone")
    assert project.tracker is None and "absent-feature" in project.notices[0]
    rename([(new, old) for old, new in renames.items()])  # as if they were installed again
    project, _ = read_project(path)
    assert (made_by_user(project), parts(project)) == (made_by_user(whole), parts(whole))


def test_unknown_keys_and_members_are_kept(tmp_path):
    path = sample(3, tmp_path)
    later = {"later": [1, {"x": None}]}

    def with_unknown_settings(document):
        document["settings"]["splits"] |= later | {"split": "by-moon"}
        return document | later | {"reading": document["reading"] | later}

    def edit(name, change):
        rewrite(path, name, lambda content: json.dumps(change(json.loads(content))))

    indexes = ["manifest.json", *(f"{p}/index.json" for p in ("bases", "training", "pictures"))]
    for name in indexes:
        edit(name, lambda document: document | later)
    edit("project.json", with_unknown_settings)
    edit("runs.json", lambda runs: [runs[0] | {"settings": later}, runs[0] | later])
    rewrite(path, "answers.jsonl", lambda lines: lines.replace(b"{", b'{"later":1,', 1))
    for name in ("notes/a.txt", "bases/fit/extra.txt"):
        rewrite(path, name, lambda _: b"kept")
    before, answered = members_of(path), len(read_project(path)[0].edits.labelling.tags)

    def work(project):
        assert "split = 'by-moon'" in project.notices[0] and len(project.runs) == 1
        settings = project.settings.with_options({"repeats": 3})
        return replace(project, settings=settings, edits=project.edits.naming(0, "New"))

    for _ in range(2):
        save_again(path, work)
    after = members_of(path)
    expected = json.loads(before["project.json"])
    expected["names"]["0"], expected["settings"]["splits"]["repeats"] = "New", 3
    assert json.loads(after["project.json"]) == expected
    assert json.loads(after["runs.json"]) == json.loads(before["runs.json"])
    assert all(json.loads(after[name])["later"] == later["later"] for name in indexes)
    assert after["answers.jsonl"].count(b'"later"') == 1
    assert after["notes/a.txt"] == after["bases/fit/extra.txt"] == b"kept"
    assert len(read_project(path)[0].edits.labelling.tags) == answered


def test_unknown_entries_of_version_1_are_kept(tmp_path):
    def change(content):
        document = json.loads(content) | {"later": 1}
        for settings in (document["settings"], document["runs"][0]["settings"]):
            settings["moon"] = "full"
        return json.dumps(document)

    rewrite(path := sample(1, tmp_path), "project.json", change)
    save_again(path)
    after = members_of(path)
    assert json.loads(after["project.json"])["later"] == 1
    assert b'"moon": "full"' in after["project.json"] and b'"moon": "full"' in after["runs.json"]
    assert read_project(path)[0].settings.features.terms == 24


@each_version
def test_an_unreadable_fit_is_kept_and_a_pickle_is_never_loaded(tmp_path, version):
    np.save(pickled := tmp_path / "objects.npy", np.array([{}], object))
    rewrite(path := sample(version, tmp_path), "bases/fit/W.npy", lambda _: pickled.read_bytes())
    project, _ = read_project(path)
    assert project.tracker is None and "the fitted bases" in project.notices[0]
    save_again(path)
    assert members_of(path)["bases/fit/W.npy"] == pickled.read_bytes()
