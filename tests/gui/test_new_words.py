"""An untagged collection, with features that know words."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from nmfexplorer.gui.kit import files
from nmfexplorer.gui.views.review.view import BY_KEYWORD
from nmfexplorer.project.archive import read_project
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from tests.support import text_space
from tests.support.metadata import packet


@pytest.fixture
def painted(driver, tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    driver.open(text_space.painted_folder(tmp_path / "photos"))
    driver.session.set_options({"features": "paint", "discovery": "nmf", "discovery.rank": 3})
    driver.settle()
    return driver


def offered(session):
    found = session.suggestions.result
    return {word for photo in range(20) for word, _ in session.suggested(photo, found)}


def test_the_users_list_replaces_the_built_in_one_and_is_kept(painted, tmp_path, monkeypatch):
    painted.view("review")
    session = painted.session
    assert "grass" in offered(session)
    (tmp_path / "words.txt").write_text("<b>lawn</b>")
    monkeypatch.setattr(files, "choose_file", lambda *_: tmp_path / "words.txt")
    painted.press("Words")
    QTest.keyClicks(painted.dialog().words, "tomato")
    painted.press("Load")
    QTest.keyClick(painted.dialog().everyday, Qt.Key.Key_Space)
    painted.press("Use These")
    assert offered(session) == {"tomato", "<b>lawn</b>"}
    save_project(session, tmp_path / "kept.nmfx", Progress())
    kept = read_project(tmp_path / "kept.nmfx")[0].edits.labelling
    assert (kept.listed, kept.everyday) == (("tomato", "<b>lawn</b>"), False)
    painted.menu("undo")
    assert "grass" in offered(session)


def test_a_keyword_from_a_manager_leaves_the_built_in_words_on(painted, tmp_path):
    painted.session.tag([0], ["Gran"])
    painted.menu("close")
    (tmp_path / "photos/01.png.xmp").write_bytes(packet(dc_subject=["Gran"]))
    painted.open(tmp_path / "photos").view("collection")
    assert painted.session.keywords(1) == ("Gran",) and "grass" in offered(painted.session)


def test_captions_suggest_with_no_tagged_photo(painted):
    painted.view("collection")
    assert "grass" in offered(painted.session)


def test_a_typed_word_finds_photos_at_once(painted):
    collection = painted.view("collection")
    painted.type(collection.search, "?<b>lawn</b>")
    lawns = set(collection.grid.items)
    assert len(lawns) == 8
    review = painted.view("review")
    painted.click(review.tabs, review.tabs.tabRect(BY_KEYWORD).center())
    painted.type(review.new_word, "<b>lawn</b>")
    grid = review.by_keyword.grid
    assert {question.photo for question in grid.items[:8]} == lawns
    if grid.items[0] not in grid.ticked:
        painted.click_cell(grid, 0)
    first = grid.items[0].photo
    painted.press("Confirm")
    assert painted.session.keywords(first) == ("<b>lawn</b>",)
    assert "tomato" in offered(painted.session)


def test_a_word_that_is_searched_for_can_be_accepted_for_all_it_finds(painted):
    view = painted.view("collection")
    painted.type(view.search, "?<b>lawn</b>")
    found, chips = set(view.grid.items), view.tag_bar.suggested
    painted.click(view.tag_bar.all)
    at = [chip.word for chip in chips.chips].index("<b>lawn</b>")
    painted.click(chips, chips.places()[at].topRight() + QPointF(-28, 8))
    assert found and {n for n in range(20) if painted.session.keywords(n)} == found


def test_a_new_word_list_refreshes_the_photo_on_screen(painted, monkeypatch):
    monkeypatch.setattr("nmfexplorer.gui.views.review.by_photo._SECONDS_BEFORE_READING", 0)
    mode = painted.view("review").by_photo
    page, before = mode.page, {line.word for line in mode.checklist.items}
    painted.press("Words")
    QTest.keyClicks(painted.dialog().words, "blue")
    QTest.keyClick(painted.dialog().words, Qt.Key.Key_Return)
    QTest.keyClicks(painted.dialog().words, "<b>lawn</b>")
    QTest.keyClick(painted.dialog().everyday, Qt.Key.Key_Space)
    painted.press("Use These")
    after = {line.word for line in mode.checklist.items}
    assert mode.page == page and after != before and after <= {"blue", "<b>lawn</b>"}


def test_confident_suggestions_are_previewed_and_accepted_as_one_edit(painted):
    painted.view("review")
    painted.press("Accept All")
    dialog, session = painted.dialog(), painted.session
    rows = {dialog.words.item(n).text().split()[0]: n for n in range(dialog.words.count())}
    dialog.words.setCurrentRow(rows["tomato"])
    red = set(dialog.photos.items)
    dialog.words.setCurrentRow(rows["grass"])
    QTest.keyClick(dialog.words, Qt.Key.Key_Space)
    painted.click(dialog.add)
    assert len(red) == 8 and red == {n for n in range(20) if "Auto|tomato" in session.keywords(n)}
    assert not any("Auto|grass" in session.keywords(n) for n in range(20))
    painted.menu("undo")
    assert not any(map(session.keywords, range(20)))


def test_a_match_is_boxed_in_the_grid_and_outlined_in_the_inspector(painted):
    view = painted.view("collection")
    painted.type(view.search, "grass")
    painted.wait_until(lambda: view.grid.boxes.of(0))
    assert view.grid.boxes.of(0) == pytest.approx((0, 0, 1, 0.5), abs=0.05)  # its upper half
    painted.click_cell(view.grid, view.grid.items.index(0))
    viewer = painted.inspector.viewer
    viewer.overlay.set_value("words")
    viewer.choice_changed.emit()
    painted.settle()
    assert "grass" in dict(viewer.shown.legend)
    painted.type(viewer.words, "tomato, <b>lawn</b>")
    assert [word for word, _ in viewer.shown.legend] == ["<b>lawn</b>"]
    painted.type(viewer.words, "tomato")
    assert viewer.shown.note == "Not seen in this photo: tomato."
