import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.project import recent
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.file import ProjectFile, save_new
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import opening

VERSION_1 = Path(__file__).with_name("version-1.nmfx")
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
project, manifest = read_project(path)
file = ProjectFile(path, manifest.revision)
{setup}
try:
    file.save(replace(project, findings={{"note": "never saved"}}))
except InputError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def saved(tmp_path):
    return Path(shutil.copy(VERSION_1, tmp_path / "work.nmfx"))


def opened(path):
    project, manifest = read_project(path)
    return project, ProjectFile(path, manifest.revision)


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def test_everything_comes_back(worked, tmp_path):
    _, project = worked
    back, _ = read_project(save_new(project, tmp_path / "work.nmfx"))
    for part in ("folder", "landmarks", "reading", "settings", "runs", "cells", "findings"):
        assert getattr(back, part) == getattr(project, part)
    assert (back.edits.names, back.edits.hidden) == ({1: "<b>R&D</b>"}, {2})
    assert back.edits.labelling.tags == project.edits.labelling.tags
    assert back.edits.labelling.renames == {"sky": ("heaven",)}
    before, after = project.tracker.discovery, back.tracker.discovery
    assert after.vocabulary.key == before.vocabulary.key
    assert np.array_equal(after.bases.W, before.bases.W)
    assert np.array_equal(after.ranking[3][2].mask, before.ranking[3][2].mask)
    assert np.array_equal(back.training.rejected, project.training.rejected)
    assert back.training.rejected.sum() == 2


def test_a_version_1_file_opens_whole_and_still_tags():
    project, _ = read_project(VERSION_1)
    assert project.settings == Settings(terms=24, rank=4, method="vsm")
    assert (project.edits.names, project.edits.hidden) == ({1: "<b>R&D</b>"}, {2})
    assert project.edits.labelling.renames == {"sky": ("heaven",)}
    answers = project.edits.labelling.tags.to_json().values()
    assert list(answers) == [{"confirmed": ["=1+1"], "rejected": ["heaven"]}] * 2
    assert project.tracker.discovery.bases.H.shape == (4, 12)
    assert [len(segments) for segments in project.tracker.discovery.ranking] == [12] * 4
    assert (project.cells, project.runs[0].scores) == ({"cell": (0.5, 0.25)}, {"error": 0.5})
    tagger = train_tagger(project.training, project.settings, Progress())
    tagged = tagger.tag(project.training.observations, project.settings.decision(), Progress())
    assert sum("=1+1" in dict(words) for words in tagged) == 2


def test_a_newer_file_is_refused_untouched(saved):
    project, file = opened(saved)
    rewritten(saved, "manifest.json", lambda text: json.dumps(json.loads(text) | {"version": 2}))
    content = saved.read_bytes()
    with pytest.raises(InputError, match="newer NMF Explorer"):
        read_project(saved)
    file.save(project)
    assert saved.read_bytes() == content
    assert file.path.name == "work (2).nmfx"


def test_pickles_are_never_loaded(saved, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    rewritten(saved, "bases/fit/W.npy", lambda _: (tmp_path / "objects.npy").read_bytes())
    with pytest.raises(InputError, match="damaged"):
        read_project(saved)


@given(st.data())
def test_a_damaged_file_is_refused_or_read_right(tmp_path_factory, data):
    content = bytearray(VERSION_1.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= 0xFF
    path = tmp_path_factory.mktemp("damaged") / "work.nmfx"
    path.write_bytes(content)
    try:
        project, _ = read_project(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        whole, _ = read_project(VERSION_1)
        assert project.edits.names == whole.edits.names
        assert np.array_equal(project.tracker.discovery.bases.W, whole.tracker.discovery.bases.W)


def test_two_windows_keep_both_their_work(saved):
    (project, first), (_, second) = opened(saved), opened(saved)
    second.save(replace(project, findings={"by": "second"}))
    first.save(replace(project, findings={"by": "first"}))
    second.save(replace(project, findings={"by": "second, again"}))
    assert first.path == saved.resolve()
    assert read_project(first.path)[0].findings == {"by": "first"}
    assert read_project(second.path)[0].findings == {"by": "second, again"}
    with pytest.raises(InputError, match="open in another window"):
        second.save_as(project, saved)


def test_work_saved_since_the_file_was_read_is_not_overwritten(saved):
    project, stale = read_project(saved)
    _, other = opened(saved)
    other.save(replace(project, findings={"by": "other"}))
    other.close()
    late = ProjectFile(saved, stale.revision)
    late.save(project)
    assert read_project(saved)[0].findings == {"by": "other"}
    assert late.path != saved


@posix
@pytest.mark.parametrize("during", ["numpy.lib.format.write_array", "os.fsync", "os.replace"])
def test_a_kill_while_saving_leaves_the_last_save_and_frees_the_file(saved, during):
    setup = f"import numpy\n{during} = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)"
    ended = subprocess.run([sys.executable, "-c", SAVER.format(setup=setup), saved])
    assert ended.returncode == -signal.SIGKILL
    project, file = opened(saved)
    assert project.findings == {"note": [1, 2]}
    file.save(project)
    assert file.path == saved.resolve()


@posix
def test_a_full_disk_leaves_the_last_save_and_says_why(saved):
    setup = "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    command = [sys.executable, "-c", SAVER.format(setup=setup), saved]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stderr.startswith(f"Cannot write {saved}")
    assert saved.read_bytes() == VERSION_1.read_bytes()
    assert list(saved.parent.iterdir()) == [saved]


@posix
def test_a_dropped_network_drive_is_explained_and_hides_its_recent_project(saved, monkeypatch):
    project, file = opened(saved)
    recent.remember(saved, project.folder)

    def dropped(call):
        def refuse(path, *arguments, **options):
            if str(path).startswith(str(saved.parent)):
                raise OSError(errno.EIO, "Input/output error")
            return call(path, *arguments, **options)

        return refuse

    with monkeypatch.context() as patch:
        for name in ("stat", "mkdir"):
            patch.setattr(os, name, dropped(getattr(os, name)))
        assert recent.recent_projects() == [] and opening.is_project(saved)
        with pytest.raises(InputError, match="Cannot write"):
            file.save(project)
    file.save(project)
    assert file.path == saved.resolve() and len(recent.recent_projects()) == 1
