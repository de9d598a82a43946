import gc

import pytest

from nmfexplorer.gui.kit.theme import apply_theme
from nmfexplorer.gui.state.models import remember_models_answer
from nmfexplorer.gui.window import Window
from tests.support.collections import synthetic_folder
from tests.support.driver import Driver


@pytest.fixture
def window(qtbot):
    """The real window at 1366 × 768. An unexpected error in any job fails the test."""
    apply_theme("light")
    remember_models_answer(False)
    window, crashes = Window(), []
    window.workers.crashed.connect(crashes.append)
    window.resize(1366, 768)
    window.show()
    window.activateWindow()
    yield window
    window.close()
    assert window.workers.wait(60)
    window.deleteLater()
    Driver(window).turn()
    gc.unfreeze()  # undo what the window's garbage collector did to this process
    gc.collect()
    gc.enable()
    if crashes:
        raise crashes[0]


@pytest.fixture
def driver(window):
    return Driver(window)


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """A small synthetic collection with keywords and masks. Tests must not change it."""
    return synthetic_folder(tmp_path_factory.mktemp("scenes") / "scenes", 40)


@pytest.fixture
def demo(driver, scenes):
    return driver.open(scenes)
