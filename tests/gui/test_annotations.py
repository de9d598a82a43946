"""Finding a split's mistakes, asking why, and making figures of them."""

from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nmfexplorer.gui.kit import files
from tests.support import text_space
from tests.support.cli import run_json
from tests.support.figures import right_click, save_figure, svg_text


@pytest.fixture
def view(demo):
    view = demo.view("annotations")
    demo.choose(demo.controls["method"], "vsm")
    return view


def mistakes(predictions):
    """Each test photo's wrong keywords and its missed ones."""
    return [
        (
            {word for word, mark, _ in predictions.marked(row) if mark == "wrong"},
            {word for word, found in predictions.true_words(row) if not found},
        )
        for row in range(len(predictions.photos))
    ]


def open_first_row(driver, view, table, tab):
    driver.click(view.tabs.tabBar(), view.tabs.tabBar().tabRect(tab).center())
    row = table.rows[0]
    driver.click(table, table.visualRect(table.model().index(0, 0)).center())
    QTest.keyClick(table, Qt.Key.Key_Return)
    assert driver.settle() and view.rows.isVisible()
    return row


def click_chip(driver, rows, word):
    chips = rows.chips(rows.cell_area(0), rows.items[0])
    driver.click(rows, next(place for _, chip, place in chips if chip.word == word).center())


def test_filters_tables_and_reasons_agree_with_the_marks(demo, view):
    (predictions,), reasons = view.predicting.result, demo.inspector.reasons
    marks, training = mistakes(predictions), predictions.tried.trial.split.train
    for side, outcome in enumerate(("wrong", "missed")):
        ((word, count),) = Counter(w for each in marks for w in sorted(each[side])).most_common(1)
        demo.type(view.filters.text, word)
        demo.choose(view.filters.outcome, outcome)
        assert view.rows.items == [row for row, each in enumerate(marks) if word in each[side]]
        (listed,) = view.keywords.rows
        assert getattr(listed, outcome) == count
        assert listed.training == sum(word in demo.session.keywords(p) for p in training)
        click_chip(demo, view.rows, word)
        assert reasons.title.text() == f"Why {'not ' * side}“{word}”"
        nearest = reasons.sums[0].parts.items[0].photo
        assert [nearest] == predictions.neighbours(view.rows.items[0], 1)
        assert (word in demo.session.keywords(nearest)) == (outcome == "wrong")

    demo.choose(reasons.method, "random")
    assert "Random gives no reason" in reasons.verdict.text() and not reasons.sums
    assert not demo.inspector.viewer.colour_bar.isVisible()
    demo.choose(reasons.method, "auto")
    assert reasons.sums[0].title.text() == "Log odds"
    source = reasons.sums[1].parts.items[0].photo
    demo.inspector._scrolling.ensureWidgetVisible(reasons.sums[1])
    demo.click_cell(reasons.sums[1].parts, 0)
    assert demo.session.place.photo == source and not reasons.isVisible()

    demo.type(view.filters.text, "no such word")
    demo.press("Show All")
    pairs = Counter((m, w) for wrong, missed in marks for w in wrong for m in missed)
    assert {(row.missed, row.wrong): row.photos for row in view.confusions.rows} == pairs
    pair = open_first_row(demo, view, view.confusions, 2)
    assert len(view.rows.items) == pair.photos
    assert all(pair.wrong in marks[r][0] and pair.missed in marks[r][1] for r in view.rows.items)

    demo.choose(view.filters.outcome, "any")
    folder = open_first_row(demo, view, view.folders, 3)
    shown = [demo.session.photos[photo] for photo in predictions.photos[view.rows.items]]
    assert [photo.folder for photo in shown] == [folder.folder] * folder.tested
    assert folder.e_ns == pytest.approx(np.mean(predictions.by_photo.e_ns[view.rows.items]))
    assert sum(row.true for row in view.keywords.rows) == sum(len(p.keywords) for p in shown)

    next(action for action in view.others.actions() if action.data() == "prior").trigger()
    demo.settle()
    methods = Counter(row.method for row in view.keywords.rows)
    assert methods["Vector space"] == methods["Keyword frequency"] > 0


def test_figures_name_their_data_features_and_split(demo, view, tmp_path, monkeypatch):
    rows, (predictions,) = view.rows, view.predicting.result
    source = "40 photos · Colour-texture features · grouped 50:50 split 1, seed 0"
    paths = [demo.session.photos[photo].path for photo in predictions.photos]
    right_click(demo, rows, "Copy Figure", rows.cell_area(0).center().toPoint())
    assert QApplication.clipboard().image().width() > rows.width()
    save_figure(demo, rows, tmp_path / "row.svg", monkeypatch, rows.cell_area(1).center().toPoint())
    assert all(each in svg_text(tmp_path / "row.svg") for each in (paths[1], "Vector space"))

    for row in (0, 2):
        corner = rows.cell_area(row).adjusted(30, 30, 0, 0).topLeft()
        demo.click(rows, corner, Qt.KeyboardModifier.ControlModifier)
    monkeypatch.setattr(files, "choose_new_file", lambda *_: tmp_path / "sheet.svg")
    demo.press("Make Figure")
    demo.press("Save")
    text = svg_text(tmp_path / "sheet.svg")
    assert source in text and [path in text for path in paths[:3]] == [True, False, True]
    assert all(word in text for word, _, _ in predictions.marked(2))

    word = predictions.marked(0)[0][0]
    click_chip(demo, rows, word)
    save_figure(demo, demo.inspector.viewer.canvas, tmp_path / "why.svg", monkeypatch)
    text = svg_text(tmp_path / "why.svg")
    assert source in text and f"Support for “{word}” by Vector space" in text
    assert demo.inspector.viewer.colour_bar.title in text


def test_the_open_vocabulary_lets_unseen_words_be_given(driver, tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    folder = text_space.painted_folder(tmp_path / "paint")
    lines = [f"{n:02}.png,{'sky,train' if 4 <= n < 8 else 'grass,test'}" for n in range(8)]
    (folder / "labels.csv").write_text("\n".join(["image,keywords,split", *lines]))
    view = driver.open(folder).view("annotations")
    assert not view.open_vocabulary.isEnabled()
    driver.session.change("features", "paint")
    driver.session.change("words", 2)
    driver.choose(view.kind, "given")
    assert view.predicting.result[0].scores.recall == 0
    driver.click(view.open_vocabulary, view.open_vocabulary.rect().adjusted(8, 8, 0, 0).topLeft())
    recall = view.predicting.result[0].scores.recall
    assert recall > 0 and "open vocabulary" in view.summary.text()
    assert run_json(*driver.copied_command())["results"][0]["recall"] == recall
