"""A file of patch features, and another project's bases, in the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

import nmfexplorer
from nmfexplorer.gui.panels.grid_file import GridFileChoice
from tests.support.faces import face_folder
from tests.support.grids import grids_of, halves_folder


@pytest.fixture
def answer(monkeypatch):
    """Make the next file dialogs return these files."""
    files = []
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(files.pop(0)), ""))
    return files.append


def test_a_file_of_grids_is_chosen_under_features_and_remembered(driver, tmp_path, answer):
    folder = halves_folder(tmp_path / "photos", 9)
    grids = grids_of(folder)
    np.savez(tmp_path / "good.npz", **grids)
    np.savez(tmp_path / "short.npz", **dict(list(grids.items())[1:]))
    choice = driver.open(folder).controls["features"]
    answer(tmp_path / "short.npz")
    driver.choose(choice, "own")
    assert "no grid for 00.png" in driver.dialog().text() and choice.value == "colour-texture"
    driver.dialog().close()
    answer(tmp_path / "good.npz")
    driver.choose(choice, "own")
    found = driver.session.bases.discovery
    assert found.features.title == "good.npz" and found.bases.region_terms and any(found.ranking)
    driver.menu("close")
    np.testing.assert_array_equal(
        driver.open(folder).session.bases.discovery.bases.W, found.bases.W
    )
    driver.menu("close")
    (tmp_path / "good.npz").rename(tmp_path / "moved.npz")
    panel = driver.open(folder).window.findChild(GridFileChoice)
    assert panel.problem.isVisible() and "is not there" in panel.problem.text()
    answer(tmp_path / "moved.npz")
    driver.press("Change…", panel)
    assert not panel.problem.isVisible()
    np.testing.assert_array_equal(driver.session.bases.discovery.bases.W, found.bases.W)


def test_another_projects_bases_replace_ones_own_in_one_step(driver, tmp_path, answer):
    photos = nmfexplorer.open_collection(face_folder(tmp_path / "faces", 20))
    lent = nmfexplorer.discover(photos, features="pixels", rank=6).rename(3, "jaw")
    photos.save(project := tmp_path / "faces.nmfx")
    before, other = project.read_bytes(), face_folder(tmp_path / "other", 2, first=50)
    driver.open(other).session.name_basis(0, "mine")
    driver.session.tag([0], ["face"])
    answer(project)
    driver.menu("borrow")
    driver.press("Replace Them")
    for _ in range(2):
        session = driver.session
        np.testing.assert_array_equal(session.bases.discovery.bases.W, lent.W)
        assert session.basis_title(2) == "3  jaw" and session.keywords(0) == ("face",)
        view = driver.view("bases")
        assert "other photos" in view.notice.text and view._statistics.stability is None
        driver.menu("close")
        driver.open(other)
    driver.menu("undo")
    assert driver.session.edits.names == {0: "mine"} and project.read_bytes() == before
