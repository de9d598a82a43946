"""The window while the photos are being read."""

import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest

from nmfexplorer.gui.kit import pointer
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.state.models import remember_models_answer
from nmfexplorer.project.archive import read_project
from nmfexplorer.runtime.pool import job_count
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import rank_advice
from nmfexplorer.session.reading.stream import spread_order
from nmfexplorer.session.session import Session
from tests.support.collections import read
from tests.support.slow_reading import THINGS, Gate, albums


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return albums(tmp_path_factory.mktemp("albums") / "photos")


@pytest.fixture
def gate(window, folder, monkeypatch, tmp_path):
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "cache"))
    remember_models_answer(True)
    gate = Gate(monkeypatch)
    gate.allow(32, spread_order(read(folder).photos))
    QCursor.setPos(window.mapToGlobal(QPoint(5, 5)))
    yield gate
    gate.allow()
    assert window.workers.wait(60)


@pytest.fixture
def reading(driver, gate, folder):
    """The window with three bases from the first 32 of 150 photos. Reading is stuck there."""
    driver.window.opener.open(folder)
    driver.wait_until(lambda: driver.session and driver.window.explorer.built)
    driver.session.set_options({"rank": 3, "terms": 20}, "discovery")
    driver.wait_until(
        lambda: shown(driver) == 32 and driver.session.bases.discovery.bases.rank == 3
    )
    driver.wait_until(lambda: not driver.session.names.task.stale)
    rest(driver)
    return driver


def shown(driver):
    found = driver.session.bases.discovery
    return len(found.seen) if found else 0


def rest(driver, seconds=0.15):
    end = time.monotonic() + seconds
    driver.wait_until(lambda: time.monotonic() > end)


def go(driver, view):
    driver.session.navigation.go(view=view)
    rest(driver)
    return driver.window.explorer.view


def colour(driver, identity):
    """The folder of the photo that has most of a basis."""
    bases = driver.session.bases
    return driver.session.photos[bases.discovery.photos_with(bases.basis_of(identity))[0]].folder


def colours(driver):
    return [colour(driver, card.identity) for card in driver.window.explorer.view.cards.items]


def test_bases_say_what_they_are_from_keep_their_places_and_end_as_a_script_finds_them(
    reading, gate, folder
):
    session, view = reading.session, reading.window.explorer.view
    assert "Provisional: from 32 of 150 photos" in view.notice.text
    assert " of 150" in reading.window.status.stage.text()
    places = colours(reading)
    assert [card.title.split()[1].rstrip("?") for card in view.cards.items] == [
        THINGS[c] for c in places
    ]
    assert sorted(places) == ["blue", "green", "red"]
    assert session.project.tracker is None and not session.project.runs
    gate.allow(64)
    reading.wait_until(lambda: "from 64 of 150" in view.notice.text)
    assert colours(reading) == places
    gate.allow()
    reading.settle()
    assert "fitted on all 150 photos" in view.notice.text and colours(reading) == places
    script = Session.open(folder, Progress(), configure=lambda _: session.project.settings)
    direct, saved = script.results.bases.discovery()(Progress()), session.project.tracker.discovery
    assert np.array_equal(saved.bases.W, direct.bases.W)
    assert np.array_equal(saved.bases.H, direct.bases.H)
    assert set(gate.extracted.values()) == {1}


def test_a_name_and_tags_given_early_outlast_quitting_and_land_where_they_were_meant(
    reading, gate, folder
):
    session, view = reading.session, reading.window.explorer.view
    identity = view.cards.items[colours(reading).index("green")].identity
    session.navigation.go(identity=identity)
    rest(reading)
    QTest.keyClicks(view.detail.name, "lawn")
    QTest.keyClick(view.detail.name, Qt.Key.Key_Return)
    session.tag([0, 149], ["mine"])
    go(reading, "review")
    reading.wait_until(lambda: session.suggestions.result)
    rest(reading)
    path = session.autosave.path
    reading.window.opener.close()
    gate.allow(70)
    reading.wait_until(lambda: not reading.window.workers.busy)
    project = read_project(path)[0]
    assert project.tracker is None and project.training is None

    reading.window.opener.open(folder)
    reading.wait_until(lambda: reading.session and shown(reading) >= 32)
    assert colour(reading, identity) == "green"
    gate.allow()
    reading.settle()
    assert reading.session.edits.names == {identity: "lawn"}
    assert colour(reading, identity) == "green"
    assert reading.session.keywords(0) == reading.session.keywords(149) == ("mine",)
    assert set(gate.extracted.values()) == {1}


def test_search_and_review_work_on_what_has_been_read_and_a_selection_stays(reading, gate):
    assert gate.hub.texts  # so the network for words is loaded before the first search
    session, view = reading.session, go(reading, "collection")
    QTest.keyClicks(view.search, "very red")
    QTest.keyClick(view.search, Qt.Key.Key_Return)
    reading.wait_until(lambda: "Provisional: from 32 of 150" in view.notice.text)
    first = list(view.grid.items)
    assert len(first) == 32 and {session.photos[p].folder for p in first[:10]} == {"red"}
    reading.click_cell(view.grid, 1, settle=False)
    gate.allow(64)
    offer = view.notice._next_step.widget
    reading.wait_until(lambda: shown(reading) == 64 and not view.refresh_due)
    reading.wait_until(lambda: offer.isVisible() and offer.text() == "Update")
    assert view.grid.items == first and view.grid.selected_items() == [first[1]]
    reading.click(offer, settle=False)
    reading.wait_until(lambda: len(view.grid.items) == 64)

    review = go(reading, "review")
    reading.wait_until(lambda: review.by_photo.page is not None and "64 of" in review.notice.text)
    photo = review.by_photo.page
    assert THINGS[session.photos[photo].folder] in [
        line.word for line in review.by_photo.checklist.items
    ]
    gate.allow()
    reading.settle()
    assert review.by_photo.page == photo and "of 150 photos tagged" in review.notice.text
    go(reading, "collection")
    reading.settle()
    assert len(view.grid.items) == 150 and "Provisional" not in view.notice.text


def test_newer_bases_wait_until_the_pointer_rests(reading, gate, monkeypatch):
    monkeypatch.setattr(pointer, "_SECONDS_AT_REST", 1000)
    cards, bases = reading.window.explorer.view.cards, reading.session.bases
    QCursor.setPos(cards.mapToGlobal(QPoint(60, 60)))
    gate.allow()
    reading.wait_until(lambda: bases.task.state is State.DONE)
    rest(reading, 0.3)
    assert shown(reading) == 32 and not bases.current and reading.session.project.tracker is None
    QCursor.setPos(reading.window.mapToGlobal(QPoint(5, 5)))
    reading.settle()
    assert bases.current and reading.session.project.tracker is bases.tracker


def test_an_opened_basis_stays_until_it_is_updated_or_closed(reading, gate):
    session, view = reading.session, reading.window.explorer.view
    session.navigation.go(identity=view.cards.items[0].identity)
    rest(reading)
    gate.allow(64)
    reading.wait_until(lambda: "Bases from more are ready" in view.notice.text)
    assert shown(reading) == 32
    reading.click(view.notice._next_step.widget, settle=False)
    assert shown(reading) == 64
    gate.allow()
    reading.settle()
    assert shown(reading) == 64 and session.project.tracker is None
    reading.click(view.detail.all_bases)
    assert "fitted on all 150" in view.notice.text and session.project.tracker


def test_newer_suggestions_wait_until_the_pointer_rests(reading, gate, monkeypatch):
    session, view = reading.session, go(reading, "collection")
    reading.wait_until(lambda: "Suggestions from 32 of 150" in view.notice.text)
    first = session.suggestions.result
    monkeypatch.setattr(pointer, "_SECONDS_AT_REST", 1000)
    QCursor.setPos(view.grid.mapToGlobal(QPoint(60, 60)))
    gate.allow()
    reading.wait_until(lambda: session.bases.held_back and not reading.window.workers.busy)
    rest(reading, 0.3)
    assert session.suggestions.result is first
    QCursor.setPos(reading.window.mapToGlobal(QPoint(5, 5)))
    reading.wait_until(lambda: "Suggestions" not in view.notice.text)
    reading.settle()
    assert all(session.suggested(p, session.suggestions.result, guess=True) for p in range(150))


def test_views_that_need_every_photo_say_so(reading):
    reading.session.tag(range(0, 150, 5), ["mine"])
    for name in ("factorisation", "curves", "annotations"):
        pages = go(reading, name).pages
        reading.wait_until(lambda pages=pages: "needs every photo" in pages.explanation)


def test_a_slider_answers_from_the_portion_and_cancel_and_resume_lose_nothing(reading, gate):
    session, view = reading.session, reading.window.explorer.view
    session.navigation.go(identity=view.cards.items[0].identity)
    QTest.keyClick(reading.controls["discovery.rank"].slider, Qt.Key.Key_Right)
    reading.wait_until(lambda: len(view.cards.items) == 4)
    assert shown(reading) == 32
    session.navigation.go(identity=None)
    reading.click(reading.window.status.cancel, settle=False)
    gate.allow()
    reading.settle()
    session.name_basis(view.cards.items[0].identity, "first")
    reading.settle()
    assert "Reading was cancelled" in view.notice.text and gate.photos < 64
    reading.press("Resume")
    assert session.bases.current and session.bases.discovery.bases.rank == 4
    assert gate.photos == 150 and set(gate.extracted.values()) == {1}


def test_reading_pauses_for_what_the_user_asks(reading, gate):
    answered, task = threading.Event(), reading.session.task(reading.session)
    task.request(lambda _: answered.wait(30))
    gate.allow()
    rest(reading, 1)
    assert gate.photos <= 32 + job_count()  # those that were begun
    answered.set()
    reading.settle()
    assert gate.photos == 150


def test_a_hidden_view_stops_computing_and_carries_on_when_it_is_shown(demo, monkeypatch):
    running, may_end, real = [], threading.Event(), rank_advice.advise

    def advise(documents, fit, progress, highest):
        running.append(True)
        try:
            while not may_end.wait(0.01):
                progress.check()
        finally:
            running.pop()
        return real(documents, fit, progress, 3)

    monkeypatch.setattr(rank_advice, "advise", advise)
    runs = demo.view("runs")
    runs.tabs.setCurrentWidget(runs.advice)
    demo.wait_until(lambda: running)
    demo.view("collection")  # which returns once the window is idle
    assert not running
    may_end.set()
    demo.view("runs")
    assert runs.advice.shown is not None
