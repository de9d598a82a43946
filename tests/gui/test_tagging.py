"""Hierarchies, the viewer, menus and quick answers, with real clicks and keys."""

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nmfexplorer.gui.dialogs.basis_keyword import BasisKeywordDialog
from nmfexplorer.gui.views.collection.view import MAP
from nmfexplorer.search.ordering import Order
from tests.support.tagging import tinted_folder

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
KYOTO = "Places|Japan|Kyoto"


@pytest.fixture
def view(driver, tmp_path):
    """Eighteen photos without keywords: red, blue and green in turn."""
    driver.open(tinted_folder(tmp_path / "photos", ["red", "blue", "green"] * 6))
    return driver.view("collection")


def keys(driver, *pressed):
    driver.window.activateWindow()  # without a window manager, it stays inactive after a pop-up
    driver.turn()
    for each in pressed:
        for key in each if isinstance(each, str) else [each]:
            QTest.keyClick(driver.window.focusWidget(), key)
    driver.settle()


def having(driver, word):
    return [n for n in range(18) if word in driver.session.keywords(n)]


def centre(tree, word):
    return tree.visualItemRect(tree.item_of(word) or tree.top).center()


def drop(driver, source, target, point):
    """As the platform ends a drag, which cannot run without a screen."""
    data = QMimeData()
    for kind, place in ((QDragEnterEvent, point), (QDropEvent, QPointF(point))):
        sourced = type("Sourced", (kind,), {"source": lambda _: source})
        event = sourced(place, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(target.viewport(), event)
    driver.settle()


def right_click(driver, widget, point, *choices):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
    QApplication.sendEvent(widget, event)
    for text in choices:
        menu = QApplication.activePopupWidget()
        menu.setActiveAction(next(a for a in menu.actions() if a.text().startswith(text)))
        if not menu.activeAction().menu():
            QTest.keyClick(menu, Key.Key_Return)
    driver.settle()


def button_of(place, accept):
    return QPoint(int(place.right()) - (28 if accept else 9), int(place.center().y()))


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # older Qt has no other constructor
def test_the_tree_counts_finds_moves_and_tags(driver, view):
    session, tree = driver.session, view.tree
    session.tag([0, 1], [KYOTO, "Places|Paris"])
    session.tag([1, 2], ["People|Paris", "<b>"])
    driver.settle()
    assert [tree.item_of(word).text(1) for word in ("Places", "People|Paris")] == ["2", "2"]
    assert view.grid.keywords_line(1).startswith("Kyoto, Paris (Places), Paris (People), <b>")
    driver.click(tree, centre(tree, "Places|Japan"))
    assert view.grid.items == [0, 1] and "Places › Japan" in view.notice.text

    drop(driver, tree, tree, centre(tree, KYOTO))  # not into itself
    drop(driver, tree, tree, centre(tree, "<b>"))
    assert having(driver, "<b>|Japan|Kyoto") == view.grid.items == [0, 1]
    driver.click(tree, centre(tree, "<b>|Japan"))
    drop(driver, tree, tree, centre(tree, ""))
    assert having(driver, "Japan|Kyoto") == [0, 1] and not tree.item_of("<b>|Japan")
    driver.menu("undo")
    driver.menu("undo")
    assert having(driver, KYOTO) == [0, 1]

    driver.click(tree, centre(tree, ""))
    driver.click_cell(view.grid, 4)
    drop(driver, view.grid, tree, centre(tree, KYOTO))
    tree.setCurrentItem(tree.item_of(KYOTO))
    drop(driver, tree, view.grid, view.grid.cell_area(6).center().toPoint())
    assert having(driver, KYOTO) == [0, 1, 4, 6]

    driver.click(tree, centre(tree, "Places"))
    keys(driver, Key.Key_F2)
    keys(driver, "Where", Key.Key_Return)
    assert having(driver, "Where|Paris") == [0, 1] and tree.word == "Where"
    right_click(driver, tree.viewport(), centre(tree, "Where"), "Never Suggest")
    assert session.labelling.never_suggested == ("Where",)
    assert tree.item_of("Where|Japan|Kyoto").text(0) == "⊘ Kyoto"
    assert not any("?Where" in view.grid.describe(n) for n in range(18))


def test_completion_starts_at_any_level_and_leaves_the_next_click_alone(driver, view):
    session, field = driver.session, view.tag_bar.field
    session.tag([0], [KYOTO, "Places|Paris", "People|Paris", "lake"])
    driver.click_cell(view.grid, 1)
    keys(driver, Key.Key_Return, "new, kyo")
    assert field.offers.isVisible() and not QApplication.activePopupWidget()
    keys(driver, Key.Key_Down, Key.Key_Return, "japan, ?lake, |kyoto", Key.Key_Return)
    assert session.keywords(1) == ("new", KYOTO, "Places|Japan", "lake", "kyoto")
    keys(driver, "paris", Key.Key_Return)
    assert len(session.keywords(1)) == 5 and field.offers.count() == 2
    keys(driver, Key.Key_Down, Key.Key_Return)
    keys(driver, "places | JAPAN|Nara|", Key.Key_Return)
    assert session.keywords(1)[5:] == ("Places|Paris", "Places|Japan|Nara")

    keys(driver, "la")
    point = view.search.mapTo(driver.window, view.search.rect().center())
    QTest.mouseClick(driver.window.windowHandle(), LEFT, pos=point)
    assert view.search.hasFocus() and not field.offers.isVisible()


def test_the_viewer_steps_tags_and_returns(driver, view):
    viewer = view.viewer
    assert not driver.window.explorer.parameters.isVisible()
    driver.choose(view.order, Order.NAME)
    driver.click_cell(view.grid, 1)
    QTest.mouseDClick(view.grid.viewport(), LEFT, pos=view.grid.cell_area(1).center().toPoint())
    driver.settle()
    assert viewer.isVisible() and not viewer.canvas.picture.isNull()
    keys(driver, Key.Key_Right, Key.Key_Right, Key.Key_Left, "moss", Key.Key_Return, Key.Key_Right)
    assert having(driver, "moss") == [2]
    driver.click(viewer.previous)
    assert (viewer.name.text(), viewer.count.text()) == ("02.png", "3 of 18")
    assert viewer.date.text() == "No date · 41 × 30" and viewer.keywords.chips[0].word == "moss"
    keys(driver, Key.Key_Escape)
    assert view.grid.isVisible() and view.grid.selected_items() == [2]
    assert driver.inspector.isVisible()
    driver.menu("parameters")
    assert driver.window.explorer.parameters.isVisible() and driver.window.width() == 1366


def test_a_suggestion_is_answered_wherever_it_is_shown(driver, view):
    session, grid = driver.session, view.grid
    session.tag([0], ["Flowers|poppy"])
    session.tag([1], ["sea"])
    session.tag(range(18), [KYOTO])
    driver.settle()

    def answers(photo):
        return ["sea" in words for words in session.answer(photo)]

    area = grid.caption_area(grid.cell_area(4))
    chip, place = grid.chips(4, area)[0]
    QTest.mouseMove(grid.viewport(), button_of(place, True))
    driver.click(grid, button_of(place, True))
    assert (chip.word, answers(4), grid.selected_items()) == ("sea", [True, False], [])

    for photo, chips, accept in (
        (7, view.tag_bar.suggested, True),
        (10, driver.inspector.suggested, False),
    ):
        driver.click_cell(grid, photo)
        place = chips.places()[[chip.word for chip in chips.chips].index("sea")]
        driver.click(chips, button_of(place, accept))
        assert answers(photo) == [accept, not accept]

    driver.click_cell(grid, 13)
    right_click(driver, grid.viewport(), grid.cell_area(13).center().toPoint(), "Accept", "sea")
    assert answers(13) == [True, False]
    chips = driver.inspector.keywords
    assert [chip.text for chip in chips.chips] == ["Kyoto", "sea"]
    right_click(driver, chips, chips.places()[1].center().toPoint(), "Remove")
    assert answers(13) == [False, True]


def test_a_straight_drag_on_the_map_selects_a_box(driver, view):
    driver.click(view.layouts, view.layouts.tabRect(MAP).center())
    chart = view.map
    centres = [chart.centre_of(photo).toPoint() for photo in range(18)]
    level = centres[0].y()
    for start, end in (
        (QPoint(1, 1), centres[0]),
        (QPoint(1, level), QPoint(chart.width(), level)),
    ):
        QTest.mousePress(chart, LEFT, pos=start)
        QTest.mouseMove(chart, (start + end) / 2)
        QTest.mouseRelease(chart, LEFT, pos=end)
        inside = [start.y() <= c.y() <= end.y() and c.x() <= end.x() for c in centres]
        assert chart.selected_items() == [photo for photo in range(18) if inside[photo]]


def test_single_photos_are_left_out_of_a_basis_or_taken_in(driver, view):
    dialog = BasisKeywordDialog(driver.session, driver.window, 0)
    dialog.open()
    QTest.keyClicks(dialog.field, "red")
    QTest.keyClick(dialog.threshold.slider, Key.Key_Home)
    driver.settle()
    (out, *kept), taken = dialog.above.items, dialog.below.items[0]
    for grid, row in ((dialog.above, 0), (dialog.below, 0), (dialog.below, 1), (dialog.below, 1)):
        driver.click_cell(grid, row)
    assert "left out" in dialog.above.describe(out) and f" {len(kept) + 1} " in dialog.add.text()
    driver.click(dialog.add)
    assert having(driver, "red") == sorted([*kept, taken])
    assert [n for n in range(18) if driver.session.answer(n).rejected] == [out]
