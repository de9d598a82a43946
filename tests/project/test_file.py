import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.project import recent
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.file import ProjectFile, SavedElsewhere, save_new
from nmfexplorer.project.model import Project
from nmfexplorer.project.pictures import PictureIndex, signatures_of
from nmfexplorer.project.schema import Landmark
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.keywords.annotation import SavedTagger
from tests.support.projects import rewrite

SAMPLE = Path(__file__).with_name("version-3.nmfx")
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

# Saves a changed project, after `{setup}` has arranged for that to go wrong.
SAVER = """
import os, resource, signal, sys
from dataclasses import replace
from pathlib import Path
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.project.file import ProjectFile
from nmfexplorer.project.archive import read_project
path = Path(sys.argv[1])
project, _ = read_project(path)
file = ProjectFile(path, project)
{setup}
try:
    file.save(replace(project, findings={{"note": "never saved"}}))
except InputError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def saved(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path / "work.nmfx"))


def opened(path):
    project, _ = read_project(path)
    return project, ProjectFile(path, project)


def test_everything_comes_back(worked, tmp_path):
    _, project = worked
    back, _ = read_project(save_new(project, tmp_path / "work.nmfx"))
    for part in ("folder", "landmarks", "reading", "settings", "runs", "cells", "findings"):
        assert getattr(back, part) == getattr(project, part)
    assert (back.edits.names, back.edits.hidden) == ({1: "<b>R&D</b>"}, {2})
    assert back.edits.labelling.tags == project.edits.labelling.tags
    assert back.merge_bases.destinations == project.merge_bases.destinations
    assert [s.tags for s in back.history.done] == [s.tags for s in project.history.done]
    assert back.edits.labelling.renames == {"sky": ("heaven",)}
    before, after = project.tracker.discovery, back.tracker.discovery
    assert after.vocabulary.key == before.vocabulary.key
    assert np.array_equal(after.bases.W, before.bases.W)
    assert np.array_equal(after.ranking[3][2].mask, before.ranking[3][2].mask)
    rejected = back.training.examples.labels.rejected
    assert np.array_equal(rejected, project.training.examples.labels.rejected)
    assert rejected.sum() == 2
    assert back.pictures.paths == project.pictures.paths and not back.notices
    assert np.array_equal(back.pictures.signatures, project.pictures.signatures)


@posix
def test_names_that_are_not_unicode_come_back(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    pictures = PictureIndex((folder.name,), ("0",), signatures_of([b""]), 1)
    project = Project(folder, (Landmark(folder.name, "0"),), pictures=pictures)
    back, _ = read_project(save_new(project, tmp_path / "work.nmfx"))
    assert (back.folder, back.landmarks) == (folder, project.landmarks)
    assert back.pictures.paths == pictures.paths


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_opens_whole_and_still_tags(version):
    project, _ = read_project(SAMPLE.with_stem(f"version-{version}"))
    options = {"terms": 24, "rank": 4, "method": "vsm"} | (
        {"split": "random"} if version < 3 else {}
    )
    assert project.settings == Settings().with_options(options)
    assert (project.edits.names, project.edits.hidden) == ({1: "<b>R&D</b>"}, {2})
    assert project.edits.labelling.renames == {"sky": ("heaven",)}
    answers = [each.answer for each in project.edits.labelling.tags.values() if each.rejected]
    assert answers == [(("=1+1",), ("heaven",))] * 2
    assert project.tracker.discovery.bases.H.shape == (4, 12)
    lengths = [12, 10, 10, 12] if version == 3 else [12] * 4
    assert list(map(len, project.tracker.discovery.ranking)) == lengths
    assert (project.cells, project.runs[0].scores) == ({"cell": (0.5, 0.25)}, {"error": 0.5})
    saved = SavedTagger.fit(project.training, project.settings.annotation, Progress())
    tagger = saved.about("=1+1").tagger
    found = tagger.predict(project.training.examples.observations, Decision(), Progress())
    assert found.prediction.chosen[:, found.labels.words.index("=1+1")].sum() == 2


def test_a_newer_file_is_refused_untouched(saved):
    project, file = opened(saved)
    rewrite(saved, "manifest.json", lambda text: json.dumps(json.loads(text) | {"version": 4}))
    content = saved.read_bytes()
    with pytest.raises(InputError, match="newer NMF Explorer"):
        read_project(saved)
    file.save(project)
    assert saved.read_bytes() == content
    assert file.path.name == "work (2).nmfx"


def test_work_saved_since_the_file_was_read_is_taken_in_and_not_overwritten(saved):
    (project, first), (_, second) = opened(saved), opened(saved)
    second.save(replace(project, findings={"second": 2}))
    ours = replace(project, findings={"first": 1})
    with pytest.raises(SavedElsewhere):
        first.save(ours)
    combined = first.caught_up(ours)
    with pytest.raises(SavedElsewhere):  # a save that was already under way
        first.save(ours)
    first.save(combined)
    assert read_project(saved)[0].findings == {"first": 1, "second": 2}
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_that_was_replaced_by_another_branch_is_kept(saved):
    branch = Path(shutil.copy(saved, saved.with_stem("branch")))
    (project, ours), (_, theirs) = opened(saved), opened(branch)
    ours.save(replace(project, findings={"by": "us"}))
    theirs.save(replace(project, findings={"by": "them"}))
    branch.replace(saved)  # as a sync client may
    ours.save(ours.caught_up(replace(project, findings={"by": "us"})))
    assert read_project(saved)[0].findings == {"by": "them"}
    assert read_project(ours.path)[0].findings == {"by": "us"}


def test_a_clock_that_was_reset_to_1970_stops_no_save(saved, monkeypatch):
    project, file = opened(saved)
    monkeypatch.setattr("time.time", lambda: 86400.0)
    file.save(replace(project, findings={"saved": True}))
    assert read_project(saved)[0].findings == {"saved": True}


@posix
@pytest.mark.parametrize("during", ["numpy.lib.format.write_array", "os.fsync", "os.replace"])
def test_a_kill_while_saving_leaves_the_last_save_and_frees_the_file(saved, during):
    setup = f"import numpy\n{during} = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)"
    ended = subprocess.run([sys.executable, "-c", SAVER.format(setup=setup), saved])
    assert ended.returncode == -signal.SIGKILL
    assert len(list(saved.parent.glob(".*.part"))) == 1
    project, file = opened(saved)
    assert project.findings == {"note": [1, 2]}
    file.save(project)
    assert file.path == saved.resolve() and list(saved.parent.iterdir()) == [saved]


@posix
def test_a_full_disk_leaves_the_last_save_and_says_why(saved):
    setup = "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    command = [sys.executable, "-c", SAVER.format(setup=setup), saved]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stderr.startswith(f"Cannot write {saved}")
    assert saved.read_bytes() == SAMPLE.read_bytes()
    assert list(saved.parent.iterdir()) == [saved]


@posix
def test_a_dropped_network_drive_is_explained_and_hides_its_recent_project(saved, monkeypatch):
    project, file = opened(saved)
    recent.add_recent(saved, project.folder)

    def dropped(call):
        def refuse(path, *arguments, **options):
            if str(path).startswith(str(saved.parent)):
                raise OSError(errno.EIO, "Input/output error")
            return call(path, *arguments, **options)

        return refuse

    with monkeypatch.context() as patch:
        for name in ("stat", "mkdir"):
            patch.setattr(os, name, dropped(getattr(os, name)))
        assert recent.recent_projects() == [] and loader.is_project(saved)
        with pytest.raises(InputError, match="Cannot write"):
            file.save(project)
    file.save(project)
    assert file.path == saved.resolve() and len(recent.recent_projects()) == 1
