import pytest

from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tracking import track_bases
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating, discovering
from nmfexplorer.session.opening import open_workspace
from tests.support.collections import synthetic_folder


@pytest.fixture
def folder(tmp_path):
    return synthetic_folder(tmp_path / "albums" / "scenes", 12)


@pytest.fixture
def worked(folder):
    """A workspace, and a project with something in every part."""
    settings = Settings(terms=24, rank=4, method="vsm")
    workspace, project = open_workspace(Project(folder, settings=settings), Progress())
    photos = workspace.collection.photos
    edits = project.edits.renaming({"sky": ("heaven",)}).naming(1, "<b>R&D</b>").hiding(2, True)
    edits = edits.with_tags(edits.labelling.tags.record(photos[:2], ["=1+1"], ["heaven"]))
    found = discovering.discover(workspace, settings, Progress())
    return workspace, Project(
        folder=folder,
        landmarks=project.landmarks,
        settings=settings,
        edits=edits,
        tracker=track_bases(None, found, ()),
        training=annotating.training_set(workspace, settings, edits.labelling, Progress()),
        cells={"cell": (0.5, 0.25)},
        findings={"note": [1, 2]},
    ).recording(settings, {"error": 0.5})
