from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nmfexplorer.gui.views.review.view import BY_KEYWORD, DOUBTS
from tests.support.tagging import paint, tinted_folder


def press(driver, widget, *keys):
    for key in keys:
        QTest.keyClick(widget, key)
    driver.settle()


def test_skipping_answers_nothing_and_undo_returns_to_the_photo(demo):
    mode, session = demo.view("review").by_photo, demo.session
    first = mode.page
    assert not session.keywords(first) and mode.checklist.hasFocus()
    assert mode.checklist.cell_area(0).top() < 10
    press(demo, mode.checklist, Qt.Key.Key_Right)
    assert mode.page != first and not len(session.labelling.tags)
    press(demo, mode.checklist, Qt.Key.Key_Left)
    ticked = mode.checklist.words(True)
    press(demo, mode.checklist, Qt.Key.Key_Return)
    assert ticked and list(session.keywords(first)) == ticked
    demo.menu("undo")
    assert mode.page == first and not session.keywords(first)


def test_quick_answers_land_on_successive_photos(demo):
    mode = demo.view("review").by_photo
    press(demo, mode.checklist, *[Qt.Key.Key_Return] * 3)
    assert len(demo.session.labelling.tags) == 3


def test_a_page_for_one_keyword_is_answered_at_once(demo):
    view, session = demo.view("review"), demo.session
    demo.click(view.tabs, view.tabs.tabRect(BY_KEYWORD).center())
    grid, page = view.by_keyword.grid, view.by_keyword.page
    assert {question.word for question in page} == {view.word.value}
    assert grid.viewport().rect().contains(grid.cell_area(len(page) - 1).toRect())
    was_ticked = page[0] in grid.ticked
    press(demo, grid, Qt.Key.Key_Space)
    ticked = set(grid.ticked)
    assert (page[0] in ticked) != was_ticked
    press(demo, grid, Qt.Key.Key_Return)
    for question in page:
        answer = session.answer(question.photo)
        assert answer[question not in ticked] == (question.word,)


def test_a_wrong_keyword_is_listed_and_can_be_removed(driver, tmp_path):
    lines = ["image,keywords"]
    for number in range(24):
        colour = ("red", "blue")[number % 2]
        with Image.open(paint(tmp_path / f"{number:02}.png", number)) as noise:
            plain = Image.new("RGB", noise.size, colour)
            Image.blend(plain, noise, 0.1).resize((160, 120)).save(noise.filename)
        lines.append(f"{number:02}.png,{'red' if number == 5 else colour}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    view = driver.open(tmp_path).view("review")
    driver.click(view.tabs, view.tabs.tabRect(DOUBTS).center())
    assert [question[:2] for question in view.doubts.page] == [(5, "red")]
    driver.click_cell(view.doubts.grid, 0)
    driver.press("Confirm")
    assert driver.session.keywords(5) == ()
    assert "No keyword looks wrong" in view.pages.explanation


def test_the_users_own_tags_are_doubted_until_they_are_kept(driver, tmp_path):
    session = driver.open(tinted_folder(tmp_path / "photos", ["red", "blue"] * 12)).session
    session.tag([5, *range(0, 24, 2)], ["red"])
    session.tag({*range(1, 24, 2)} - {5}, ["blue"])

    def doubts():
        view = driver.view("review")
        driver.click(view.tabs, view.tabs.tabRect(DOUBTS).center())
        return [question[:2] for question in view.doubts.page or ()]

    assert doubts() == [(5, "red")]
    driver.press("Confirm")
    driver.menu("undo")
    assert doubts() == [(5, "red")]
    driver.press("Confirm")
    driver.menu("close")
    assert driver.open(tmp_path / "photos").session.keywords(5) == ("red",) and not doubts()


def test_crossing_all_suggestions_keeps_the_photos_place(demo):
    demo.session.tag(range(40), ["Places|Rome"])
    mode = demo.view("review").by_photo
    assert len(mode.checklist.words(True)) > 1
    press(demo, mode.checklist, Qt.Key.Key_0)
    assert mode.checklist.words(True) == ["Places|Rome"]


def test_the_word_after_a_comma_is_completed(demo):
    field = demo.view("review").by_photo.field
    known = demo.session.keywords(0)[0]
    QTest.keyClicks(field, f"new, {known[:-1]}")
    QTest.keyClick(field, Qt.Key.Key_Tab)
    assert field.text() == f"new, {known}"


def test_a_rare_word_is_shown_only_on_photos_like_its_examples(driver, tmp_path):
    for number in range(30):
        with Image.open(paint(tmp_path / f"{number:02}.png", number)) as noise:
            plain = Image.new("RGB", noise.size, "red" if number < 4 else "blue")
            Image.blend(plain, noise, 0.1).resize((160, 120)).save(noise.filename)
    session = driver.open(tmp_path).session
    session.tag(range(3), ["poppy"])
    view = driver.view("collection")
    driver.click_cell(view.grid, 20)
    assert not driver.inspector.suggested.chips
    driver.click_cell(view.grid, 3)
    (chip,) = driver.inspector.suggested.chips
    assert chip.word == "poppy" and int(chip.note.rstrip("%")) < 50
    assert "?poppy" in view.grid.describe(3) and "poppy" not in view.grid.describe(20)
    driver.type(view.search, "?poppy")
    assert 3 in view.grid.items and 20 not in view.grid.items
    review = driver.view("review")
    driver.click(review.tabs, review.tabs.tabRect(BY_KEYWORD).center())
    asked = {question.photo for question in review.by_keyword.queue.result}
    assert 3 in asked and 20 not in asked
