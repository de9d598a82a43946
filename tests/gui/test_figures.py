import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSizeF
from PySide6.QtWidgets import QApplication, QWidget

from nmfexplorer.export.signatures import is_picture
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.figure import FORMATS, Figure, cell_figure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.theme import DARK, colours, theme
from nmfexplorer.runtime.notation import as_html, as_mathtext
from nmfexplorer.session.experiments.captions import bases_caption, split_caption
from tests.support.figures import right_click, save_figure, svg_text


def test_symbols_are_typeset_and_other_text_stays_text():
    text = "<b>$5 S_w$ E_ns, IMG_S_w1"
    assert as_html(text) == "&lt;b&gt;$5 <i>S</i><sub>w</sub>$ <i>E</i><sub>ns</sub>, IMG_S_w1"
    assert as_mathtext(text) == r"<b>\$5 $S_\mathrm{w}$\$ $E_\mathrm{ns}$, IMG_S_w1"


def test_a_figure_is_light_in_the_dark_theme(qapp, monkeypatch):
    monkeypatch.setattr(theme(), "colours", DARK)
    figure = Figure("a", "", QSizeF(50, 50), lambda p, area: p.fillRect(area, colours().panel))
    assert figure.image(66).pixelColor(30, 30).name() == "#ffffff"
    assert colours() is DARK


def test_a_right_click_copies_and_saves(demo, tmp_path, monkeypatch):
    session, widget = demo.session, QWidget(demo.window)
    tried = []

    def paint(painter, area):  # each use needs a picture that is not ready yet
        red = session.pictures.get(len(tried), lambda: np.full((8, 8, 3), (255, 0, 0)))
        draw_picture(painter, area, red)

    caption = f"R&D <b> S_w · {bases_caption(session.results, session.bases.discovery)}"
    assert re.search(
        r"40 photos · Colour-texture features · Automatic, r = \d+ · no split", caption
    )
    assert split_caption(session.results, 2).endswith("grouped 50:50 split 3, seed 0")
    offer_figures(widget, session, lambda point: Figure("a/b", caption, QSizeF(400, 200), paint))
    widget.show()
    right_click(demo, widget, "Copy Figure")
    assert QApplication.clipboard().image().pixelColor(200, 200).name() == "#ff0000"

    for kind in FORMATS:
        tried.append(kind)
        save_figure(demo, widget, tmp_path / f"figure.{kind}", monkeypatch, width=12.7)
        with (tmp_path / f"figure.{kind}").open("rb") as stream:
            assert is_picture(stream)
    with Image.open(tmp_path / "figure.png") as image:
        assert (image.width, image.getpixel((700, 300))) == (1500, (255, 0, 0))
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[0 0 360\b", pdf) and b"/FontFile" in pdf
    svg = ElementTree.parse(tmp_path / "figure.svg").getroot()
    texts = [each.text.strip() for each in svg.findall(".//{*}text")]
    assert texts[:3] == ["R&D <b>", "S", "w"]
    assert float(svg.get("width").removesuffix("mm")) == pytest.approx(127, abs=0.3)
    assert len(svg.findall(".//{*}image")) == 1

    mask = next(session.collection.root.rglob("*.png"))
    before = mask.read_bytes()
    save_figure(demo, widget, mask, monkeypatch)
    assert "part of the collection" in demo.dialog().text()
    assert mask.read_bytes() == before


def test_a_cell_of_a_grid_is_a_figure(demo, tmp_path, monkeypatch):
    session = demo.session
    grid = PhotoGrid(session.pictures, session.photos, lambda photo: f"Photo {photo}")
    grid.setParent(demo.window)
    grid.resize(400, 300)
    grid.set_items([3, 5])
    offer_figures(grid, session, lambda point: cell_figure(grid, point, "photo", "Scenes"))
    grid.show()
    for kind in ("svg", "pdf"):
        file = tmp_path / f"cell.{kind}"
        save_figure(demo, grid, file, monkeypatch, grid.cell_area(1).center().toPoint())
    assert svg_text(tmp_path / "cell.svg") == "Photo 5 Scenes"
    assert b"/Subtype /Image" in file.read_bytes()


def test_a_figure_stays_as_it_was_when_newer_results_arrive(demo, tmp_path, monkeypatch):
    widget, colour = QWidget(demo.settle().window), ["#ff0000"]
    figure = Figure("a", "", QSizeF(400, 200), lambda p, area: p.fillRect(area, colour[0]))
    offer_figures(widget, demo.session, lambda _: figure)
    widget.show()
    monkeypatch.setattr(files, "choose_new_file", lambda *_: tmp_path / "a.png")
    right_click(demo, widget, "Save Figure")
    colour[0] = "#0000ff"
    demo.press("Save")
    demo.settle()
    with Image.open(tmp_path / "a.png") as image:
        assert image.getpixel((200, 200)) == (255, 0, 0)
