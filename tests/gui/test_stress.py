import gc
import shutil
import weakref

from PySide6.QtWidgets import QApplication

from nmfexplorer.gui.tabs import TABS
from tests.support.monkey import Monkey


def test_random_use_raises_nothing_and_shows_nothing_stale(demo, scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_DINOV2", str(tmp_path))  # the same with or without the model
    plain = shutil.copytree(scenes / "images" / "album-1", tmp_path / "plain")
    Monkey(demo, [scenes, plain], seed=1).run(200)
    demo.menu("cancel")
    demo.menu("save")
    assert not demo.session.autosave.pending


def test_a_closed_collection_leaves_nothing_behind(driver, scenes):
    def visit():
        driver.open(scenes)
        workspace = weakref.ref(driver.session.workspace)
        for name in TABS:
            driver.view(name)
        driver.menu("close")
        gc.collect()
        return workspace, len(QApplication.allWidgets())

    (first, widgets), (second, widgets_later) = visit(), visit()
    assert (first(), second(), widgets_later) == (None, None, widgets)
