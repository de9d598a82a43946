import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.discovery.identity import track_bases
from nmfexplorer.project.backups import backups_of
from nmfexplorer.project.file import save_new
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.session import Session
from tests.support.photo_edits import picture


def reopen(path, photos=None, **options):
    """The project, its bases, and the stages that ran."""
    stages = []
    progress = Progress(lambda status: stages.append(status.label))
    workspace, project = loader.open_workspace(
        loader.load_project(path, photos).project, Progress(), **options
    )
    return (
        workspace,
        project,
        Session(workspace, project).results.bases.discovery()(progress),
        stages,
    )


def test_a_moved_folder_reopens_with_an_empty_cache_and_no_work(
    worked, folder, tmp_path, monkeypatch
):
    _, project = worked
    project = replace(project, reading=ReadOptions(labels=folder / "labels.csv"))
    path = save_new(project, tmp_path / "work.nmfx")
    moved = folder.rename(folder.with_name("renamed"))
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "empty"))
    _, back, found, stages = reopen(path, moved)
    assert (back.folder, back.reading.labels, stages) == (moved, moved / "labels.csv", [])
    assert np.array_equal(found.bases.H, project.tracker.discovery.bases.H)


def test_photos_that_are_nowhere_obvious_can_be_pointed_to(worked, folder, tmp_path):
    path = save_new(worked[1], tmp_path / "work.nmfx")
    (tmp_path / "far").mkdir()
    moved = folder.rename(tmp_path / "far" / "away")
    with pytest.raises(loader.PhotosMissing, match="--photos"):
        loader.load_project(path)
    assert loader.load_project(path, moved).project.folder == moved


def test_a_folder_is_offered_its_work_after_a_move_but_a_copy_starts_afresh(
    worked, folder, tmp_path, home
):
    stored = loader.project_for_folder(folder, Progress())
    assert stored.path.is_relative_to(home) and stored.as_saved is None
    save_new(worked[1], stored.path)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert loader.project_for_folder(copy, Progress()).maybe_moved is None
    moved = folder.rename(tmp_path / "moved")
    found = loader.project_for_folder(moved, Progress())
    assert found.maybe_moved.project == stored.path and not found.project.edits.names


def test_a_damaged_project_of_a_folder_is_reported_and_left_alone(worked, folder):
    path = save_new(worked[1], loader.project_for_folder(folder, Progress()).path)
    path.write_bytes(b"damaged")
    restored = loader.project_for_folder(folder, Progress())
    assert (restored.path, restored.project.edits.names) == (path, {1: "<b>R&D</b>"})
    for backup in backups_of(path):
        backup.path.unlink()
    warnings = []
    stored = loader.project_for_folder(folder, Progress(on_warning=warnings.append))
    assert "damaged" in warnings[0]
    assert save_new(stored.project, stored.path) == stored.path != path
    assert path.read_bytes() == b"damaged"


def test_a_label_file_that_has_gone_does_not_lock_the_user_out(worked, tmp_path):
    project = replace(worked[1], reading=ReadOptions(labels=tmp_path / "gone.csv"))
    workspace, back = loader.open_workspace(project, Progress(), despite_labels=True)
    assert "gone.csv" in Session(workspace, back).notices[0]
    assert (back.edits, back.reading) == (project.edits, project.reading)


def test_work_follows_a_renamed_photo(worked, folder, tmp_path):
    before, project = worked
    path = save_new(project, tmp_path / "work.nmfx")
    first = before.collection.photos[0]
    first.file.rename(folder / f"zzz{first.file.suffix}")
    workspace, back, found, stages = reopen(path)
    renamed = workspace.collection.photos[-1]
    assert (renamed.digest, stages) == (first.digest, [])
    assert "=1+1" in back.edits.labelling.keywords(renamed)
    assert np.array_equal(found.bases.H[:, -1], project.tracker.discovery.bases.H[:, 0])
    pairs = zip(project.tracker.discovery.ranking[0], found.ranking[0], strict=True)
    assert all(before.digests[old.photo] == workspace.digests[new.photo] for old, new in pairs)


def test_added_photos_are_projected_until_a_refit(worked, folder, tmp_path):
    _, project = worked
    path = save_new(project, tmp_path / "work.nmfx")
    for number in range(3):
        picture(number).save(folder / "images" / f"added{number}.jpg")
    fitted = project.tracker.discovery
    _, back, found, _ = reopen(path)
    assert back.outgrown and len(found.projected) == 3
    assert np.array_equal(found.bases.W, fitted.bases.W)
    assert found.bases.H.shape == (4, 15) and found.bases.H.any(axis=0).all()
    interrupted_refit = replace(back, tracker=track_bases(None, found, ()), outgrown=False)
    assert loader.open_workspace(interrupted_refit, Progress())[1].outgrown
    _, back, found, _ = reopen(path, refit=True)
    assert not back.outgrown and not found.projected
    assert found.vocabulary.key != fitted.vocabulary.key


def test_removing_photos_never_refits_a_small_collection(worked, tmp_path):
    workspace, project = worked
    project = replace(project, settings=project.settings.with_options({"rank": None}))
    fitted = found = Session(workspace, project).results.bases.discovery()(Progress())
    for photo in workspace.collection.photos[:2]:
        path = save_new(
            replace(project, tracker=track_bases(None, found, ())), tmp_path / "work.nmfx"
        )
        photo.file.unlink()
        _, _, found, stages = reopen(path)
        assert stages == [] and np.array_equal(found.bases.W, fitted.bases.W)


def test_photos_that_are_all_unreadable_do_not_empty_the_saved_bases(worked, tmp_path):
    path = save_new(worked[1], tmp_path / "work.nmfx")
    for photo in worked[0].collection.photos:
        photo.file.write_bytes(b"offline")
    with pytest.raises(InputError, match="no readable photos"):
        reopen(path)


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        # Killed between writing a cache entry and putting it in place.
        (
            "os.replace = lambda *a, r=os.replace: r(*a) if next(n) < 16 else os.kill(me, 9)",
            -9,
        ),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))", 0),
    ],
    ids=["killed", "disk full"],
)
def test_trouble_during_extraction_loses_nothing(worked, tmp_path, monkeypatch, trouble, status):
    _, project = worked
    path = save_new(project, tmp_path / "work.nmfx")
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "empty"))
    script = f"""
import itertools, os, resource, sys, nmfexplorer
photos, n, me = nmfexplorer.open_collection(sys.argv[1]), itertools.count(), os.getpid()
{trouble}
nmfexplorer.discover(photos, rank=3)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == status
    _, back, found, _ = reopen(path, refit=True)
    assert back.edits.names == project.edits.names
    assert np.array_equal(found.bases.W, project.tracker.discovery.bases.W)


def test_photos_that_swap_names_while_open_never_poison_the_cache(folder, tmp_path, monkeypatch):
    def bases(workspace, warn=lambda _: None):
        settings = Settings().with_options({"terms": 8, "rank": 2})
        results = Session(workspace, Project(folder, settings=settings)).results
        return results.bases.discovery()(Progress(on_warning=warn))

    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "used"))
    workspace, project = loader.open_workspace(Project(folder), Progress())
    first, second, touched = (photo.file for photo in workspace.collection.photos[:3])
    spare = first.rename(tmp_path / "spare")
    second.rename(first)
    spare.rename(second)
    os.utime(touched, (0, 0))
    warnings = []
    bases(workspace, warnings.append)
    assert any(first.name in each and "has changed" in each for each in warnings)
    assert not any(touched.name in each for each in warnings)
    after = bases(loader.open_workspace(project, Progress())[0])
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "empty"))
    clean = bases(loader.open_workspace(project, Progress())[0])
    assert np.array_equal(after.bases.H, clean.bases.H)
