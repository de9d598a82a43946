import io
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image

from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision
from nmfexplorer.evaluation import charts
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.export.charts import render_charts
from nmfexplorer.export.signatures import is_picture
from tests.support.figures import svg_text

ONE = Decision(neighbours=1)


def result(e_ns, method="nmfsc", **settings):
    return Result(AnnotationSettings(method, **settings), ONE, (Scores(*[e_ns] * 9),))


def grid(peak):
    return [
        result(0.5 + 0.1 * ((rank, level) == peak), rank=rank, sparseness=level)
        for level in (0.5, 0.7, 0.9)
        for rank in (5, 10, 20)
    ]


@pytest.mark.parametrize(
    ("peak", "edge"), [((10, 0.7), None), ((20, 0.7), "highest r"), ((10, 0.5), "lowest S_w")]
)
def test_a_best_point_on_the_edge_is_pointed_out(peak, edge):
    said = charts.cautions([*grid(peak), result(0.55, "vsm")], ONE)
    assert [f"({edge})" in each for each in said] == ([True] if edge else [])


def test_a_best_point_below_a_level_line_is_pointed_out():
    results = [*grid((10, 0.7)), result(0.61, "vsm"), result(0.1, "random")]
    assert charts.cautions(results, ONE) == ["below the Vector space line"]


def test_the_axis_fits_the_curves_and_far_levels_are_marked_at_its_edge():
    levels = [result(0.62, "vsm"), result(0.1, "random"), result(0.2, "prior"), result(0.9, "mmr")]
    chart = charts.rank_chart([*grid((10, 0.7)), *levels], ONE)
    bottom, top = chart.y_range
    assert 0.45 < bottom < 0.5 and 0.62 < top < 0.66
    marks = [(mark.text[0], mark.text[-5:], mark.row) for mark in chart.edge_marks]
    assert marks == [("↓", "0.100", 0), ("↓", "0.200", 1), ("↑", "0.900", 0)]
    assert "↓ Random: 0.100" in svg_text(io.BytesIO(render_charts([chart], "", "svg")))


def test_hiding_the_best_curve_refits_the_axis_and_rings_no_other_point():
    chart = charts.rank_chart(grid((10, 0.7)), ONE).without({"S_w = 0.7"})
    assert chart.best is None and chart.y_range == pytest.approx((0.5, 0.5), abs=0.01)


def test_a_series_has_one_colour_whatever_is_drawn_with_it():
    kept = [result(0.4, rank=5, sparseness=0.8), result(0.3, "vsm")]

    def colours(chart):
        lines = chart.series + chart.references
        return {s.points[0].result: s.style.colour for s in lines if s.points[0].result in kept}

    drawn = [
        charts.rank_chart(kept, ONE),
        charts.rank_chart([result(0.2, "lsi", rank=3), *grid(None), *kept], ONE),
        charts.learning_chart(kept[::-1]),
        charts.precision_recall_chart(charts.best_of_each_method(kept)),
    ]
    assert len(colours(drawn[0])) == 2
    assert all(colours(chart) == colours(drawn[0]) for chart in drawn)
    methods = charts.learning_chart([result(0.1, name) for name in ANNOTATORS])
    assert len({series.style for series in methods.series}) == len(ANNOTATORS)


def test_a_chart_has_its_size_and_its_caption_as_text():
    chart = charts.rank_chart(grid((10, 0.7)), ONE)
    files = {
        kind: render_charts([chart], "$1 & <2> $3", kind, (12.7, 10.16), 100)
        for kind in ("png", "pdf", "svg")
    }
    assert all(is_picture(io.BytesIO(content)) for content in files.values())
    assert Image.open(io.BytesIO(files["png"])).size == (500, 400)
    assert b"/FontFile2" in files["pdf"]
    text = svg_text(io.BytesIO(files["svg"]))
    assert "$1 & <2> $3" in text and "Sw=0.7" in text and "_" not in text


def test_drawing_for_another_thread_opens_no_more_fonts():
    def fonts_after_drawing():
        render_charts([charts.rank_chart(grid(None), ONE)], "", "png", (8, 6), 50)
        return sum(file.path.endswith(".ttf") for file in psutil.Process().open_files())

    before = fonts_after_drawing()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(fonts_after_drawing).result() <= before
