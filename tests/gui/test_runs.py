"""The Runs view, with real clicks."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from nmfexplorer.project.results import RunScores
from nmfexplorer.project.settings import TASKS
from nmfexplorer.session.bases import rank_advice
from tests.support.cli import run_json
from tests.support.collections import synthetic_folder
from tests.support.driver import colours_in
from tests.support.figures import save_figure, svg_text


def page(driver, name, settle=True):
    view = driver.view("runs")
    wanted, bar = getattr(view, name), view.tabs.tabBar()
    driver.click(bar, bar.tabRect(view.tabs.indexOf(wanted)).center(), settle=settle)
    return wanted


def listed(history):
    """The table as shown: a dictionary for each row."""
    model = history.table.model()
    titles = [model.headerData(c, Qt.Orientation.Horizontal) for c in range(model.columnCount())]
    return [
        {title: model.index(row, column).data() for column, title in enumerate(titles)}
        for row in range(model.rowCount())
    ]


def click_run(driver, history, rank, **options):
    row = [run["r"] for run in listed(history)].index(rank)
    table = history.table
    driver.click(table, table.visualRect(table.model().index(row, 0)).center(), **options)


def set_rank(driver, rank, task="discovery"):
    driver.type(driver.controls[f"{task}.rank"].box, str(rank))


def set_ranks(driver, rank):
    """Of both tasks in one step, which makes one run."""
    driver.session.set_options({"rank": rank})
    driver.settle()


def run_copied_command(driver):
    return run_json(*driver.copied_command())


def test_a_researcher_finds_the_best_settings_and_they_are_there_after_reopening(
    demo, tmp_path, monkeypatch
):
    advice = page(demo, "advice")
    suggested, points = advice.shown.suggested, advice.shown.points
    assert advice.heading.text() == f"Suggested rank: {suggested}"
    drawn = advice.errors.listDataItems()[0].getData()
    np.testing.assert_allclose(drawn, [[p.rank for p in points], [p.error for p in points]])
    assert run_copied_command(demo)["suggested"] == suggested
    save_figure(demo, advice.errors, tmp_path / "advice.svg", monkeypatch)
    assert f"Suggested: r = {suggested}" in svg_text(tmp_path / "advice.svg")
    demo.session.set_options({"method": "nmf", "rank": 2})
    demo.settle()
    demo.click(advice.use)
    assert demo.session.bases.discovery.bases.rank == suggested > 6
    assert not advice.use.isEnabled()
    set_ranks(demo, 6)
    set_ranks(demo, 3)

    history = page(demo, "history")
    assert [run["r"] for run in listed(history)] == ["3", "6", str(suggested), "2", "20"]
    click_run(demo, history, "2")
    click_run(demo, history, "6", modifier=Qt.KeyboardModifier.ControlModifier)
    demo.click(history.compare)
    comparison = demo.window.explorer.view.comparison
    assert comparison.isVisible()
    verdict = comparison.verdict.text()
    assert "paired over 10 shared splits" in verdict
    assert {pair.second for pair in comparison.pairs.items} - {None} == set(range(6))
    assert min(colours_in(comparison.pairs), colours_in(comparison.changes)) > 500
    printed = run_copied_command(demo)["keywords"]
    assert f"{printed['test']['difference']:+.3f} ± {printed['test']['margin']:.3f}" in verdict
    for grid, words in ((comparison.pairs, "r = 6"), (comparison.changes, "split 1")):
        save_figure(
            demo, grid, tmp_path / "card.svg", monkeypatch, grid.cell_area(0).center().toPoint()
        )
        assert words in svg_text(tmp_path / "card.svg")
    changed = [demo.session.photos[change.photo].path for change in comparison.changes.items]
    assert changed == [each["image"] for each in printed["changed"]]

    page(demo, "history")
    scores = {run["r"]: run["E_ns"] for run in listed(history)}
    assert (scores["2"], scores["3"]) == (f"{printed['a']['e_ns']:.3f}", "")
    click_run(demo, history, str(suggested))
    demo.click(history.restore)
    assert demo.controls["discovery.rank"].box.value() == suggested

    demo.session.navigation.go(view="bases", identity=demo.session.bases.tracker.identities[1])
    demo.settle()
    demo.type(demo.window.explorer.view.detail.name, "the second")
    before = listed(page(demo, "history"))

    demo.menu("close")
    monkeypatch.delattr(rank_advice, "advise")  # it must come from the project
    recent = demo.window.welcome.recent
    demo.click(recent, recent.visualItemRect(recent.item(0)).center())
    assert listed(page(demo, "history")) == before
    assert page(demo, "advice").shown.points == points
    assert demo.session.basis_title(1).endswith("the second")
    history = page(demo, "history")
    click_run(demo, history, "2")
    click_run(demo, history, "6", modifier=Qt.KeyboardModifier.ControlModifier)
    demo.click(history.compare)
    assert demo.window.explorer.view.comparison.verdict.text() == verdict
    project = demo.session.autosave.path
    assert run_json("compare", project, "--a", "run=2", "--b", "run=4")["keywords"] == printed


def test_runs_can_be_scored_and_sorted(demo):
    demo.view("runs")
    demo.choose(demo.controls["method"], "nmf")
    for rank in (10, 30, 2):
        set_rank(demo, rank, "annotation")
    history = page(demo, "history")
    assert [run["r (keywords)"] for run in listed(history)] == ["2", "30", "10", *["default"] * 2]
    demo.click(history.score)
    assert "1 run could not be scored. A rank of 30 is too high" in history.notice.text
    header = history.table.horizontalHeader()
    column = list(listed(history)[0]).index("E_ns")
    demo.click(header, QPointF(header.sectionViewportPosition(column) + 20, 8))
    scores = [float(run["E_ns"]) for run in listed(history) if run["E_ns"]]
    assert len(set(scores)) == 4
    assert scores in (sorted(scores), sorted(scores, reverse=True))


def test_a_score_from_before_a_keyword_edit_is_marked_until_it_is_measured_again(demo):
    demo.session.set_options({"method": "vsm", "repeats": 1})
    demo.settle().view("annotations")
    history = page(demo, "history")
    demo.click(history.score)

    def marked():
        demo.settle()
        return {title for title, text in listed(history)[0].items() if "†" in text}

    assert not marked() and not history.score.isEnabled()
    demo.session.tag([0], ["zebra"])
    assert marked() == {"E_ns", "E_ns, one split"} and "†" in history.notice.text
    demo.session.undo()
    assert not marked()
    demo.session.redo()
    project = demo.session.autosave.path
    demo.menu("close")
    history = page(demo.open(project), "history")
    assert marked() == {"E_ns", "E_ns, one split"}
    demo.click(history.score)
    assert marked() == {"E_ns, one split"}


def test_the_verdict_warns_when_the_higher_score_comes_with_more_words(demo):
    for count in (1, 2):
        demo.session.set_options({"method": "vsm", "repeats": 2, "words": count})
        demo.settle()
    verdict = page(demo, "comparison").verdict.text()
    assert "A gives 1.0 words a photo, with precision" in verdict
    assert "B gives more words" in verdict


def test_the_slider_marks_the_sparseness_of_a_free_fit(demo):
    demo.view("runs")
    slider, W = demo.controls["discovery.sparseness"], demo.session.bases.discovery.bases.W
    root = len(W) ** 0.5
    natural = np.mean((root - W.sum(axis=0) / np.linalg.norm(W, axis=0)) / (root - 1))
    assert slider.mark.fraction == pytest.approx(natural, abs=1e-4)
    demo.session.set_options({"sparseness": 0.3, "rank": 4, "method": "nmfsc"}, "annotation")
    demo.session.set_options({"sparseness": 0.3, "rank": 4}, "discovery")
    marked = demo.settle() and slider.mark.fraction
    assert 0.4 < demo.controls["annotation.sparseness"].mark.fraction < 1
    demo.click(slider.tick, QPointF(8, slider.tick.height() / 2))
    assert demo.session.bases.discovery.bases.sparseness[0] == pytest.approx(marked, abs=1e-12)
    assert marked != pytest.approx(natural)


def test_says_why_the_rank_changed_no_keyword(demo):
    comparison = page(demo, "comparison")
    assert "Nothing to compare" in comparison.pages.explanation
    set_rank(demo, 4)
    assert "the same keywords" in comparison.verdict.text()
    assert "only in how the bases are found" in comparison.keywords_pages.explanation


def test_convergence_is_drawn_as_it_runs_with_the_sparseness_reached(demo):
    set_rank(demo, 5)
    convergence = page(demo, "convergence")
    lengths = []
    demo.session.bases.passed.connect(lambda _: lengths.append(len(convergence.live)))
    demo.session.set_options({"sparseness": 0.7, "solver": "hoyer"}, "discovery")
    demo.settle()
    errors = demo.session.bases.discovery.bases.errors
    assert lengths == list(range(1, len(errors) + 1))
    assert "S_w = 0.700" in convergence.summary.text()
    earlier, latest = convergence.plot.listDataItems()
    assert "HALS" in earlier.name()
    assert tuple(latest.getData()[1]) == pytest.approx(errors)
    demo.session.change("discovery.solver", "multiplicative-kl")
    demo.settle()
    assert len(convergence.plot.listDataItems()) == 1


def test_cancelled_advice_can_be_resumed(demo):
    advice = page(demo, "advice", settle=False)
    demo.wait_until(lambda: advice.shown is not None)
    demo.window.workers.cancel_all()
    demo.settle()
    assert "Cancelled" in advice.notice.text
    assert not advice.use.isEnabled()
    demo.press("Resume")
    assert advice.shown.suggested


def test_every_page_copes_with_one_photo_and_no_keywords(driver, tmp_path):
    folder = tmp_path / "one"
    folder.mkdir()
    photo = next(synthetic_folder(tmp_path / "scenes", 2).rglob("*.jpg"))
    photo.rename(folder / photo.name)
    driver.open(folder)
    driver.session.set_options({"weighting": "none", "discovery": "nmf"})
    driver.settle()
    assert "at least 5" in page(driver, "advice").pages.explanation
    assert "No keywords" in page(driver, "comparison").keywords_pages.explanation
    assert not page(driver, "history").score.isVisible()
    assert "Sparseness reached" in page(driver, "convergence").summary.text()


@pytest.mark.parametrize(
    ("option", "noun"),
    [("method", "annotation method"), ("discovery", "discovery method"), ("features", "feature")],
)
def test_a_run_with_a_missing_part_is_listed_and_says_why_it_cannot_be_used(demo, option, noun):
    settings = demo.session.settings
    gone = settings.with_options({option: "gone", "discovery.rank": 4}, checked=False)
    demo.session.record(RunScores(gone, {"error": 0.5}))
    project = demo.session.autosave.path
    demo.menu("close")
    history = page(demo.open(project), "history")
    assert {"2  (not installed)", "gone", "0.500"} <= {*listed(history)[0].values()}

    def explains(text):
        return noun in text and "'gone', which is not installed" in text

    click_run(demo, history, "4")
    demo.click(history.restore)
    assert explains(demo.dialog().text()) and demo.session.project.settings == settings
    demo.dialog().close()
    demo.click(history.score)
    assert explains(history.notice.text) == (option != "discovery")
    assert listed(history)[1]["E_ns"]
    demo.click(history.compare)
    comparison = demo.window.explorer.view.comparison
    assert explains(comparison.bases_pages.explanation) == (option != "method")
    assert explains(comparison.keywords_pages.explanation) == (option != "discovery")


def test_runs_are_named_in_the_words_of_the_controls(demo):
    demo.view("runs")
    demo.choose(demo.controls["method"], "nmf")
    history = page(demo, "history")
    assert [run["Keywords by"] for run in listed(history)][:2] == ["Classic NMF", "Automatic"]
    names = {demo.controls[f"{task}.rank"].box.accessibleName() for task in TASKS}
    assert names == {"Rank r", "Keyword rank r"}
    comparison = page(demo, "comparison")
    assert "Keywords by Classic NMF" in comparison.second.currentText()
    assert comparison.second.width() > 0.9 * comparison.width()


def test_history_gives_the_rank_as_a_number_and_the_factorisations_own_figure(demo):
    heading = demo.view("factorisation").figures[0][0].text()
    demo.view("runs")
    (run,) = listed(page(demo, "history"))
    assert (run["r"], f"{run['V rebuilt']} of V rebuilt") == ("20", heading)
