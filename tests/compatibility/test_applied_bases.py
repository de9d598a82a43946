"""The bases in projects of earlier releases apply to other photos."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import nmfexplorer
from tests.compatibility.support import run_json

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", ["release-1/archive", "release-1/sparse", "release-2/exported"])
def test_a_copy_of_a_photo_gets_its_saved_weights(name, tmp_path):
    release, stem = name.split("/")
    root = shutil.copytree(Path(__file__).with_name(release), tmp_path / release)
    project, other = root / f"{stem}.nmfx", tmp_path / "other"
    before, photos = project.read_bytes(), nmfexplorer.open_collection(project)
    own = run_json("discover", project, "--out", tmp_path / "own")["bases"]
    other.mkdir()
    shutil.copy(root / "photos" / photos.paths[0], other)
    applied = run_json("discover", other, "--model", project, "--out", tmp_path / "out")
    assert [(b["basis"], b["name"]) for b in applied["bases"]] == [
        (b["basis"], b["name"]) for b in own
    ]
    weights = nmfexplorer.discover(photos).H[:, 0]
    np.testing.assert_allclose(applied["images"][0]["weights"], weights, atol=0.05 * weights.max())
    assert project.read_bytes() == before
