"""Browsing and steering the bases in the real window."""

import json

import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from nmfexplorer.discovery.identity import HUE_COUNT
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.theme import HUES
from tests.support import text_space
from tests.support.figures import right_click, save_figure, svg_text

RED = (220, 30, 30)


@pytest.fixture
def view(driver, tmp_path, monkeypatch):
    """Five bases, one for each colour."""
    text_space.install(monkeypatch)
    view = driver.open(text_space.painted_folder(tmp_path / "painted")).view("bases")
    driver.session.set_options({"features": "paint", "discovery": "nmf", "discovery.rank": 5})
    driver.settle()
    return view


def row_of(grid, text):
    return next(row for row, card in enumerate(grid.items) if text in card.title)


def titles(grid):
    return [card.title.split("  ")[-1] for card in grid.items]


def key(driver, widget, code):
    driver.window.activateWindow()
    widget.setFocus()
    driver.wait_until(widget.hasFocus)
    QTest.keyClick(widget, code)
    driver.settle()


def test_merging_splitting_and_pinning_with_keys_and_menus(driver, view):
    cards, session = view.cards, driver.session
    driver.click_cell(cards, row_of(cards, "sky (grey)"))
    ctrl = Qt.KeyboardModifier.ControlModifier
    driver.click_cell(cards, row_of(cards, "sky (blue)"), modifier=ctrl)
    key(driver, cards, Qt.Key.Key_M)
    (merged,) = cards.selected_items()
    assert merged.badge == "⚑ merged" and "1 steered by you" in view.notice.text
    key(driver, cards, Qt.Key.Key_S)
    assert [card.badge for card in cards.selected_items()] == ["⚑ split"] * 2
    for _ in range(2):
        driver.menu("undo")
    assert not session.bases.discovery.steered and "sky (blue)?" in titles(cards)

    right_click(driver, cards, "Pin", cards.cell_area(row_of(cards, "grass")).center().toPoint())
    driver.type(driver.controls["discovery.rank"].box, "1")
    assert titles(cards) == ["grass?"]
    assert str(session.autosave.path) in driver.copied_command()
    key(driver, cards, Qt.Key.Key_R)
    assert not session.edits.steering and not session.bases.discovery.steered


def test_seeding_from_a_drawn_region_and_from_a_word(driver, view):
    session = driver.session
    driver.type(driver.controls["discovery.rank"].box, "2")
    photo = [Image.open(each.file).getpixel((0, 0)) for each in session.photos].index(RED)
    key(driver, view.cards, Qt.Key.Key_D)
    dialog = driver.dialog()
    driver.click_cell(dialog.grid, photo)
    area, left = dialog.lasso.photo_area, Qt.MouseButton.LeftButton
    assert not dialog.seed.isEnabled()
    QTest.mousePress(dialog.lasso, left, pos=area.topLeft().toPoint())
    QTest.mouseRelease(dialog.lasso, left, pos=(area.center() - QPointF(0, 30)).toPoint())
    driver.press("Seed")
    (seeded,) = view.cards.selected_items()
    assert seeded.title.endswith("tomato?") and seeded.badge == "⚑ seeded"

    key(driver, view.cards, Qt.Key.Key_W)
    driver.type(driver.dialog().findChild(QLineEdit), "grass")
    assert sorted(titles(view.cards)) == ["grass", "tomato?"]
    key(driver, view.cards, Qt.Key.Key_W)
    driver.type(driver.dialog().findChild(QLineEdit), "grass")
    assert "already held" in driver.dialog().text()


def test_redo_puts_a_name_on_its_own_basis_in_another_fit(driver, view):
    session = driver.session
    session.name_basis(view.cards.items[row_of(view.cards, "tomato")].identity, "mine")
    driver.menu("undo")
    for rank in "15":
        driver.type(driver.controls["discovery.rank"].box, rank)
    driver.menu("redo")
    assert len(view.cards.items) == 5 and "tomato?" not in titles(view.cards)
    assert "mine" in titles(view.cards)


def test_searching_sorting_stepping_and_the_map(driver, view, tmp_path, monkeypatch):
    cards, bar = view.cards, view.toolbar
    driver.type(bar.search, "SKY")
    assert sorted(titles(cards)) == ["sky (blue)?", "sky (grey)?"]
    driver.type(bar.search, "<b>lawn</b>")  # no name has it, so it goes by look
    driver.wait_until(lambda: titles(cards) == ["grass?"])
    driver.type(bar.search, "77")
    driver.wait_until(lambda: "No basis shows “77”" in view.found.explanation)
    bar.search.clear()
    driver.choose(bar.order, "name")
    assert titles(cards)[:4] == ["grass?", "sky (blue)?", "sky (grey)?", "tomato?"]

    driver.click(cards, cards.cell_area(0).topLeft() + QPointF(30, 10))
    view.detail.segments.set_cell_width(400)
    driver.settle()
    view.detail.segments.verticalScrollBar().setValue(50)
    assert view.detail.segments.verticalScrollBar().value() == 50
    QTest.keyClicks(view.detail.name, "a lawn")
    driver.click(view.detail.next)
    assert driver.session.place.identity == cards.items[1].identity
    assert titles(cards)[0] == "a lawn" and not view.detail.name.text()
    assert view.detail.segments.verticalScrollBar().value() == 0
    key(driver, view.detail.segments, Qt.Key.Key_Escape)
    assert cards.selected_items() == [cards.items[1]]

    driver.click(bar.layouts, bar.layouts.tabRect(1).center())
    assert sorted(filter(None, titles(view.map))) == sorted(titles(cards))
    save_figure(driver, view.map, file := tmp_path / "map.svg", monkeypatch)
    assert all(word in svg_text(file) for word in ("a lawn", "tomato", "20 photos"))
    assert file.read_text().count("<image") == len(cards.items)
    driver.click(
        view.map, view.map.cell_area(row_of(view.map, "tomato")).topLeft() + QPointF(30, 8)
    )
    assert view.detail.isVisible() and view.detail.name.placeholderText() == "tomato?"


def test_a_card_that_outlasts_its_basis_offers_no_step(driver, view, monkeypatch):
    driver.click(view.toolbar.layouts, view.toolbar.layouts.tabRect(1).center())
    monkeypatch.setattr(view.map, "show_map", lambda *_: None)  # as while a new one is laid out
    driver.type(driver.controls["discovery.rank"].box, "1")
    gone = next(
        row
        for row, card in enumerate(view.map.items)
        if card.title and driver.session.bases.basis_of(card.identity) is None
    )
    right_click(driver, view.map, "Open", view.map.cell_area(gone).center().toPoint())
    assert view.map.selected_items() == [view.map.items[gone]]
    assert not any(view.commands.actions[name].isEnabled() for name in ("pin", "split", "hide"))


def test_a_sheet_a_card_and_outlines_are_exported(driver, view, tmp_path, monkeypatch):
    cards = view.cards
    driver.session.name_basis(cards.items[0].identity, "<R&D>")
    point = cards.cell_area(0).center().toPoint()
    right_click(driver, cards, "Copy Figure", point)
    assert QApplication.clipboard().image().width() > cards.cell_area(0).width()

    monkeypatch.setattr(files, "choose_new_file", lambda *_: tmp_path / "sheet.svg")
    right_click(driver, cards, "Sheet", point)
    for text in ("All", "Next", "Save"):
        driver.press(text)
    driver.settle()
    text = svg_text(tmp_path / "sheet.svg")
    for part in (") <R&D>", "(e) ", "painted, 20 photos", "Paint features"):
        assert part in text

    right_click(driver, cards, "Outlines", point)
    listed = driver.dialog().bases
    driver.press("All")
    assert "grass?" in listed.labels.values() and "grass" in listed.class_names.values()
    driver.press("Named")
    driver.dialog().folder.setText(str(tmp_path / "out"))
    driver.press("Export")
    written = json.loads((tmp_path / "out/outlines.json").read_text())
    assert [each["name"] for each in written["categories"]] == ["<R&D>"]
    assert sum(each["area"] > 0.4 * 128 * 96 for each in written["annotations"]) == 8


def test_the_overview_shows_every_basis_and_other_features_lose_none(demo):
    view = demo.view("bases")
    for _ in range(2):
        key(demo, view.cards, Qt.Key.Key_Minus)
    last = view.cards.cell_area(len(view.cards.items) - 1)
    assert len(view.cards.items) == 20 and last.bottom() < view.cards.viewport().height()
    demo.type(demo.controls["discovery.rank"].box, "7")
    assert (
        len({card.colour % len(HUES) for card in view.cards.items}) == 7 and len(HUES) == HUE_COUNT
    )
    demo.session.change("terms", 40)
    assert "vanished" not in demo.settle().view("bases").notice.text


def test_cards_and_an_opened_basis_gain_typical_and_weak_members_once_settled(demo):
    view = demo.view("bases")
    cards = view.cards
    demo.wait_until(lambda: cards.items[0].members)
    card = cards.items[0]
    assert card.statistics.startswith(f"in {card.members.photos} photos")
    tiles = cards.tiles(card)
    assert [tag for _, tag in tiles] == ["best", "", "", "typical", "typical", "weak"]
    demo.click(cards.viewport(), cards.tile_area(cards.cell_area(0), 5).center())
    assert demo.session.place.segment is tiles[5][0]
    demo.session.navigation.go(identity=card.identity)
    demo.settle()
    assert f"Found in {card.members.photos} of 40 photos" in view.detail.scores.text()
    assert {card.members.typical[0], card.members.weak[0]} <= {*view.detail.segments.items}

    demo.session.change("discovery.rank", 3)
    demo.wait_until(lambda: len(cards.items) == 3)
    assert not cards.items[0].members and cards.items[0].statistics.endswith("of the weight")
    demo.wait_until(lambda: any(each.members and each.members.is_mixture for each in cards.items))
    assert any("mixture" in cards.describe(each) for each in cards.items)


def test_steering_names_the_basis_that_it_cost_and_offers_to_keep_it(driver, view):
    driver.type(driver.controls["discovery.rank"].box, "2")
    before = {card.identity: card.title.split()[0] for card in view.cards.items}
    key(driver, view.cards, Qt.Key.Key_W)
    driver.type(driver.dialog().findChild(QLineEdit), "tomato")
    (lost,) = before.keys() - {card.identity for card in view.cards.items}
    assert view.notice.text.startswith(f"That step cost basis {before[lost]} (")
    driver.press("Keep It, at r = 3")
    badges = {card.identity: card.badge for card in view.cards.items}
    assert len(badges) == 3 and badges[lost] == "⚑ pinned"


def test_montages_of_chosen_bases_are_exported(driver, view, tmp_path):
    right_click(driver, view.cards, "Outlines", view.cards.cell_area(1).center().toPoint())
    driver.choose(driver.dialog().kind, "montages")
    driver.dialog().folder.setText(str(tmp_path / "out"))
    driver.press("Export")
    number = int(view.cards.items[1].title.split()[0])
    assert [file.name for file in (tmp_path / "out").iterdir()] == [f"basis-{number:02}.png"]


def test_cards_keep_their_numbers_through_a_merge_a_slider_and_undo(driver, view):
    cards, ctrl = view.cards, Qt.KeyboardModifier.ControlModifier
    first = sorted(card.title for card in cards.items)
    grass = cards.items[row_of(cards, "grass")].title
    driver.click_cell(cards, row_of(cards, "sky (blue)"))
    driver.click_cell(cards, row_of(cards, "sky (grey)"), modifier=ctrl)
    key(driver, cards, Qt.Key.Key_M)
    assert driver.session.edits.steering and grass in [card.title for card in cards.items]
    driver.menu("undo")
    for rank in "25":
        driver.type(driver.controls["discovery.rank"].box, rank)
    assert sorted(card.title for card in cards.items) == first
