"""Nothing is lost on the way out of a collection."""

import shutil

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from nmfexplorer.project.archive import read_project


def test_a_name_still_being_typed_is_saved_on_quitting(demo):
    view, file = demo.view("bases"), demo.session.autosave.path
    demo.click(view.cards, view.cards.cell_area(0).topLeft() + QPointF(30, 10))
    view.detail.name.setFocus()
    QTest.keyClicks(view.detail.name, "sky")
    demo.window.close()
    assert read_project(file)[0].edits.names == {0: "sky"}


def test_photos_that_have_become_unreadable_do_not_empty_the_project(driver, scenes, tmp_path):
    folder = shutil.copytree(scenes / "images" / "album-1", tmp_path / "album")
    session = driver.open(folder).session
    for photo in session.photos:
        photo.file.write_bytes(b"")
    assert "no photos" in driver.menu("reread").text()
    driver.window.close()
    saved = read_project(session.autosave.path)[0]
    assert saved.tracker.discovery.bases.H.shape[1] == len(session.photos)


def test_reading_the_folder_again_returns_to_a_view_without_the_inspector(demo):
    demo.view("review")
    demo.menu("reread")
    assert demo.session.place.view == "review" and not demo.inspector.isVisible()
