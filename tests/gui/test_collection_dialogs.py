import shutil
import zipfile
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from nmfexplorer.collection import datasets as catalogue
from nmfexplorer.gui.dialogs import datasets, label_sources
from tests.support.archive_server import serving, tar
from tests.support.label_files import photo, photos, write
from tests.support.photo_edits import picture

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


def test_an_encoding_and_exclusions_are_previewed_applied_and_forgotten(driver, tmp_path):
    folder = small_folder(tmp_path)
    write(folder / "labels.csv", "image,keywords\na.jpg,ağaç\nc.jpg,sea", "cp1254")
    dialog = driver.open(folder).menu("sources")
    driver.choose(dialog.encoding, "cp1252")
    assert "aðaç" in dialog.letters.text()
    driver.choose(dialog.encoding, "cp1254")
    assert "ağaç" in dialog.letters.text()
    driver.type(dialog.exclude, "coast; b.*")
    assert dialog.isVisible() and dialog.outcome.text().startswith("Of 1 photo,")
    driver.click(dialog.apply)
    assert keywords(driver) == {"a": ("ağaç",)}
    dialog = driver.menu("sources")
    assert (dialog.encoding.value, dialog.exclude.text()) == ("cp1254", "coast; b.*")
    driver.click(dialog.reset)
    assert (dialog.encoding.value, dialog.exclude.text()) == (None, "")
    driver.click(dialog.apply)
    assert len(keywords(driver)) == 3


def test_a_guessed_encoding_can_be_confirmed(driver, tmp_path):
    folder = small_folder(tmp_path)
    write(folder / "labels.csv", "image,keywords\na.jpg,красная машина", "cp1251")
    dialog = driver.open(folder).menu("sources")
    assert dialog.letters.text() == "Guessed as cp1251. Check the letters: красная машина"
    driver.click(dialog.confirm)
    assert dialog.encoding.value == "cp1251" and not dialog.confirm.isVisible()
    driver.click(dialog.apply)
    assert not any(photo.guessed_keywords for photo in driver.session.photos)
    assert keywords(driver)["a"] == ("красная машина",)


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
    driver.press("Drop")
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
        monkeypatch.setattr(datasets, "known_datasets", catalogue.known_datasets)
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


def test_the_keywords_of_a_missing_photo_are_counted_and_attached_with_undo(driver, tmp_path):
    for seed, name in enumerate("abcd"):
        picture(seed).save(tmp_path / f"{name}.jpg")
    session, problems = driver.open(tmp_path).session, driver.window.status.problems
    session.tag([0], ["<b>cat</b>"], ["dog"])
    session.tag([1], ["tree"])
    assert not problems.isVisible()
    (tmp_path / "a.jpg").unlink()
    picture(9).save(tmp_path / "b.jpg")
    driver.menu("reread")
    assert problems.text() == "⚠ 2 missing tagged photos"
    driver.click(problems)
    assert [row[:2] for row in driver.dialog().table.rows] == [
        ("Missing", f"{n}.jpg") for n in "ab"
    ]
    driver.click(driver.dialog().attach)
    dialog = driver.dialog()
    listed = [("a.jpg", "<b>cat</b>", "dog"), ("b.jpg", "tree", "")]
    assert [row[:3] for row in dialog.table.rows] == listed and not dialog.attach.isEnabled()

    driver.type(dialog.search, "D.jpg")
    driver.click_cell(dialog.photos, 0)
    driver.click(dialog.attach)
    assert keywords(driver) == {"b": (), "c": (), "d": ("<b>cat</b>",)}
    assert driver.session.answer(2).rejected == ("dog",)
    assert problems.text() == "⚠ 1 missing tagged photo"
    driver.click(dialog.discard)
    assert dialog.pages.explanation and not problems.isVisible()
    driver.click(dialog.undo)
    driver.press("Close")
    driver.menu("undo")
    assert keywords(driver)["d"] == () and "2 missing" in problems.text()
    assert [row[:3] for row in driver.menu("orphans").table.rows] == listed


def test_what_happened_to_the_project_file_stays_listed_under_problems(driver, tmp_path):
    def warnings():
        driver.click(driver.window.status.problems)
        rows = driver.dialog().table.rows
        driver.press("Close")
        return " ".join(reason for kind, _, reason in rows if kind == "Warning")

    fixtures = Path(__file__).parents[1] / "compatibility" / "release-1"
    project = shutil.copytree(fixtures, tmp_path / "old") / "archive.nmfx"
    driver.open(project)
    assert "earlier version" in warnings()
    assert driver.session.settings.splits.split == "grouped"
    driver.menu("close")
    assert project.with_suffix(".version-1.nmfx").exists()

    with zipfile.ZipFile(project) as archive:
        fit = next(each for each in archive.infolist() if each.filename.startswith("bases"))
    content = bytearray(project.read_bytes())
    content[fit.header_offset + 30 + len(fit.filename) + fit.compress_size // 2] ^= 1
    project.write_bytes(content)
    driver.open(project).menu("reread")
    assert "the fitted bases" in warnings() and "earlier version" not in warnings()
