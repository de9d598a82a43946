"""The inspector's overlays, and which of them outlast a change of photo."""

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QWidget

from nmfexplorer.search.ordering import Order
from tests.support.collections import synthetic_folder


def drawn(driver):
    return bytes(driver.inspector.viewer.canvas.picture.toImage().constBits())


def test_a_basis_draws_its_heat_map_on_every_click_and_on_that_photo_alone(demo):
    inspector, viewer = demo.inspector, demo.inspector.viewer
    demo.click_cell(demo.view("collection").grid, 0)
    plain = drawn(demo)
    assert not viewer.colour_bar.isVisible()
    for _ in range(2):  # the second time, the basis is already open
        demo.choose(viewer.overlay, "none")
        assert drawn(demo) == plain
        demo.click_cell(
            inspector.bases, [bar.identity is None for bar in inspector.bases.items].index(False)
        )
        assert viewer.overlay.value == "heat" and drawn(demo) != plain
        assert viewer.colour_bar.isVisible() and viewer.colour_bar.high == "100%"

    grid = demo.view("collection").grid
    demo.click_cell(grid, 1)
    assert viewer.overlay.value == "none" and not viewer.colour_bar.isVisible()
    demo.choose(viewer.overlay, "heat")
    demo.click_cell(grid, 2)
    assert viewer.overlay.value == "heat"  # the user's own choice stays


def test_the_photo_keeps_its_height_when_the_scroll_bar_comes(demo):
    demo.click_cell(demo.view("collection").grid, 0)
    canvas, area, seen = demo.inspector.viewer.canvas, demo.inspector._scrolling, set()
    demo.choose(demo.inspector.viewer.overlay, "bases")
    area.widget().layout().insertWidget(0, filler := QWidget())
    demo.settle()
    area.setFixedHeight(area.widget().heightForWidth(area.width()) + 50)
    for fewer in range(50, 10, -1):
        for height in (150, fewer):  # as when the next photo has fewer keywords
            filler.setFixedHeight(height)
            demo.turn()
            demo.turn()
            seen.add((area.verticalScrollBar().isVisible(), canvas.height()))
    assert seen == {(False, canvas.height()), (True, canvas.height())}


def test_a_strange_picture_sorts_first_and_its_shares_leave_room(driver, tmp_path):
    folder = synthetic_folder(tmp_path / "scenes", 24)
    Image.new("RGB", (200, 140), (255, 0, 255)).save(folder / "strange.png")
    view, inspector = driver.open(folder).view("collection"), driver.inspector
    driver.session.change("discovery.rank", 6)
    driver.choose(view.order, Order.UNEXPLAINED)
    shares = view.grid.unexplained[view.grid.items]
    assert driver.session.photos[view.grid.items[0]].path == "strange.png"
    assert shares[0] > 0.9 and (np.diff(shares) <= 0).all()

    driver.click_cell(view.grid, 0)
    plain, bar = drawn(driver), inspector.bases.items[0]
    assert view.grid.badge(view.grid.items[0]) == f"{bar.share:.0%} unexplained"
    assert bar.title == "Unexplained" and sum(b.share for b in inspector.bases.items) <= 1.001
    driver.click_cell(inspector.bases, 0)
    assert inspector.viewer.overlay.value == "unexplained" and drawn(driver) != plain
    driver.choose(view.order, Order.NAME)
    assert not view.grid.badge(view.grid.items[0])
