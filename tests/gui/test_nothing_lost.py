"""The window asks and does not guess, and every change can be taken back."""

import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import nmfexplorer
from nmfexplorer.gui.window import Window
from nmfexplorer.session.keywords import keyword_edits
from tests.support.collections import read
from tests.support.driver import Driver
from tests.support.metadata import packet
from tests.support.photo_edits import resave


@pytest.fixture
def folder(scenes, tmp_path):
    (tmp_path / "drives/photos").mkdir(parents=True)
    for number, photo in enumerate(read(scenes).photos[:12]):
        shutil.copy(photo.file, tmp_path / f"drives/photos/{number:02}.jpg")
    return tmp_path / "drives/photos"


def words(session):
    return [set(session.keywords(photo)) for photo in range(len(session.photos))]


def export_sidecars(driver):
    dialog = driver.menu("export")
    driver.choose(dialog.format, "xmp")
    driver.click(dialog.export)


def drop(driver, word):
    dialog = driver.menu("keywords")
    driver.type(dialog.search, word)
    dialog.keywords.selectAll()
    driver.click(dialog.drop)
    return dialog


def test_a_drop_asks_with_its_count_and_is_restored_after_reading_again(driver, folder):
    driver.open(folder).session.tag(range(10), ["Places|Kyoto"])
    export_sidecars(driver)
    before, dialog = words(driver.session), drop(driver, "Places")
    assert "from 10 photos?" in driver.dialog().text()
    driver.press("Cancel")
    assert words(driver.session) == before
    driver.click(dialog.drop)
    driver.press("Drop")
    driver.press("Close")
    driver.menu("reread")
    assert not any(words(driver.session))
    dialog = driver.menu("keywords")
    dialog.tabs.setCurrentIndex(2)
    dialog.changes.selectAll()
    driver.click(dialog.restore)
    driver.press("Close")
    assert words(driver.session) == before
    driver.menu("close")
    driver.open(folder)
    for expected in ([set()] * 12, before):
        driver.menu("undo")
        assert words(driver.session) == expected


def test_an_export_that_strips_many_files_asks_first_and_can_be_put_back(driver, folder):
    driver.open(folder).session.tag(range(12), ["lake", "sky"])
    export_sidecars(driver)
    keyword_edits.rename_keywords(driver.session, {"lake": ()})
    export_sidecars(driver)
    assert "“lake” from 12" in driver.dialog().text()
    driver.press("Cancel")
    assert read(folder).photos[0].keywords == ("lake", "sky")
    export_sidecars(driver)
    driver.press("Export")
    assert read(folder).photos[0].keywords == ("sky",)
    dialog = driver.menu("history")
    dialog.tabs.setCurrentIndex(1)
    driver.click(dialog.put_back)
    assert words(driver.session) == [{"lake", "sky"}] * 12 and not dialog.exports.rows


def test_another_programs_change_is_in_the_history_and_undo_passes_over_it(driver, folder):
    driver.open(folder).session.tag([0], ["lake"])
    export_sidecars(driver)
    driver.session.tag([1], ["mine"])
    (folder / "00.jpg.xmp").write_bytes(packet(dc_subject=["pond"]))
    driver.menu("reread")
    driver.menu("undo")
    assert words(driver.session)[:2] == [{"pond"}, set()]
    dialog = driver.menu("history")
    assert dialog.steps.rows[0][1:4] == ("Changes by another program", 1, "−lake; +pond")
    dialog.steps.selectRow(0)
    driver.click(dialog.take_back)
    assert words(driver.session)[0] == {"lake"}


def test_the_menu_restores_a_backup(driver, folder):
    driver.open(folder).session.tag(range(3), ["lake"])
    driver.menu("close")
    driver.open(folder).session.tag(range(3), ["sky"], ["lake"])
    menu = driver.window.menus.backups
    menu.popup(driver.window.pos())
    QTest.mouseClick(
        menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center()
    )
    assert words(driver.settle().session)[:4] == [{"lake"}] * 3 + [set()]


@pytest.mark.parametrize("saved_before", [True, False])
def test_two_windows_keep_their_work_in_one_project(driver, folder, home, saved_before):
    other = Driver(Window())
    driver.open(folder).session.autosave.stop()
    if saved_before:
        driver.menu("save")
    other.open(folder).session.tag([3], ["second"])
    other.session.name_basis(other.session.bases.tracker.identities[1], "theirs")
    driver.session.tag([0, 3], ["first"])
    driver.session.name_basis(driver.session.bases.tracker.identities[0], "ours")
    other.window.close()
    other.window.deleteLater()
    driver.menu("close")
    session = driver.open(folder).session
    assert words(session)[:4] == [{"first"}, set(), set(), {"first", "second"}]
    assert {"ours", "theirs"} <= set(session.bases.tracker.names(session.edits.names))
    assert len(list(home.glob("projects/*"))) == 1


def test_autosave_takes_in_what_a_script_has_saved(driver, folder):
    driver.open(folder).menu("save")
    photos = nmfexplorer.open_collection(path := driver.session.autosave.path)
    photos.tag("01.jpg", add="script")
    photos.save(path)
    driver.session.tag([0], ["window"])
    driver.wait_until(lambda: not driver.session.autosave.pending)
    assert words(driver.session)[:2] == [{"window"}, {"script"}]
    assert nmfexplorer.open_collection(path).keywords["00.jpg"] == ["window"]


def test_with_its_drive_unplugged_a_project_asks_and_names_the_likely_folder(driver, folder):
    driver.open(folder).session.tag([0], ["lake"])
    path = driver.session.autosave.path
    driver.menu("close")
    before, moved = path.read_bytes(), folder.rename(folder.with_name("R&D"))
    driver.open(path)
    assert driver.session is None and str(moved) in driver.dialog().text()
    assert path.read_bytes() == before
    driver.press("Use “R")
    assert driver.session.project.folder == moved and words(driver.session)[0] == {"lake"}


def test_a_folder_that_may_have_moved_gets_its_work_only_on_request(driver, folder):
    driver.open(folder).session.tag([0], ["lake"])
    driver.menu("close")
    moved = folder.rename(folder.with_name("moved"))
    assert not any(words(driver.open(moved).session))
    driver.press("They Have Moved")
    driver.menu("close")
    assert words(driver.open(moved).session)[0] == {"lake"}


def test_a_label_file_that_is_away_changes_no_option_and_no_keyword(driver, folder, tmp_path):
    (table := tmp_path / "tags.csv").write_text("image,keywords\n00.jpg,sea;mountian\n")
    photos = nmfexplorer.open_collection(folder, labels=table, exclude="11.jpg")
    photos.rename_keyword("mountian", "mountain")
    photos.save(project := tmp_path / "work.nmfx")
    away = table.rename(tmp_path / "away")
    session = driver.open(project).session
    assert len(session.photos) == 11 and "tags.csv" in " ".join(session.notices)
    session.tag([0], ["mine"])
    assert not driver.menu("export").export.isEnabled()
    driver.press("Cancel")
    driver.menu("close")
    away.rename(table)
    photos = nmfexplorer.open_collection(project)
    assert len(photos) == 11 and photos.keywords["00.jpg"] == ["sea", "mountain", "mine"]


def test_pictures_saved_under_new_names_are_offered_their_keywords(driver, folder):
    driver.open(folder).session.tag([0, 1], ["lake"])
    for number in range(2):
        resave(folder / f"0{number}.jpg", folder / f"new-{number}.jpg", quality=80)
    driver.menu("reread")
    assert not any(words(driver.session))
    dialog = driver.menu("orphans")
    assert dialog.photos.selected_items() == [10]
    driver.click(dialog.attach_alike)
    assert words(driver.session)[10:] == [{"lake"}] * 2 and not dialog.table.rows
