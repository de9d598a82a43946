from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nmfexplorer.gui.views.review.view import BY_KEYWORD, DOUBTS
from tests.support.tagging import paint


def press(driver, widget, *keys):
    for key in keys:
        QTest.keyClick(widget, key)
    driver.settle()


def test_skipping_answers_nothing_and_undo_returns_to_the_photo(demo):
    sheet, session = demo.view("review").by_photo, demo.session
    first = sheet.page
    assert not session.keywords(first) and sheet.checklist.hasFocus()
    assert sheet.checklist.cell_area(0).top() < 10
    press(demo, sheet.checklist, Qt.Key.Key_Right)
    assert sheet.page != first and not len(session.labelling.answers)
    press(demo, sheet.checklist, Qt.Key.Key_Left)
    ticked = sheet.checklist.words(True)
    press(demo, sheet.checklist, Qt.Key.Key_Return)
    assert ticked and list(session.keywords(first)) == ticked
    demo.menu("undo")
    assert sheet.page == first and not session.keywords(first)


def test_quick_answers_land_on_successive_photos(demo):
    sheet = demo.view("review").by_photo
    press(demo, sheet.checklist, *[Qt.Key.Key_Return] * 3)
    assert len(demo.session.labelling.answers) == 3


def test_a_page_for_one_keyword_is_answered_at_once(demo):
    view, session = demo.view("review"), demo.session
    demo.click(view.ways, view.ways.tabRect(BY_KEYWORD).center())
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
    driver.click(view.ways, view.ways.tabRect(DOUBTS).center())
    assert [question[:2] for question in view.doubts.page] == [(5, "red")]
    driver.click_cell(view.doubts.grid, 0)
    driver.press("Confirm")
    assert driver.session.keywords(5) == ()
    assert "No keyword looks wrong" in view.pages.explanation


def test_the_word_after_a_comma_is_completed(demo):
    field = demo.view("review").by_photo.field
    known = demo.session.keywords(0)[0]
    QTest.keyClicks(field, f"new, {known[:-1]}")
    assert field.completer().currentCompletion() == f"new, {known}"
    field.completer().popup().hide()
