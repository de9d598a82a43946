"""The suggestion of colour alone, for pictures that the models do not know."""

import numpy as np
import pytest

from nmfexplorer.discovery.interpretation.word_space import WordSpace
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.models import remember_models_answer
from tests.support import colour_models


@pytest.fixture
def opened(driver, monkeypatch, tmp_path):
    def open_pictures(strange):
        preferences().clear()
        colour_models.install(monkeypatch).here.update(["dinov2", "siglip2"])
        remember_models_answer(True)
        monkeypatch.setattr(WordSpace, "unfamiliar", lambda _, x, __: np.full(len(x), strange))
        driver.open(colour_models.colour_folder(tmp_path / "photos")).view("bases")
        return driver.settle().window.colour_offer

    return open_pictures


def test_one_click_switches_to_colour(driver, opened):
    offer = opened(strange=True)
    assert offer.isVisible()
    driver.press("Use Colour", offer)
    found = driver.settle().session.bases.discovery
    assert found.features.features == "colour" and found.bases.of_patches
    assert not offer.isVisible() and not driver.window.offer.isVisible()


def test_no_is_remembered(driver, opened):
    offer = opened(strange=True)
    driver.press("No Thanks", offer)
    driver.session.change("discovery.rank", 2)
    assert driver.settle().session.bases.discovery.bases.rank == 2 and not offer.isVisible()


def test_everyday_photos_get_no_suggestion(opened):
    assert not opened(strange=False).isVisible()
