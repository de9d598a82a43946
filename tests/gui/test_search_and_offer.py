"""Searching by look in the window, and the offer of the models."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.models import models_answer, remember_models_answer
from tests.support import colour_models
from tests.support.collections import synthetic_folder

BEST = "dinov2+siglip2"


@pytest.fixture
def hub(window, monkeypatch):
    preferences().clear()
    return colour_models.install(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    return colour_models.colour_folder(tmp_path / "photos")


@pytest.fixture
def view(driver, hub, folder):
    hub.here.update(BEST.split("+"))
    remember_models_answer(True)
    return driver.open(folder).view("collection")


def features(driver):
    driver.wait_until(lambda: not driver.window.offer.fetcher.workers.busy)
    return driver.settle().session.settings.features.features


def another(tmp_path, name="more"):
    folder = colour_models.colour_folder(tmp_path / name)
    for file in folder.iterdir():
        file.rename(file.with_stem(name + file.stem))
    return folder


def test_keywords_look_alikes_and_the_rest_are_told_apart(driver, view):
    driver.session.tag([2], ["red"])
    driver.type(view.search, "red")
    assert list(map(view.grid.badge, view.grid.items)) == [
        "✓ keyword",
        *["≈ look-alike"] * 3,
        "Good matches end",
        "weaker",
    ]
    assert view.notice.text.startswith("1 with the keyword, 3 look-alikes.")
    driver.press("Select All")
    assert sorted(view.grid.selected_items()) == [0, 1, 2, 5]
    driver.type(view.search, "a unicorn")
    assert view.notice.text.startswith("No good match") and len(view.grid.items) == 6
    QTest.keyClick(view.grid, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    assert not view.grid.selected_items()


def test_only_a_finished_text_reaches_the_network(driver, hub, view):
    driver.type(view.search, "green")
    hub.texts.clear()
    view.search.selectAll()
    for letter in "deep blue":
        QTest.keyClick(view.search, letter)
        driver.turn()
    driver.wait_until(lambda: {*view.grid.items[:2]} == {4, 5})
    assert [text for text in hub.texts if "dee" in text and "deep blue" not in text] == []


def test_a_text_combines_with_an_example_and_finds_bases(driver, view):
    driver.click_cell(view.grid, 4)
    driver.click(driver.inspector.similar)
    driver.type(view.search, "red")
    assert view.grid.items[0] == 5 and 4 not in view.grid.selected_items()
    driver.press("Show All")
    session = driver.session
    basis = int(session.bases.discovery.weights[:, 2].argmax())
    identity = session.bases.tracker.identities[basis]
    driver.type(view.search, "green")
    assert view.bases.chips[0].word == session.basis_title(basis)
    driver.type(view.search, "a unicorn")
    assert not view.bases.isVisible()
    session.name_basis(identity, "Lawn")
    driver.type(view.search, "lawn")
    assert view.grid.badge(2) == "◆ basis"
    driver.click(view.bases, view.bases.places()[0].center())
    assert (session.place.view, session.place.identity) == ("bases", identity)


def test_yes_fetches_the_models_for_this_and_new_collections(driver, hub, folder, tmp_path):
    offer = driver.open(folder).window.offer
    assert features(driver) == "colour-texture" and offer.isVisible() and not hub.downloads
    assert all(part in offer.text.text() for part in ("DINOv2", "1,535 MB", "Apache 2.0"))
    driver.press("Download 1,623 MB")
    assert features(driver) == BEST and not offer.isVisible()
    assert features(driver.open(another(tmp_path))) == BEST and not offer.isVisible()


def test_no_is_remembered_and_a_fruitless_search_offers_again(driver, hub, folder, tmp_path):
    offer = driver.open(folder).window.offer
    features(driver)
    driver.press("No Thanks")
    assert features(driver.open(another(tmp_path))) == "colour-texture"
    assert models_answer() is False and not offer.isVisible()
    view = driver.view("collection")
    driver.type(view.search, "green")
    assert "pretrained models" in view.pages.explanation
    driver.press("Use the Models", view.pages)
    assert features(driver) == "colour-texture" and not hub.downloads
    driver.press("Download")
    assert features(driver) == BEST and sorted(view.grid.items[:2]) == [2, 3]
    # An earlier project keeps its settings, until one click.
    assert features(driver.open(folder)) == "colour-texture" and not offer.isVisible()
    driver.click(driver.window.explorer.parameters.use_models)
    assert features(driver) == BEST


def test_the_offer_goes_when_the_models_are_chosen_in_the_panel(driver, hub, folder):
    hub.here.update(BEST.split("+"))
    offer = driver.open(folder).window.offer
    assert features(driver) == "colour-texture" and offer.isVisible()
    driver.choose(driver.controls["features"], BEST)
    assert features(driver) == BEST and not offer.isVisible()


def test_a_download_stops_fails_and_restarts_while_all_else_works(driver, hub, folder, tmp_path):
    offer = driver.open(folder).window.offer
    features(driver)
    hub.flowing.clear()
    driver.press("Download")
    driver.wait_until(lambda: "Downloading DINOv2" in offer.text.text())
    driver.menu("cancel")
    view = driver.open(another(tmp_path)).view("collection")
    driver.type(view.search, "more3")
    assert view.grid.items == [3] and offer.bar.isVisible()
    driver.press("Stop")
    assert features(driver) == "colour-texture" and "stopped" in offer.title.text()
    hub.offline = True
    driver.press("Download")
    assert features(driver) == "colour-texture" and "no connection" in offer.text.text()
    hub.offline = False
    hub.flowing.set()
    driver.press("Try Again")
    assert features(driver) == BEST
    assert features(driver.open(folder)) == BEST  # where the answer was given


@pytest.mark.parametrize("answer", [None, True])
def test_the_demo_is_offered_nothing(driver, hub, tmp_path, answer):
    if answer:
        hub.here.update(BEST.split("+"))
        remember_models_answer(answer)
    assert features(driver.open(synthetic_folder(tmp_path / "demo", 2))) == "colour-texture"
    assert driver.session.collection.synthetic and not driver.window.offer.isVisible()
