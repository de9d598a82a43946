from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from nmfexplorer.gui.dialogs import datasets, label_sources
from tests.support.archive_server import serving, tar
from tests.support.label_files import photo, photos, write

CONTROL = Qt.KeyboardModifier.ControlModifier
LABELS = "image,keywords\na.jpg,tree;<b>sky</b>\nb.jpg,trees;sea\nc.jpg,tree;ocean\ngone.jpg,x"


def small_folder(tmp_path):
    folder = photos(tmp_path / "photos", "park/a.jpg", "park/b.jpg", "coast/c.jpg")
    write(folder / "labels.csv", LABELS)
    return folder


def click_row(driver, table, text, **options):
    at = [row[0] for row in table.rows].index(text)
    driver.click(table, table.visualRect(table.model().index(at, 0)).center(), **options)


def click_tab(driver, tabs, at):
    driver.click(tabs.tabBar(), tabs.tabBar().tabRect(at).center())


def tick(driver, dialog, name):
    (item,) = dialog.list.findItems(name, Qt.MatchFlag.MatchStartsWith)
    area = dialog.list.visualItemRect(item)
    driver.click(dialog.list, QPoint(area.left() + 10, area.center().y()))


def keywords(driver):
    return {
        each.path[-5]: driver.session.keywords(at) for at, each in enumerate(driver.session.photos)
    }


def test_problems_are_listed_filtered_copied_and_mended(driver, tmp_path):
    folder = small_folder(tmp_path)
    write(folder / "=bad.jpg", "")
    dialog = driver.open(folder).menu("problems")
    assert [row[:2] for row in dialog.table.rows] == [
        ("Skipped", "=bad.jpg"),
        ("Unmatched", "labels.csv"),
    ]
    driver.type(dialog.search, "empty")
    assert dialog.details.text() == "=bad.jpg: the file is empty"
    driver.click(dialog.copy)
    assert QGuiApplication.clipboard().text() == "Skipped\t'=bad.jpg\tthe file is empty"
    photos(folder, "=bad.jpg", "gone.jpg")
    driver.click(dialog.again)
    assert driver.menu("problems").pages.explanation.startswith("No problems")


def test_another_source_is_previewed_and_applied(driver, tmp_path):
    folder = small_folder(tmp_path)
    write(folder / "old.csv", "image,keywords\na.jpg,lawn")
    dialog = driver.open(folder).menu("sources")
    assert "3 get keywords" in dialog.outcome.text() and not dialog.apply.isEnabled()
    tick(driver, dialog, "labels.csv")
    tick(driver, dialog, "old.csv")
    assert "1 get keywords" in dialog.outcome.text()
    assert dialog.grid.model().rowCount() == 1
    tick(driver, dialog, "folders")
    driver.click(dialog.apply)
    assert keywords(driver) == {"a": ("lawn", "park"), "b": ("park",), "c": ("coast",)}
    dialog = driver.menu("sources")
    driver.click(dialog.reset)
    driver.click(dialog.apply)
    assert keywords(driver)["b"] == ("trees", "sea")


def test_a_faulty_label_file_is_explained_and_cannot_be_applied(driver, tmp_path, monkeypatch):
    file = write(tmp_path / "mine.json", "{")
    monkeypatch.setattr(label_sources, "choose_file", lambda *_: file)
    dialog = driver.open(small_folder(tmp_path)).menu("sources")
    driver.click(dialog.file)
    assert "mine.json: line 1" in dialog.error.text() and not dialog.apply.isEnabled()
    file = write(tmp_path / "mine.csv", "image,keywords\nc.jpg,cliff")
    driver.click(dialog.file)
    driver.click(dialog.apply)
    assert keywords(driver) == {"a": (), "b": (), "c": ("cliff",)}


def test_keywords_are_merged_dropped_and_restored_without_touching_the_file(driver, tmp_path):
    folder = small_folder(tmp_path)
    dialog = driver.open(folder).menu("keywords")
    click_row(driver, dialog.keywords, "sea")
    click_row(driver, dialog.keywords, "ocean", modifier=CONTROL)
    assert dialog.examples.model().rowCount() == 2
    driver.type(dialog.name, "Water")
    click_row(driver, dialog.keywords, "<b>sky</b>")
    driver.click(dialog.drop)
    click_tab(driver, dialog.tabs, 1)
    assert dialog.merges.rows == [("trees", 1, "tree", 2, "plural")]
    driver.click(dialog.merge_all)
    assert dialog.keywords.rows == [("tree", 3), ("Water", 2)]
    driver.click(dialog.undo)
    click_tab(driver, dialog.tabs, 2)
    click_row(driver, dialog.changes, "ocean")
    driver.click(dialog.restore)
    assert keywords(driver) == {"a": ("tree",), "b": ("trees", "Water"), "c": ("tree", "ocean")}
    assert (folder / "labels.csv").read_text() == LABELS


def test_a_failed_download_can_be_tried_again(driver, tmp_path, monkeypatch):
    files = {"iran.tar": None}
    with serving(monkeypatch, "washington", files):
        dialog = driver.menu("datasets")
        driver.click(dialog.buttons["washington"])
        assert "404" in dialog.error.text()
        files["iran.tar"] = tar({"iran/a.jpg": photo(tmp_path / "a.jpg").read_bytes()})
        driver.click(dialog.buttons["washington"])
    assert [each.path for each in driver.session.photos] == ["iran/a.jpg"]


def test_a_copy_of_a_data_set_is_opened(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "choose_folder", lambda *_: small_folder(tmp_path))
    driver.click(driver.menu("datasets").own_copy)
    assert len(driver.session.photos) == 3
