import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtTest import QTest

from nmfexplorer.discovery.tree import TOP, level_of
from nmfexplorer.gui.views.bases.treemap import divide
from tests.support.cli import run_json
from tests.support.driver import colours_in


@pytest.fixture
def view(demo):
    demo.session.change("discovery.rank", 4)
    return demo.settle().view("bases")


def go_inside(driver, view, card):
    view.cards.select_row(card)
    view.cards.setFocus()
    QTest.keyClick(view.cards, Qt.Key.Key_I)
    driver.settle()


def test_a_basis_opens_into_kinds_with_a_slider_of_their_own_and_a_way_back(demo, view, tmp_path):
    session, trail = demo.session, demo.window.explorer.breadcrumb
    top, runs = session.bases.discovery, session.project.runs
    assert not trail.isVisible()
    go_inside(demo, view, 1)
    assert session.bases.discovery.inside.parent is top and "kinds" in view.notice.text
    assert [step.isVisible() for step in trail.steps] == [True, True, False, False]

    demo.type(demo.controls["discovery.rank"].box, "2")
    assert len(view.cards.items) == 2 and session.settings.discovery.rank == 4
    session.name_basis(view.cards.items[0].identity, "R&D <b>")
    kinds = demo.settle().session.bases.tracker
    printed = run_json(*demo.copied_command()[:-1], tmp_path / "out")["bases"]
    assert [each["basis"] for each in printed] == list(kinds.numbers)
    assert [each["weight"] for each in printed] == pytest.approx(kinds.discovery.bases.H.sum(1))

    go_inside(demo, view, 0)
    assert "R&&D <b>" in trail.steps[2].text()
    demo.click(trail.steps[0])
    assert session.bases.discovery is top and demo.controls["discovery.rank"].box.value() == 4
    assert session.project.runs == runs and "Not in this fit" not in view.notice.text
    demo.press("←")
    assert session.bases.discovery.inside.parent is kinds.discovery


def test_the_other_views_show_the_level_or_else_the_top(demo, view):
    session = demo.session
    go_inside(demo, view, 0)
    kinds = session.bases.discovery
    assert colours_in(demo.view("factorisation")) > 300 and session.bases.discovery is kinds
    demo.view("runs")
    assert session.level == TOP and not demo.window.explorer.breadcrumb.isVisible()
    demo.view("bases")
    assert session.bases.discovery is kinds


def test_the_tree_is_sized_by_share_leads_to_each_basis_and_is_there_after_reopening(
    demo, view, scenes
):
    layouts = view.toolbar.layouts
    demo.click(layouts, layouts.tabRect(2).center())
    demo.press("Open Every Basis")
    treemap = view.tree.treemap
    assert all(node.children for node in treemap.nodes) and colours_in(treemap) > 1000
    for node in treemap.nodes:
        assert sum(child.share for child in node.children) == pytest.approx(node.share)
    shares = [node.share for node in treemap.nodes[0].children]
    leaf = next(tile for tile in treemap.tiles() if tile.path)
    demo.click(treemap, leaf.area.center())
    assert demo.session.level == level_of(leaf.node.identity) and view.detail.isVisible()

    demo.window.opener.save()
    view = demo.open(demo.session.autosave.path).view("bases")
    assert len(demo.session.project.level_fits) == 4
    view.toolbar.show_tree()
    demo.settle()
    assert [node.share for node in view.tree.treemap.nodes[0].children] == shares


def test_removing_a_level_is_undone(demo, view):
    go_inside(demo, view, 0)
    demo.press("Remove", demo.window.explorer.breadcrumb)
    assert demo.session.level == TOP and not demo.session.edits.levels
    demo.menu("undo")
    assert len(demo.session.edits.levels) == 1


def test_a_search_has_bases_of_its_own(demo, view, tmp_path):
    collection = demo.view("collection")
    demo.type(collection.search, "tree")
    shown = sorted(collection.grid.items)
    demo.press("Their Bases")
    found = demo.session.bases.discovery
    assert np.flatnonzero(found.bases.H.any(axis=0)).tolist() == shown and len(shown) < 40
    assert "Provisional" not in view.notice.text
    printed = run_json(*demo.copied_command()[:-1], tmp_path / "out")["bases"]
    assert [each["weight"] for each in printed] == pytest.approx(found.bases.H.sum(1))


@pytest.mark.parametrize("seed", range(5))
def test_the_tiles_fill_their_area_in_proportion(seed):
    weights = np.sort(np.random.default_rng(seed).exponential(size=1 + 7 * seed))[::-1]
    tiles = divide(QRectF(5, 5, 300, 200), weights)
    assert [t.width() * t.height() for t in tiles] == pytest.approx(6e4 * weights / weights.sum())
    overlaps = (a.intersected(b) for n, a in enumerate(tiles) for b in tiles[:n])
    assert all(each.width() * each.height() < 1e-6 for each in overlaps)
