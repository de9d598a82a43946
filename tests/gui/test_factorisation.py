"""The Factorisation view: what it draws and says, against the arrays."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtTest import QTest
from scipy import sparse

from nmfexplorer.gui.views.factorisation.drawing import basis_colour, heat_image, number
from nmfexplorer.gui.views.factorisation.tour import STEPS
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.faces import paint_face
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.bases.matrices import heat_maps
from tests.support.driver import scroll
from tests.support.faces import face_folder
from tests.support.figures import right_click, save_figure, svg_text


@pytest.fixture
def view(demo):
    demo.session.change("discovery.rank", 6)
    return demo.view("factorisation")


def arrays(session):
    found = session.bases.discovery
    finder = discoverer_for(session.results.workspace, found, Progress())
    V, W, H = (
        sparse.csc_array(finder.matrix(found.bases, Progress())).toarray(),
        found.bases.W,
        found.bases.H,
    )
    return {"V": V, "W": W, "H": H, "product": W @ H, "residual": V - W @ H}


def assert_drawn(view):
    """Read each cell's value back from its colour, and ask the pointer which entry it is."""
    maps, true = view.maps, arrays(view.session)
    maps.chosen = maps.pointer = type(maps.pointer)()
    image = maps.grab().toImage()
    key = heat_image(np.arange(256, dtype=np.uint8)[None])
    ramp = np.array([key.pixelColor(step, 0).getRgb() for step in range(256)])
    for name, area in maps.areas.items():
        (rows, columns), top, drawn, wanted = (
            maps.drawn.dots[name].shape,
            maps.drawn.tops[name],
            [],
            [],
        )
        for row, column in np.ndindex(rows, columns):
            inside = QPointF(
                (column + 0.5) * area.width() / columns, (row + 0.2) * area.height() / rows
            )
            point = (area.topLeft() + inside).toPoint()
            step = np.abs(ramp - image.pixelColor(point).getRgb()).sum(axis=1).argmin()
            term, photo, basis = maps.entry_at(point.toPointF())
            entry = {"W": (term, basis), "H": (basis, photo)}.get(name, (term, photo))
            drawn.append((step - 128) / 127 * top)
            wanted.append(true[name][entry])
        assert np.ptp(wanted) > 0
        np.testing.assert_allclose(drawn, np.clip(wanted, -top, top), atol=top / 100, err_msg=name)


def test_the_maps_show_the_arrays_as_they_zoom_and_follow_the_sliders(demo, view):
    maps = view.maps
    assert "learnt from segments" in view.notice.text
    terms_in_sight = maps.spans[0]
    terms_in_sight.zoom(terms_in_sight.size / 24, 0)
    maps.show_matrices(maps.drawn.matrices)
    demo.settle()
    assert_drawn(view)

    middle = maps.areas["V"].center() + QPointF(2, 2)
    under = maps.entry_at(middle)
    scroll(maps, middle, 2)
    demo.settle()
    assert [len(span) for span in maps.drawn.spans] == [12, 20, 6]
    assert maps.entry_at(middle) == under
    QTest.mousePress(maps, Qt.MouseButton.LeftButton, pos=middle.toPoint())
    moved = middle + QPointF(maps.areas["V"].width() / 4, 0)
    QTest.mouseMove(maps, moved.toPoint())
    QTest.mouseRelease(maps, Qt.MouseButton.LeftButton, pos=moved.toPoint())
    assert demo.settle().session.place.photo is None and maps.entry_at(moved) == under

    explained = view.figures[0][0].text().split()[0]
    photo = view.build_up.shown.photo
    demo.type(demo.controls["discovery.rank"].box, "9")
    assert view.build_up.shown.photo == photo
    assert view.figures[0][1].text() == f"by r = 9 · was {explained}"
    true = arrays(demo.session)
    share = 1 - np.square(true["residual"]).sum() / np.square(true["V"]).sum()
    assert maps.drawn.matrices.summary.explained == pytest.approx(share, abs=1e-4)
    demo.menu("dark")
    demo.choose(view.last, "product")
    assert_drawn(view)
    right_click(demo, maps, "Zoom Out")
    assert [len(span) for span in maps.drawn.spans] == [len(true["V"]), 40, 9]

    matrices = maps.drawn.matrices
    terms, photos, bases = matrices.order
    for weights in (true["W"][terms][:, bases].T, true["H"][bases][:, photos]):
        assert (np.diff(weights.argmax(axis=0)[weights.any(axis=0)]) >= 0).all()  # a staircase
    dots = heat_maps(matrices, (range(10, 70), range(40), range(9)), (20, 10, 9), Progress()).dots
    for name in ("V", "product", "residual"):
        blocks = true[name][terms[10:70]][:, photos].reshape(20, 3, 10, 4)
        np.testing.assert_allclose(dots[name], blocks.mean(axis=(1, 3)), atol=1e-4)


def test_a_photo_is_built_up_and_a_segment_taken_apart(demo, view, tmp_path, monkeypatch):
    maps, page, true = view.maps, view.build_up, arrays(demo.session)
    point = maps.areas["V"].center().toPoint()
    QTest.mouseMove(maps, point)
    term, photo, _ = maps.readout.entry
    assert maps.readout.text.startswith(f"V {true['V'][term, photo]:.2f} ·")
    demo.click(maps, point)
    built = page.shown
    assert built.photo == photo == demo.session.place.photo
    QTest.keyClick(page.added, Qt.Key.Key_End)
    column = true["V"][:, photo]
    share = 1 - np.square(true["residual"][:, photo]).sum() / np.square(column).sum()
    assert built.explained[[0, page.added.value()]] == pytest.approx([0, share], abs=1e-4)
    image, (*_, original, rebuilt) = page.grab().toImage(), page.layout_in(QRectF(page.rect()))
    tallest = max(column.max(), true["product"][:, photo].max())
    for place, term in enumerate(built.terms):
        x = (place + 0.4) * original.width() / len(built.terms)
        ys = range(int(original.top()), int(original.bottom()))
        bar = sum(image.pixelColor(int(original.x() + x), y).lightness() < 200 for y in ys)
        assert bar == pytest.approx(column[term] / tallest * original.height(), abs=1.5)
        basis, ink = built.bases[0], basis_colour(built.matrices, built.bases[0])
        bar = sum(image.pixelColor(int(rebuilt.x() + x), y).rgb() == ink.rgb() for y in ys)
        part = true["W"][term, basis] * true["H"][basis, photo]
        assert bar == pytest.approx(part / tallest * original.height(), abs=5)  # less the tick
    save_figure(demo, page, tmp_path / "photo.svg", monkeypatch)
    assert f"{share:.0%} rebuilt" in svg_text(tmp_path / "photo.svg")

    point = maps.areas["W"].center() + QPointF(1, 0)
    basis = maps.entry_at(point).basis
    demo.click(maps, point)
    demo.click(view.score, view.score.tile_areas(QRectF(view.score.rect()))[2].center())
    score = view.score.shown
    assert score.segment is demo.session.bases.discovery.ranking[basis][2]
    factors = [factor.value for factor in score.parts.factors]
    assert np.prod(factors) == pytest.approx(score.segment.score, rel=1e-3)
    save_figure(demo, view.score, tmp_path / "score.svg", monkeypatch)
    assert f"= Score {score.segment.score:.3f}" in svg_text(tmp_path / "score.svg")
    scroll(maps, maps.areas["V"].topLeft() + QPointF(1, 1), 20)
    save_figure(demo.settle(), maps, tmp_path / "maps.svg", monkeypatch)
    corner = true["V"][maps.entry_at(maps.areas["V"].topLeft() + QPointF(1, 1))[:2]]
    assert svg_text(tmp_path / "maps.svg").startswith(number(corner))
    assert "r = 6 · no split" in svg_text(tmp_path / "maps.svg")

    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(maps, key)
    assert demo.settle().session.place.photo == maps.pointer.photo == page.shown.photo


def test_the_tour_shows_what_it_says_and_puts_the_settings_back(demo, view):
    settings = demo.session.settings
    demo.press("Take the Tour")
    seen = {}
    for step in STEPS:
        assert view.tour.step is step and demo.window.minimumSizeHint().height() <= 700
        for trial in view.tour.trials * bool(step.values and not step.on_faces):
            demo.click(trial)
            seen.setdefault(step.option, []).append(view.maps.drawn.matrices.summary)
        demo.press("Done" if step is STEPS[-1] else "Next", view.tour)
    assert seen["rank"][0].explained < seen["rank"][1].explained
    assert seen["sparseness"][0].terms_in_a_basis > seen["sparseness"][1].terms_in_a_basis
    assert view.tour.step is None and demo.session.settings == settings
    demo.session.change("discovery", "nmf")
    assert demo.settle() and "fitted together" in view.notice.text


def test_the_tour_turns_painted_faces_into_parts_and_changes_no_setting(demo, view):
    settings, faces = demo.session.settings, view.tour.faces
    demo.press("Take the Tour")
    while not view.tour.step.on_faces:
        demo.press("Next", view.tour)
    assert faces.isVisible() and not view.maps.isVisible()
    lit = []
    for trial in view.tour.trials:
        demo.click(trial)
        drawn = faces.grab(faces.areas()[1].toRect()).toImage().scaled(60, 60)
        greys = np.array([drawn.pixelColor(*at).red() for at in np.ndindex(60, 60)])
        lit.append(np.mean((greys > 50) & (greys < 200)))
        fit = faces.fitting.result
        assert np.abs(fit.sums[-1] - fit.faces[0].astype(int)).mean() < 20
    assert lit[0] > 3 * lit[1] > 0 and demo.session.settings == settings
    demo.press("Next", view.tour)
    assert view.maps.isVisible() and not faces.isVisible()


def test_a_face_builds_up_from_its_bases(driver, tmp_path):
    driver.open(face_folder(tmp_path / "faces", 30)).session.change("features", "pixels")
    view = driver.settle().view("factorisation")
    page, drawings = view.build_up, []
    assert "fitted together" in view.notice.text
    face = paint_face(page.shown.photo)
    np.testing.assert_array_equal(page.shown.pictures[0][..., 0], face)
    for added in (0, page.added.maximum()):
        page.added.setValue(added)
        drawings.append(page.grab(page.layout_in(QRectF(page.rect()))[0].toRect()).toImage())
    assert drawings[0] != drawings[1]
    assert np.abs(page.shown.pictures[-1][..., 0] - face.astype(int)).mean() < 15


def test_copes_with_one_blank_photo(driver, tmp_path):
    Image.new("RGB", (64, 48), "white").save(tmp_path / "blank.png")
    view = driver.open(tmp_path).view("factorisation")
    for name in ("V", "W"):
        driver.click(view.maps, view.maps.areas[name].center())
        assert view.tabs.currentIndex() == (name == "W") and not view.grab().isNull()
