from nmfexplorer.models import card
from tests.support import tiny_networks
from tests.support.colour_models import colour_folder
from tests.support.tiny_networks import needs_card


def read_with_dinov2(driver, folder):
    status = driver.open(colour_folder(folder)).window.status
    assert not status.device.text()
    driver.session.change("features", "dinov2")
    driver.view("bases")
    driver.wait_until(status.device.text)
    return status


@needs_card
def test_the_window_says_that_the_card_is_in_use(driver, monkeypatch, tmp_path):
    tiny_networks.install(monkeypatch, tmp_path, "gpu")
    status = read_with_dinov2(driver, tmp_path / "photos")
    assert status.device.isVisible() and status.device.text() == "Models on the graphics card"


def test_the_window_says_why_it_fell_back(driver, monkeypatch, tmp_path):
    tiny_networks.install(monkeypatch, tmp_path, "gpu")
    monkeypatch.setattr(card, "_devices", list)
    status = read_with_dinov2(driver, tmp_path / "photos")
    assert status.device.text() == "Models on the processor"
    assert "no graphics card was found" in status.device.toolTip()
