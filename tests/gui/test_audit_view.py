import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nmfexplorer.gui.kit import files
from nmfexplorer.gui.views.audit.view import DIFFERENCES, DOUBTFUL, LEAKS, SHORTCUTS, TABLE
from tests.support.audits import HOSTILE, LEAK, WRONG, planted_folder
from tests.support.cli import run_json


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return planted_folder(tmp_path_factory.mktemp("audit") / "planted")


@pytest.fixture
def planted(driver, folder):
    driver.open(folder).session.set_options({"discovery.rank": 4, "terms": 24})
    return driver.settle()


def turn_to(driver, view, page):
    driver.click(view.tabs, view.tabs.tabRect(page).center())


def paths(driver, photos):
    return [driver.session.photos[photo].path for photo in photos]


def test_each_page_shows_what_the_copied_command_finds(planted, tmp_path, monkeypatch):
    view = planted.view("audit")
    document = run_json(*planted.copied_command()[:-2])
    effects = [each.contrast.effect for each in view.findings.items]
    assert effects == [each["effect"] for each in document["associations"]]
    turn_to(planted, view, SHORTCUTS)
    row, failing = next(
        (n, s) for n, s in enumerate(document["shortcuts"]) if s["verdict"] == "fails"
    )
    planted.click_cell(view.findings, row)
    evidence = view.evidence
    assert "It fails in the test photos" in evidence.sentence.text()
    assert paths(planted, evidence.showing.segments) == failing["examples"]
    assert paths(planted, evidence.lacking.items) == failing["exceptions"]
    turn_to(planted, view, TABLE)
    planted.click(view.table, view.table.visualRect(view.table.model().index(0, 1)).center())
    assert "is rarer in “moss”" in evidence.sentence.text()
    turn_to(planted, view, DIFFERENCES)
    assert "“train”" in evidence.sentence.text()
    planted.choose(view.sides[0], "moss")
    planted.choose(view.sides[1], HOSTILE)
    assert view.report.comparison == f"“moss” against “{HOSTILE}”"
    turn_to(planted, view, LEAKS)
    assert paths(planted, view.leaks.items) == LEAK
    monkeypatch.setattr(files, "choose_folder", lambda *_: tmp_path)
    planted.press("Export")
    assert WRONG in (tmp_path / "audit.html").read_text(encoding="utf-8")


def test_a_doubtful_label_is_mended_or_kept_and_either_can_be_undone(planted):
    view, session = planted.view("audit"), planted.session
    turn_to(planted, view, DOUBTFUL)
    (doubt,) = view.doubts.items
    for _ in range(2):  # the second click finds the same card, and does nothing
        planted.click(view.doubts, view.doubts.buttons(view.doubts.cell_area(0))[0].center())
    assert (paths(planted, [doubt.photo]), session.keywords(doubt.photo)) == ([WRONG], ("moss",))
    assert view.tabs.tabText(DOUBTFUL) == "Doubtful (0)"
    planted.menu("undo")
    assert view.tabs.tabText(DOUBTFUL) == "Doubtful (1)"
    QTest.keyClick(view.doubts, Qt.Key.Key_K)
    assert planted.settle().session.keywords(doubt.photo) == (HOSTILE,)
    assert view.tabs.tabText(DOUBTFUL) == "Doubtful (0)"


def test_the_map_fills_its_view_takes_colours_and_passes_its_selection_on(planted):
    collection = planted.view("collection")
    planted.click(collection.layouts, collection.layouts.tabRect(1).center())
    chart, photos = collection.map, planted.session.photos
    centres = np.array([chart.centre_of(photo).toTuple() for photo in range(len(photos))])
    assert (np.ptp(centres, axis=0) > 0.72 * np.array(chart.size().toTuple())).all()
    plain = chart.grab().toImage()
    planted.choose(collection.map_bar.colouring, "keywords")
    assert {label.text for label, _ in chart.label_areas()} == {"moss", HOSTILE}
    assert chart.grab().toImage() != plain
    moss = [photo for photo in range(len(photos)) if planted.session.keywords(photo) == ("moss",)]
    chart.select(np.array(moss))
    planted.press("Audit the Selection")
    groups = planted.window.explorer.view.report.audit.groups
    assert (groups.names, groups.members[0].tolist()) == (("Selection", "The rest"), moss)


def test_h_can_be_sorted_by_group(planted):
    view = planted.view("factorisation")
    planted.choose(view.order, "keywords")
    words = [planted.session.keywords(photo) for photo in view.maps.drawn.matrices.order.photos]
    assert words == sorted(words) and len(set(words)) == 2


def test_photos_without_groups_are_told_how_to_get_some(driver, folder):
    view = driver.open(folder / "test").view("audit")
    assert view.pages.explanation.startswith("No groups to compare yet")
    assert not view.export.isEnabled()
