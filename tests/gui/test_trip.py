"""Through the main views with real clicks, on small parts of the real data."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import nmfexplorer
from nmfexplorer.gui.panels.inspector.rendering import OVERLAYS
from tests.support.cli import run_json
from tests.support.collections import facade_part, washington_part
from tests.support.driver import colours_in


def test_bases_of_real_facades(driver, data, tmp_path):
    folder = facade_part(data, tmp_path / "facades")
    view = driver.open(folder).view("bases")
    driver.type(driver.controls["discovery.rank"].box, "6")
    assert len(view.cards.items) == 6 and "fitted on all 24 photos" in view.notice.text
    assert colours_in(view.cards) > 2000

    card = view.cards.items[0]
    driver.click(view.cards, view.cards.tile_area(view.cards.cell_area(0), 1).center())
    viewer = driver.inspector.viewer
    assert (driver.session.place.photo, viewer.overlay.value) == (card.segments[1].photo, "segment")
    pictures = set()
    need_no_word = OVERLAYS.keys() - {"evidence", "words"}
    for overlay in need_no_word:
        driver.choose(viewer.overlay, overlay)
        pictures.add(bytes(viewer.canvas.picture.toImage().constBits()))
    assert len(pictures) == len(need_no_word)
    QTest.keyClick(viewer.canvas, "+")
    assert viewer.canvas.zoom > 1

    bars = driver.inspector.bases
    driver.click_cell(bars, [bar.identity is None for bar in bars.items].index(False))
    detail = view.detail
    live = driver.session.bases
    weights = live.discovery.bases.H[live.basis_of(driver.session.place.identity)]
    assert detail.isVisible()
    assert {each.photo for each in detail.segments.items} == {*np.flatnonzero(weights).tolist()}
    driver.wait_until(
        lambda: all(fact in detail.scores.text() for fact in ("Overlap", "Stability"))
    )
    driver.click(detail.tabs.tabBar(), detail.tabs.tabBar().tabRect(2).center())
    assert detail.terms.items[0].examples and colours_in(detail.terms) > 2000
    driver.menu("back")
    assert view.cards.isVisible()

    for name in ("rank", "rank", "sparseness"):
        QTest.keyClick(driver.controls[f"discovery.{name}"].slider, Qt.Key.Key_Left)
        driver.wait_until(lambda: driver.session.bases.discovery.stage == "quick")
        assert not driver.session.bases.current
    driver.settle()
    direct = nmfexplorer.discover(nmfexplorer.open_collection(folder), rank=4, sparseness=0.75)
    assert np.array_equal(driver.session.bases.discovery.bases.W, direct.W)


def test_annotations_and_curves_of_real_photos(driver, data, tmp_path):
    driver.open(washington_part(data, tmp_path / "washington", per_folder=8))
    assert colours_in(driver.view("collection")) > 2000
    view = driver.view("annotations")
    driver.choose(driver.controls["method"], "nmf")
    driver.type(driver.controls["annotation.rank"].box, "6")
    assert "16 training photos alone" in view.notice.text
    one = view.predicting.result[0]
    QTest.keyClick(driver.controls["neighbours"].slider, Qt.Key.Key_Right)
    driver.settle()
    two = view.predicting.result[0]
    assert two.tried is one.tried and two.scores.words > one.scores.words
    assert run_json(*driver.copied_command())["results"][0]["e_ns"] == pytest.approx(
        two.scores.e_ns
    )

    driver.choose(view.filters.order, "worst")
    scores = two.by_photo.e_ns[view.rows.items]
    assert scores.tolist() == sorted(scores) and scores[0] < scores[-1]
    _, chip, place = list(view.rows.chips(view.rows.cell_area(0), view.rows.items[0]))[-1]
    driver.click(view.rows, place.center())
    sources = [part.photo for part in driver.inspector.reasons.sums[0].parts.items]
    assert sources and set(sources) <= set(two.tried.trial.split.train)
    assert all(chip.word in driver.session.keywords(photo) for photo in sources)

    next(action for action in view.others.actions() if action.data() == "kcca").trigger()
    driver.settle()
    assert [each.method.name for each in view.rows.predictions] == ["nmf", "kcca"]
    driver.type(view.filters.text, "football field")
    shown = [driver.session.photos[two.photos[row]] for row in view.rows.items]
    assert 0 < len(shown) < 16 and any("football field" in photo.keywords for photo in shown)
    driver.click(view.tabs.tabBar(), view.tabs.tabBar().tabRect(1).center())
    assert [row.keyword for row in view.keywords.rows] == ["football field"] * 2
    view.filters.clear()
    driver.settle()
    header, table = view.keywords.horizontalHeader(), view.keywords.model()
    driver.click(header, QPointF(header.sectionViewportPosition(9) + 20, 8))
    f1 = [float(table.index(row, 9).data()) for row in range(table.rowCount())]
    assert f1 in (sorted(f1), sorted(f1, reverse=True)) and min(f1) < max(f1)

    assert colours_in(driver.view("curves")) > 50
