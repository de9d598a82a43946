import gc
import shutil
import sys
import weakref
from types import ModuleType

from PySide6.QtWidgets import QApplication

from nmfexplorer.gui.tabs import TABS
from tests.support.monkey import Monkey


def test_random_use_raises_nothing_and_shows_nothing_stale(demo, scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_DINOV2", str(tmp_path))  # the same with or without the model
    plain = shutil.copytree(scenes / "images" / "album-1", tmp_path / "plain")
    Monkey(demo, [scenes, plain], seed=1).run(200)
    demo.menu("cancel")
    demo.window.menus.actions["save"].trigger()
    assert not demo.session.autosave.pending  # at once: a result that arrives later is a new change
    demo.settle().wait_until(lambda: not demo.session.autosave.pending)


def test_a_closed_collection_leaves_nothing_behind(driver, scenes, monkeypatch):
    """Only the window's own collector runs here, as in the app."""

    def visit(number):
        driver.open(scenes)
        workspace = weakref.ref(driver.session.results.workspace)
        for name in TABS:
            driver.view(name)
        # After an import the collector freezes all that is alive, this collection included.
        marker = [number]
        monkeypatch.setitem(sys.modules, f"late_import_{number}", ModuleType("late"))
        driver.wait_until(lambda: not any(each is marker for each in gc.get_objects()))
        driver.menu("close")
        driver.wait_until(lambda: workspace() is None, seconds=20)
        return len(QApplication.allWidgets())

    assert visit(1) == visit(2)
