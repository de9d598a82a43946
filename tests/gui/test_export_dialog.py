import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from nmfexplorer.session.keywords import keyword_edits
from tests.support.collections import read
from tests.support.metadata import packet


@pytest.fixture
def folder(scenes, tmp_path):
    for photo in read(scenes).photos[:8]:
        (tmp_path / "photos").mkdir(exist_ok=True)
        shutil.copy(photo.file, tmp_path / "photos")
    return tmp_path / "photos"


def sidecar(photo):
    return photo.file.with_name(f"{photo.file.name}.xmp")


def test_the_selection_is_previewed_and_exported_and_the_settings_are_remembered(driver, folder):
    session = driver.open(folder).session
    session.tag(range(8), ["Places|mountian"])
    view = driver.view("collection")
    driver.click_cell(view.grid, 0)
    driver.click_cell(view.grid, 2, modifier=Qt.KeyboardModifier.ControlModifier)
    dialog = driver.menu("export")
    driver.choose(dialog.format, "xmp")
    driver.choose(dialog.naming, "stem")
    assert dialog.preview.summary.text() == "8 files will be made."
    driver.choose(dialog.only_selected, True)
    assert len(dialog.preview.changes.rows) == 2 and not list(folder.rglob("*.xmp"))
    assert dialog.lightroom.isVisible() and "2 of these photos" in dialog.lightroom.text()
    driver.click(dialog.export)
    assert len(list(folder.rglob("*.xmp"))) == 2

    driver.menu("close")
    keyword_edits.rename_keywords(
        driver.open(folder).session, {"Places|mountian": ("Places|mountain",)}
    )
    dialog = driver.menu("export")
    assert (dialog.format.value, dialog.naming.value) == ("xmp", "stem")
    assert dialog.preview.summary.text() == "6 files will be made and 2 files will change."
    assert dialog.preview.changes.rows[0][1:3] == ("Places|mountain", "Places|mountian")
    assert dialog.preview.keywords.rows == [("Places|mountian", 0, 2), ("Places|mountain", 8, 0)]
    driver.click(dialog.export)
    assert driver.menu("export").preview.summary.text() == "No file will change."


def test_conflicts_are_decided_one_by_one_before_anything_is_written(driver, folder):
    session = driver.open(folder).session
    session.tag([0, 1], ["lake"], ["dog"])
    for photo in session.photos[:2]:
        sidecar(photo).write_bytes(packet(dc_subject=["dog"]))
    dialog = driver.menu("export")
    driver.choose(dialog.format, "xmp")
    preview, table = dialog.preview, dialog.preview.conflicts
    assert [each[1:3] for each in table.rows] == [("rejected “dog”", "added it")] * 2
    for row, choice in enumerate((preview.keep_mine, preview.keep_theirs)):
        assert not dialog.export.isEnabled()
        driver.click(table, table.visualRect(table.model().index(row, 0)).center())
        driver.click(choice)
    driver.click(dialog.export)
    expected = [{"lake"}, {"lake", "dog"}]
    assert [set(photo.keywords) for photo in read(folder).photos[:2]] == expected
    assert [set(session.keywords(photo)) for photo in (0, 1)] == expected
    assert not driver.menu("export").preview.conflicts.isVisible()


def test_the_warning_of_a_conflict_goes_once_it_is_decided(driver, folder):
    session = driver.open(folder).session
    session.tag([0], [], ["dog"])
    driver.menu("close")
    sidecar(session.photos[0]).write_bytes(packet(dc_subject=["dog"]))
    driver.open(folder)
    assert driver.window.status.problems.isVisible()
    dialog = driver.menu("export")
    driver.choose(dialog.format, "xmp")
    driver.click(dialog.preview.keep_mine)
    driver.click(dialog.export)
    assert not driver.window.status.problems.isVisible()
    assert driver.window.status.message.text().startswith("Exported 1 sidecar to")


def test_lightroom_users_are_led_to_the_command_for_exiftool(driver, folder, tmp_path):
    driver.open(folder).session.tag([0], ["lake"])
    dialog = driver.menu("export")
    assert not dialog.lightroom.isVisible()
    driver.choose(dialog.format, "xmp")
    driver.click(dialog.use_exiftool)
    assert dialog.format.value == "exiftool" and not dialog.lightroom.isVisible()
    driver.type(dialog.destination, str(tmp_path / "table.csv"))
    driver.press("Copy Command")
    assert QApplication.clipboard().text() == f"exiftool -@ {tmp_path / 'table.csv.args'}"
    assert "lake" in (tmp_path / "table.csv").read_text()
