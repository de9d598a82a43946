import csv
import socket

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation import cells
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.export import charts
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.views.curves.in_use import InUse
from nmfexplorer.runtime import cluster
from nmfexplorer.runtime.progress import Progress
from tests.support.cli import run_json
from tests.support.driver import scroll
from tests.support.figures import right_click, save_figure, svg_text


@pytest.fixture
def curves(demo):
    demo.session.change("repeats", 3)
    demo.session.keep_finding("grid", ["3,6,12", "0.6"])
    return demo.view("curves")


def pixel_of(plot, x, y):
    return plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, y)))


def legend_top(legend):
    return (legend.height() - legend.heightForWidth(legend.width())) / 2


def test_draws_a_curve_for_each_sparseness_and_m(curves):
    assert [chart.title for chart in curves.chart_panel.charts] == ["M = 1", "M = 2", "M = 3"]
    plot = curves.chart_panel.lines[0]
    assert plot.getAxis("left").autoSIPrefixScale == 1  # 0.55 must not be labelled 550
    assert [series.label for series in plot.chart.series] == ["Classic NMF", "S_w = 0.6"]
    assert [level.label[:3] for level in plot.chart.references] == [
        "In ",
        "Aut",
        "Vec",
        "LSI",
        "Key",
        "Ran",
    ]
    point = plot.chart.series[1].points[0]
    assert point.low < point.y < point.high
    drawn = plot.grab().toImage().pixelColor(pixel_of(plot, point.x, point.y))
    assert drawn.name() == plot.chart.series[1].style.colour
    for each in curves.chart_panel.lines[:3]:
        bottom, top = each.viewRange()[1]
        heights = [point.y for series in each.chart.series for point in series.points]
        assert bottom < min(heights) < max(heights) < top
        assert max(heights) - min(heights) > (top - bottom) / 4


def test_the_method_in_use_is_a_line_at_the_score_that_evaluate_gives(demo, curves):
    (scored,) = demo.session.results.experiments.evaluation()(Progress()).results
    for chart in curves.chart_panel.charts:
        line = chart.references[0]
        assert line.label == "In use: Automatic"
        assert line.points[0].y == pytest.approx(scored.mean.e_ns)


def test_use_the_best_asks_before_it_makes_things_worse(demo, curves):
    demo.press("Edit Grid")
    curves.editor.sparseness.clear()
    demo.type(curves.editor.ranks, "1,2")
    assert "The method in use beats" in curves.chart_panel.cautions.text()
    before, best = demo.session.settings, curves.choices.best_of(curves.shown.results)
    demo.press("Use the Best")
    assert f"is {best.mean.e_ns:.3f} with Classic NMF" in demo.dialog().text()
    demo.press("Cancel")
    assert demo.session.settings == before
    demo.press("Use the Best")
    demo.press("Switch Anyway")
    assert demo.session.settings.annotation.method == "nmf"
    assert curves.chart_panel.charts[0].references[0].points[0].y == best.mean.e_ns

    demo.choose(demo.controls["method"], "random")
    demo.press("Use the Best")
    assert demo.dialog() is None and demo.session.settings.annotation.method == "nmf"


def test_a_click_on_a_worse_point_says_so(demo, curves):
    said, plot = [], curves.chart_panel.lines[0]
    demo.session.message_posted.connect(said.append)
    point = plot.chart.series[1].points[0]
    demo.click(plot, pixel_of(plot, point.x, point.y))
    assert f"worse than before. Normalised score E_ns is {point.y:.3f}" in said[0]


def test_a_point_that_wins_only_by_giving_more_words_is_not_an_improvement():
    def scored(method, neighbours, e_ns):
        scores = Scores(*[e_ns] * len(Scores._fields))
        return Result(AnnotationSettings(method), Decision(neighbours=neighbours), (scores,))

    in_use = InUse((scored("auto", None, 0.66), scored("auto", 3, 0.73)))
    assert "0.730 with Automatic (M = 3)" in in_use.loss_from(scored("nmf", 3, 0.7), "e_ns")
    assert in_use.loss_from(scored("nmf", 3, 0.74), "e_ns") == ""


@pytest.mark.parametrize("log", [False, True])
def test_zoom_and_hidden_series_reach_the_figure(demo, curves, tmp_path, monkeypatch, log):
    panel = curves.chart_panel
    if log:
        demo.click(curves.choices.log, QPointF(8, curves.choices.log.height() / 2))
    plot, fitted = panel.lines[0], panel.lines[0].viewRange()
    demo.click(panel.legend, QPointF(30, legend_top(panel.legend) + 8))
    assert [[s.label for s in chart.series] for chart in panel.charts] == [["S_w = 0.6"]] * 3
    point = plot.chart.series[0].points[0]
    scroll(plot.viewport(), QPointF(pixel_of(plot, plot.place(point.x), point.y)), 4)
    (left, right), (bottom, top) = plot.chart.zoom
    assert left < 3 < right < 12 and bottom < point.y < top
    assert plot.viewRange()[1] == pytest.approx([bottom, top]) and not panel.charts[1].zoom

    start = plot.viewport().rect().center()
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for step in (20, 40):
        QTest.qWait(20)
        QTest.mouseMove(plot.viewport(), start - QPoint(step, 0))
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=start - QPoint(40, 0))
    assert plot.chart.zoom.x[0] > left

    drawn, draw = [], charts._draw_lines
    monkeypatch.setattr(
        charts,
        "_draw_lines",
        lambda axes, *rest, **named: (drawn.append(axes), draw(axes, *rest, **named)),
    )
    save_figure(demo, plot, tmp_path / "zoomed.svg", monkeypatch, width=20)
    assert (drawn[-3].get_xlim(), drawn[-3].get_ylim()) == plot.chart.zoom
    text = svg_text(tmp_path / "zoomed.svg")
    assert "Sw=0.6" in text and "Classic NMF" not in text
    demo.press("Reset View")
    assert plot.viewRange() == fitted and len(plot.chart.series) == 2


def test_the_axis_can_be_logarithmic_or_the_sparseness(demo, curves):
    demo.click(curves.choices.log, QPointF(8, curves.choices.log.height() / 2))
    plot = curves.chart_panel.lines[0]
    low, middle, high = (pixel_of(plot, plot.place(p.x), p.y) for p in plot.chart.series[1].points)
    assert middle.x() - low.x() == pytest.approx(high.x() - middle.x(), abs=1)  # 3, 6 and 12
    assert plot.grab().toImage().pixelColor(low).name() == plot.chart.series[1].style.colour
    heights = [point.y for point in plot.chart.series[1].points]
    demo.choose(curves.choices.kind, "sparseness")
    assert [(s.label, s.points[0].x, s.points[0].y) for s in plot.chart.series] == [
        (f"r = {rank}", 0.6, y) for rank, y in zip((3, 6, 12), heights, strict=True)
    ]


def test_two_feature_types_share_a_scale_and_a_figure(demo, curves, tmp_path, monkeypatch):
    demo.session.set_options({"repeats": 1, "terms": 40})
    demo.choose(curves.second.choice, "sift")
    demo.wait_until(lambda: len(curves.chart_panel.charts) == 6)
    demo.choose(curves.choices.neighbours, (Decision(neighbours=1),))
    first, second = curves.chart_panel.charts
    assert (first.title, second.title) == ("Colour-texture, M = 1", "SIFT, M = 1")
    assert first.y_range == second.y_range and first.heights != second.heights
    save_figure(demo, curves.chart_panel.lines[0], tmp_path / "two.svg", monkeypatch, width=20)
    assert "Colour-texture and SIFT features · 1 grouped" in svg_text(tmp_path / "two.svg")
    plot, point = curves.chart_panel.lines[1], second.series[0].points[0]
    demo.click(plot, pixel_of(plot, point.x, point.y))
    assert demo.session.settings.features.features == "sift"
    assert curves.second.choice.value == "colour-texture"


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
    demo.choose(demo.controls["method"], "random")
    demo.press("Use the Best")
    best = max(heat.chart.results, key=lambda result: result.mean.e_ns)
    assert demo.session.settings.annotation.rank == best.settings.rank
    assert demo.session.bases.current and demo.session.bases.discovery is bases


def test_editing_the_grid_runs_only_new_points_and_explains_mistakes(demo, curves):
    kept, plot = len(demo.session.project.cells), curves.chart_panel.lines[0]
    point = plot.chart.series[0].points[-1]
    QTest.mouseMove(plot.viewport(), pixel_of(plot, point.x, point.y))
    assert f"{point.y:.3f}" in curves.chart_panel.detail.text()
    demo.press("Edit Grid")
    demo.type(curves.editor.ranks, "3,six")
    assert "'six'" in curves.editor.problem.text()
    demo.type(curves.editor.ranks, "3,900")
    assert "900 is too high" in curves.pages.explanation
    demo.type(curves.editor.ranks, "3:4")
    assert [point.x for point in curves.chart_panel.charts[0].series[0].points] == [3, 4]
    assert len(demo.session.project.cells) == kept + 2 * 3 * 3  # curves × splits × M
    assert f"{point.y:.3f}" not in curves.chart_panel.detail.text()
    assert "on the grid's edge" in curves.chart_panel.cautions.text()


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
    assert {
        result.settings.weighting for result in curves.shown.results if result.settings.rank
    } == {"none"}
    assert curves.shown.done == curves.shown.total


def test_exports_what_is_drawn(demo, curves, tmp_path, monkeypatch):
    demo.choose(curves.choices.kind, "precision-recall")
    right_click(demo, curves.chart_panel, "Copy Figure")
    assert QApplication.clipboard().image().width() > 1000
    monkeypatch.setattr(files, "choose_new_file", lambda _, title, name, kinds: tmp_path / name)
    curves.export.menu().actions()[1].trigger()
    demo.settle()
    rows = list(csv.DictReader((tmp_path / "precision-recall.csv").read_text().splitlines()))
    assert [row["method"] for row in rows[::3]] == ["vsm", "lsi", "prior", "random", "nmf", "nmfsc"]

    mine = tmp_path / "mine.pdf"
    for chosen, replaced in ((mine, True), (tmp_path / "mine", False)):
        mine.write_text("mine")
        monkeypatch.setattr(files, "choose_new_file", lambda *_, chosen=chosen: chosen)
        curves.export.menu().actions()[0].trigger()
        demo.choose(demo.dialog().kind, "pdf")
        demo.press("Save")
        assert mine.read_bytes().startswith(b"%PDF") == replaced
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
    assert drawn.getRgb() == pytest.approx(QColor(prior.style.colour).getRgb(), abs=20)
    command = demo.copied_command()
    rows = run_json(*command[:-1], tmp_path / "curve.png")["results"]
    assert sorted(row["e_ns"] for row in rows) == sorted(p.y for p in plot.chart.points)
    demo.click(plot, pixel_of(plot, point.x, point.y))
    assert demo.session.settings.annotation.method == "prior"
    demo.choose(curves.choices.kind, "curves")
    assert curves.chart_panel.charts[0].x_label == "Rank r"
