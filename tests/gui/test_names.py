"""Suggested names in the real window, with a stand-in for the network."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import nmfexplorer
from tests.support import text_space


@pytest.fixture
def painted(driver, tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    folder = text_space.painted_folder(tmp_path / "painted")
    view = driver.open(folder).view("bases")
    driver.choose(driver.controls["features"], "paint")
    driver.type(driver.controls["discovery.rank"].box, "5")
    return folder, view


def row_of(cards, text):
    return next(row for row, card in enumerate(cards.items) if text in card.title)


def click_offer(driver, cards, row):
    cards.scrollTo(cards.model().index(row, 0))
    (chip, place), *_ = cards.offer_areas(cards.cell_area(row), cards.items[row])
    driver.click(cards, place.center())
    return chip.word


def test_a_suggestion_is_marked_until_one_click_accepts_it(driver, painted):
    folder, view = painted
    cards, session = view.cards, driver.session
    names = nmfexplorer.discover(folder, features="paint", rank=5).names
    assert [session.basis_name(basis) for basis in range(5)] == [n and f"{n}?" for n in names]
    blank = cards.items[row_of(cards, "Basis")]
    assert not blank.suggested and not blank.offers and not session.edits.names

    row = row_of(cards, "sky (grey)?")
    assert cards.items[row].suggested
    assert click_offer(driver, cards, row) == "sky (grey)"
    assert cards.items[row].title.endswith("sky (grey)") and not cards.items[row].suggested
    driver.menu("undo")
    assert cards.items[row].suggested

    driver.click(cards, cards.cell_area(row).adjusted(30, 10, 0, 0).topLeft())
    detail = view.detail
    assert (detail.name.text(), detail.name.placeholderText()) == ("", "sky (grey)?")
    driver.click(detail.suggested, detail.suggested.places()[1].center())
    assert list(session.edits.names.values()) == ["sky"]


def test_names_reach_the_inspector_and_the_map_and_follow_a_slider(driver, painted):
    _, view = painted
    row = row_of(view.cards, "tomato?")
    click_offer(driver, view.cards, row_of(view.cards, "grass?"))
    view.cards.scrollTo(view.cards.model().index(row, 0))
    driver.click(view.cards, view.cards.tile_area(view.cards.cell_area(row), 0).center())
    assert any(bar.suggested and "tomato?" in bar.title for bar in driver.inspector.bases.items)

    QTest.keyClick(driver.controls["discovery.rank"].slider, Qt.Key.Key_Left)
    driver.wait_until(lambda: len(driver.session.names.task.result) == 4)
    driver.settle()

    collection = driver.view("collection")
    driver.click(collection.layouts, collection.layouts.tabRect(1).center())
    labels = dict(label[:2] for label, _ in collection.map.label_areas())
    assert labels.pop("grass") is False
    assert labels and all(text.endswith("?") and marked for text, marked in labels.items())


def test_without_the_model_a_card_offers_the_keywords_that_go_with_it(demo):
    cards = demo.view("bases").cards
    assert all(card.title.startswith("Basis") for card in cards.items)
    row = next(row for row, card in enumerate(cards.items) if card.offers)
    word = click_offer(demo, cards, row)
    assert any(word in photo.keywords for photo in demo.session.photos)
    assert cards.items[row].title.endswith(word)
