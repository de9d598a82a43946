import zipfile
from dataclasses import replace

import pytest

from nmfexplorer.project.results import RunScores
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.session import Session
from tests.support.collections import synthetic_folder


@pytest.fixture
def folder(tmp_path):
    return synthetic_folder(tmp_path / "albums" / "scenes", 12)


@pytest.fixture
def worked(folder):
    """A workspace, and a project with something in every part."""
    session = Session.open(folder, Progress())
    session.set_options({"terms": 24, "rank": 4, "method": "vsm"})
    keyword_edits.rename_keywords(session, {"sky": ("heaven",)})
    session.tag([0, 1], ["=1+1"], ["heaven"])
    session.keep_bases(session.results.bases.tracked()(Progress()))
    session.name_basis(1, "<b>R&D</b>")
    session.hide_bases([2], True)
    session.keep_training_set(session.results.keywords.training_set_to_save()(Progress()))
    session.record(RunScores(session.settings, {"error": 0.5}))
    kept = {"cells": {"cell": (0.5, 0.25)}, "findings": {"note": [1, 2]}}
    return session.results.workspace, replace(session.project, **kept)


def rewrite(path, name, change):
    """Change or add a member of a project file, leaving the archive valid."""
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members.get(name))
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def bases_of(workspace, project):
    return Session(workspace, project).results.bases.tracked()(Progress())
