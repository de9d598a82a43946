import os
import shutil
import subprocess
import sys

import psutil
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QSlider

from nmfexplorer.gui.kit import theme
from nmfexplorer.gui.kit.plot import Plot
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.gui.window import Window
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.recent import recent_projects
from nmfexplorer.runtime.errors import InputError
from tests.support.driver import Driver


def drop(driver, path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(path)])
    rest = (
        Qt.DropAction.CopyAction,
        content,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(driver.window, QDragEnterEvent(QPoint(9, 9), *rest))
    QApplication.sendEvent(driver.window, QDropEvent(QPointF(9, 9), *rest))
    driver.settle()


def open_first_basis(driver):
    view = driver.view("bases")
    driver.click(view.cards, view.cards.cell_area(0).topLeft() + QPointF(30, 10))
    return view


def test_a_name_follows_its_basis_and_is_there_after_reopening(demo):
    demo.type(demo.controls["discovery.rank"].box, "6")
    view = open_first_basis(demo)
    demo.type(view.detail.name, "<b>R&D</b>")
    demo.press("‹ All Bases")
    demo.type(demo.controls["discovery.rank"].box, "7")
    assert view.cards.items[0].title.endswith("<b>R&D</b>")
    assert sum(bool(card.badge) for card in view.cards.items) >= 1
    demo.menu("undo")
    assert "R&D" not in view.cards.items[0].title
    demo.menu("redo")
    demo.menu("close")
    recent = demo.window.welcome.recent
    demo.click(recent, recent.visualItemRect(recent.item(0)).center())
    cards = demo.view("bases").cards.items
    assert len(cards) == 7 and cards[0].title.endswith("<b>R&D</b>")


def test_a_hidden_basis_can_be_shown_again(demo):
    view = open_first_basis(demo)
    demo.press("Hide")
    assert len(view.cards.items) == 19
    demo.click(view.show_hidden, QPointF(8, view.show_hidden.height() / 2))
    assert view.cards.items[0].badge == "hidden"


def test_changes_are_saved_without_being_asked(demo, home):
    demo.type(demo.controls["discovery.rank"].box, "3")
    demo.wait_until(lambda: not demo.session.autosave.pending)
    (file,) = (home / "projects").glob("*.nmfx")
    assert read_project(file)[0].tracker.discovery.bases.rank == 3


def test_after_save_as_the_folder_opens_that_project(demo, scenes, tmp_path):
    demo.window.opener.save(tmp_path / "mine")
    demo.type(demo.controls["discovery.rank"].box, "3")
    demo.menu("close")
    demo.open(scenes)
    assert (demo.session.autosave.path.name, demo.session.settings.discovery.rank) == (
        "mine.nmfx",
        3,
    )


def test_save_as_leaves_no_older_project_to_be_opened_by_mistake(demo, tmp_path):
    demo.menu("save")
    automatic = demo.session.autosave.path
    demo.window.opener.save(tmp_path / "mine")
    assert [each.project.name for each in recent_projects()] == ["mine.nmfx"]
    assert [each.stem for each in automatic.parent.glob("*.nmfx")] == [
        f"{automatic.stem}.saved-elsewhere"
    ]
    demo.window.opener.save(tmp_path / "second")
    assert (tmp_path / "mine.nmfx").exists()


def test_two_windows_that_name_one_basis_keep_both_names(demo, scenes, home):
    demo.menu("save")
    second = Driver(Window())
    second.window.show()
    second.open(scenes).menu("save")
    assert len(list((home / "projects").iterdir())) == 1
    second.type(open_first_basis(second).detail.name, "second")
    demo.type(open_first_basis(demo).detail.name, "first")
    for each in (second, demo):
        each.window.close()
    second.window.deleteLater()
    (file,) = (home / "projects").iterdir()
    assert sorted(read_project(file)[0].edits.names.values()) == ["first", "second"]


def test_a_failed_save_is_reported_and_tried_again(demo, monkeypatch):
    def fail(*_):
        raise InputError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("nmfexplorer.project.file.write_project", fail)
        demo.type(demo.controls["discovery.rank"].box, "3")
        demo.wait_until(demo.dialog)
        assert "No space left" in demo.dialog().text()
        demo.press("Close")
    demo.menu("save")
    assert read_project(demo.session.autosave.path)[0].settings.discovery.rank == 3


def test_cancel_leaves_the_old_bases_marked_stale_until_resumed(demo):
    view = demo.view("bases")
    demo.session.change("seed", 71)
    demo.wait_until(demo.window.status.cancel.isVisible)
    demo.click(demo.window.status.cancel)
    assert "Out of date" in view.notice.text and view.cards.items
    demo.press("Resume")
    assert demo.session.bases.discovery.features.seed == 71


def test_a_dropped_photo_gets_keywords_and_bases(demo, scenes, tmp_path):
    drop(demo, shutil.copy(demo.session.photos[3].file, tmp_path / "new.jpg"))
    suggested = {chip.word for chip in demo.inspector.suggested.chips}
    assert suggested & set(demo.session.keywords(3))
    assert demo.inspector.bases.items and not demo.inspector.keywords.chips
    (tmp_path / "notes.txt").write_text("not a photo")
    drop(demo, tmp_path / "notes.txt")
    assert "notes.txt" in demo.inspector.viewer.legend.text()


def test_a_folder_without_keywords_has_bases_and_says_what_to_do_next(driver, scenes, tmp_path):
    drop(driver, shutil.copytree(scenes / "images", tmp_path / "plain"))
    assert driver.view("bases").cards.items
    assert "No keywords" in driver.view("annotations").pages.explanation
    driver.press("Start Tagging")
    assert driver.session.place.view == "review"


def test_a_folder_without_photos_leaves_the_open_one_alone(demo, scenes, tmp_path):
    demo.open(tmp_path)
    assert str(tmp_path) in demo.dialog().text()
    assert demo.session.collection.root == scenes


def test_dinov2_is_not_downloaded_without_asking(demo, monkeypatch, tmp_path):
    monkeypatch.setenv("NMFEXPLORER_DINOV2", str(tmp_path))
    demo.choose(demo.controls["features"], "dinov2")
    assert "huggingface.co" in demo.dialog().text()
    demo.press("Cancel")
    assert (
        demo.session.settings.features.features
        == demo.controls["features"].value
        == "colour-texture"
    )


@pytest.mark.parametrize("name", TABS)
def test_each_view_fits_a_small_screen_and_explains_its_controls(demo, name):
    demo.view(name)
    assert demo.window.minimumSizeHint().width() <= 1366
    assert demo.window.minimumSizeHint().height() <= 700
    explorer = demo.window.explorer
    for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider):
        for control in explorer.findChildren(kind):
            if control.isVisible() and not control.objectName().startswith(("Scroll", "qt_")):
                assert control.toolTip() or control.parent().toolTip(), control


def test_visiting_the_views_never_pushes_the_window_past_a_small_screen(demo):
    size = demo.window.size()
    for name in [*TABS, *reversed(TABS)]:
        demo.session.navigation.go(view=name)
        for _ in range(10):  # each nested layout takes a turn
            demo.turn()
        assert demo.window.size() == size, name


def test_the_features_box_has_room_for_both_models(demo):
    box = demo.controls["features"]
    assert box.width() > box.fontMetrics().horizontalAdvance("DINOv2 + SigLIP 2") + 34  # its arrow


def test_the_dark_theme_repaints_the_window(demo):
    demo.menu("dark")
    assert theme.colours() is theme.DARK
    assert demo.window.grab().toImage().pixelColor(4, 400).lightness() < 60


def test_the_arrow_keys_and_enter_open_a_basis(demo):
    view = demo.view("bases")
    view.cards.select_row(0)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(view.cards, key)
    assert demo.settle().session.place.identity == view.cards.items[1].identity


# Starts the app, provokes an error, and closes it when a stage whose name starts so has begun.
CLOSER = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from nmfexplorer.gui import application
start = application.start
def start_and_watch(path):
    window = start(path)
    def watch():
        if window.workers.status and window.workers.status.label.startswith(sys.argv[1]):
            QTimer.singleShot(0, window.close)
    window.workers.status_changed.connect(watch)
    QTimer.singleShot(0, lambda: 1 / 0)
    return window
application.start = start_and_watch
application.run(Path(sys.argv[2]) if sys.argv[2:] else None)
"""


@pytest.mark.parametrize(
    "stage", ["Opening", "Paint", "Learning visual", "Segment", "Finding bases"]
)
def test_closing_during_any_stage_exits_cleanly(scenes, tmp_path, home, stage):
    arguments = [stage] if stage == "Paint" else [stage, scenes]  # the first start opens the demo
    process = psutil.Popen(
        [sys.executable, "-c", CLOSER, *arguments],
        env=os.environ | {"NMFEXPLORER_CACHE": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        # Returns only once no descendant holds the pipes open.
        _, errors = process.communicate(timeout=120)
    finally:
        if process.poll() is None:
            process.kill()
    assert process.returncode == 0 and b"Traceback" not in errors
    assert "ZeroDivisionError" in (home / "nmfexplorer.log").read_text()


def test_plots_show_plain_numbers_after_a_change_of_theme(demo):
    plot = Plot("r", "E_ns")
    plot.plot([1, 2], [0.3, 0.55])
    plot.grab()
    demo.menu("dark")
    axis = plot.plotItem.getAxis("left")
    assert axis.autoSIPrefixScale == 1 and "0.001" not in axis.labelString()
    plot.deleteLater()


def test_each_view_opens_the_parameters_that_bear_on_it(demo):
    rank, method = demo.controls["discovery.rank"], demo.controls["method"]
    assert rank.isVisible() and not method.isVisible()
    demo.press("▸ Predicting keywords")
    demo.session.navigation.select(photo=0)
    assert method.isVisible()
    demo.view("review")
    assert not method.isVisible()
    demo.menu("parameters")
    assert method.isVisible() and not rank.isVisible()


def test_the_inspector_teaches_until_a_photo_is_selected(demo):
    for name in (name for name, tab in TABS.items() if tab.inspects):
        demo.view(name)
        assert demo.inspector.view_help.isVisible()
    demo.press("What the Words Mean")
    demo.press("Close")
    demo.click_cell(demo.view("collection").grid, 0)
    assert demo.inspector.viewer.isVisible() and not demo.inspector.view_help.isVisible()


def test_space_explains_each_keyword_in_turn(demo):
    rows = demo.view("annotations").rows
    rows.select_row(0)
    for _, chip, _ in list(rows.chips(rows.cell_area(0), rows.items[0]))[:2]:
        QTest.keyClick(rows, Qt.Key.Key_Space)
        assert demo.settle().session.place.explained == chip.word


def test_tab_goes_round_every_view_and_reaches_the_inspector_last(demo):
    explorer = demo.window.explorer
    demo.session.navigation.select(photo=0)
    for name in ("collection", "bases", "annotations", "review", "runs"):
        view, stops = demo.view(name), []
        explorer.tabs.setFocus()
        while explorer.tabs not in stops:
            QTest.keyClick(demo.window.focusWidget(), Qt.Key.Key_Tab)
            assert demo.window.focusWidget() not in stops, f"trapped in {name}"
            stops.append(demo.window.focusWidget())
        if TABS[name].inspects:
            after = stops[stops.index(demo.inspector.viewer.canvas) :]
            assert not any(map(view.isAncestorOf, after))


def test_the_keyword_settings_leave_the_bases_alone(demo):
    bases, changes = demo.session.bases.discovery, []
    demo.session.bases.changed.connect(lambda: changes.append(1))
    demo.view("annotations")
    demo.choose(demo.controls["method"], "nmfsc")
    shown = demo.controls["annotation.rank"].value
    assert f"r = {shown}," in demo.window.explorer.view.summary.text()
    demo.type(demo.controls["annotation.rank"].box, "5")
    demo.type(demo.controls["annotation.sparseness"].box, "0.6")
    assert "Sparse NMF, r = 5, S_w = 0.6" in demo.window.explorer.view.summary.text()
    assert demo.session.bases.discovery is bases and not changes
    assert [demo.controls[f"discovery.{name}"].value for name in ("rank", "sparseness")] == [
        20,
        None,
    ]


def test_a_control_is_shown_only_while_the_method_reads_it(demo):
    demo.view("review")
    demo.menu("parameters")
    for method, expected in {"auto": "", "lsi": "r", "nmf": "r", "nmfsc": "rs", "vsm": ""}.items():
        demo.choose(demo.controls["method"], method)
        shown = [
            n[0] for n in ("rank", "sparseness") if demo.controls[f"annotation.{n}"].isVisible()
        ]
        assert ("".join(shown), demo.session.settings.annotation.method) == (expected, method)
    demo.choose(demo.controls["method"], "nmfsc")
    tick = demo.controls["annotation.sparseness"].tick
    demo.click(tick, QPointF(8, tick.height() / 2))
    assert demo.controls["method"].value == "nmfsc" and tick.isChecked()
    assert "needs Sparseness S_w" in demo.window.status.message.text()


def test_ticking_sparseness_starts_at_the_papers_level(demo):
    tick = demo.controls["discovery.sparseness"].tick
    demo.click(tick, QPointF(8, tick.height() / 2))
    assert demo.session.settings.discovery.sparseness == 0.8
    assert demo.controls["discovery.sparseness_h"].box.value() == 0.5
