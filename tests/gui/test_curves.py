import csv
import socket

import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtGui import QDesktopServices

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.evaluation import cells, cluster
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.theme import series_colour
from tests.support.cli import run_json


@pytest.fixture
def curves(demo):
    demo.session.change("repeats", 3)
    demo.session.keep_finding("grid", ["3,6,12", "0.6"])
    return demo.view("curves")


def pixel_of(plot, x, y):
    return plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, y)))


def test_draws_a_curve_for_each_sparseness_and_m(curves):
    assert [chart.title for chart in curves.chart_panel.charts] == ["M = 1", "M = 2", "M = 3"]
    plot = curves.chart_panel.lines[0]
    assert plot.getAxis("left").autoSIPrefixScale == 1  # 0.55 must not be labelled 550
    assert [series.label for series in plot.chart.series] == ["Classic NMF", "S_w = 0.6"]
    assert [level.label[:3] for level in plot.chart.references] == ["Vec", "LSI"]
    point = plot.chart.series[1].points[0]
    assert point.low < point.y < point.high
    assert plot.grab().toImage().pixel(pixel_of(plot, point.x, point.y)) == series_colour(1).rgb()


def test_a_click_on_a_point_or_a_cell_sets_the_sliders_and_leaves_the_bases(demo, curves):
    def chosen():
        names = ("method", "annotation.rank", "annotation.sparseness", "neighbours")
        return tuple(demo.controls[name].value for name in names)

    bases = demo.session.bases.discovery
    plot = curves.chart_panel.lines[1]
    point = plot.chart.series[1].points[0]
    demo.click(plot, pixel_of(plot, point.x, point.y))
    assert chosen() == ("nmfsc", 3, 0.6, 2)

    demo.choose(curves.choices.kind, "heat-map")
    (heat,) = curves.chart_panel.heat
    demo.click(heat, pixel_of(heat, 1.5, 0.5))
    assert chosen() == ("nmf", 6, None, 1)

    demo.choose(curves.choices.neighbours, (Decision(neighbours=3),))
    demo.press("Use the Best")
    best = max(heat.chart.results, key=lambda result: result.mean.e_ns)
    assert demo.session.settings.annotation.rank == best.settings.rank
    assert demo.session.bases.current and demo.session.bases.discovery is bases


def test_editing_the_grid_runs_only_new_points_and_explains_mistakes(demo, curves):
    kept = len(demo.session.project.cells)
    demo.press("Edit Grid")
    demo.type(curves.editor.ranks, "3,six")
    assert "'six'" in curves.editor.problem.text()
    demo.type(curves.editor.ranks, "3,900")
    assert "900 is too high" in curves.pages.explanation
    demo.type(curves.editor.ranks, "3:4")
    assert [point.x for point in curves.chart_panel.charts[0].series[0].points] == [3, 4]
    assert len(demo.session.project.cells) == kept + 2 * 3 * 3  # curves × splits × M


def test_reopening_shows_the_curves_without_fitting(demo, curves, scenes, monkeypatch):
    before = curves.shown
    monkeypatch.setattr(cells, "score_split", None)
    demo.session.read_again()
    reopened = demo.settle().view("curves")
    assert reopened is not curves
    assert reopened.shown == before


def test_old_curves_are_marked_stale_and_a_stopped_sweep_resumes(demo, curves):
    demo.session.change("annotation.weighting", "none")
    curves.refresh()
    assert "Out of date" in curves.notice.text
    assert not curves.export.isEnabled()
    demo.window.workers.cancel_all()
    demo.settle().press("Resume", curves)
    assert {result.settings.weighting for result in curves.shown.results} == {"none"}
    assert curves.shown.done == curves.shown.total


def test_exports_what_is_drawn(demo, curves, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "choose_new_file", lambda _, title, name, kinds: tmp_path / name)
    demo.choose(curves.choices.kind, "precision-recall")
    for action in curves.export.menu().actions():
        action.trigger()
        demo.settle()
    with Image.open(tmp_path / "precision-recall.png") as picture:
        assert len(picture.getcolors(10**6)) > 50
    assert "<svg" in (tmp_path / "precision-recall.svg").read_text()
    rows = list(csv.DictReader((tmp_path / "precision-recall.csv").read_text().splitlines()))
    assert [row["method"] for row in rows[::3]] == ["vsm", "lsi", "nmf", "nmfsc"]


def test_a_chart_replaces_only_the_file_that_was_confirmed(demo, curves, tmp_path, monkeypatch):
    mine = tmp_path / "mine.png"
    mine.write_text("mine")
    for chosen, replaced in ((tmp_path / "mine", False), (mine, True)):
        monkeypatch.setattr(files, "choose_new_file", lambda *_, chosen=chosen: chosen)
        curves.export.menu().actions()[0].trigger()
        demo.settle()
        assert mine.read_bytes().startswith(b"\x89PNG") == replaced
    assert "was kept" in demo.dialog().text()


def test_an_unreachable_scheduler_is_explained(demo, curves, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.3)
    demo.press("Edit Grid")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        curves.editor.scheduler.setText(f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        demo.type(curves.editor.ranks, "3,5")
    assert "Cannot reach a Dask scheduler" in curves.notice.text
    demo.type(curves.editor.scheduler, " ")
    assert curves.shown.done == curves.shown.total


def test_a_collection_without_keywords_says_what_to_do(driver, tmp_path):
    Image.effect_noise((64, 48), 60).save(tmp_path / "noise.png")
    view = driver.open(tmp_path).view("curves")
    assert "No keywords" in view.pages.explanation
    assert not view.use_best.isEnabled()


def test_reproduces_a_paper_from_the_window(demo, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    dialog = demo.menu("reproduce")
    demo.choose(dialog.paper, "hardoon")
    demo.choose(dialog.features, "chosen")
    dialog.folder.setText(str(tmp_path))
    demo.press("Start")
    demo.press("Open the Report")
    assert [url.toLocalFile() for url in opened] == [(tmp_path / "report.html").as_posix()]
    assert "Table 6" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_learning_curve_is_drawn_and_a_click_chooses_the_method(demo, curves, tmp_path):
    demo.session.change("repeats", 1)
    demo.choose(curves.choices.kind, "learning-curve")
    plot = curves.chart_panel.lines[0]
    assert plot.chart.ticks == ("5", "10", "All") and len(plot.chart.series) == 8
    prior = plot.chart.series[-1]
    point = prior.points[-1]
    drawn = plot.grab().toImage().pixelColor(pixel_of(plot, point.x, point.y))
    assert drawn.getRgb() == pytest.approx(series_colour(7).getRgb(), abs=20)
    command = demo.copied_command()
    rows = run_json(*command[:-1], tmp_path / "curve.png")["results"]
    assert sorted(row["e_ns"] for row in rows) == sorted(p.y for p in plot.chart.points)
    demo.click(plot, pixel_of(plot, point.x, point.y))
    assert demo.session.settings.annotation.method == "prior"
    demo.choose(curves.choices.kind, "curves")
    assert curves.chart_panel.charts[0].x_label == "Rank r"
