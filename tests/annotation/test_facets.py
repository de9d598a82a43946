"""A keyword in one branch must not sway the suggestions in another."""

import numpy as np
import pytest

import nmfexplorer
from nmfexplorer.annotation.suggestions.facets import split_facets
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.borrowed_model import borrowed_tagger
from nmfexplorer.session.session import Session
from tests.support import text_space
from tests.support.tagging import tinted_folder

PLACE = "Places|USA|Seattle"
RED, BLUE = range(0, 48, 4), range(1, 48, 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tinted_folder(tmp_path_factory.mktemp("tinted"), ["red", "blue", "green", "white"] * 12)


def opened(folder, **options):
    return Session.open(folder, Progress(), configure=lambda old: old.with_options(options))


def offers(session, but="Places"):
    found = session.results.keywords.suggestions()(Progress())
    each = (session.suggested(n, found) for n in range(len(session.photos)))
    return [[pair for pair in pairs if not pair[0].startswith(but)] for pairs in each]


@pytest.mark.parametrize("method", ["auto", "vsm"])
@pytest.mark.parametrize("branch", ["", "Subjects|"])
def test_places_and_events_on_any_batch_leave_every_subject_as_it_was(folder, branch, method):
    session, random = opened(folder, method=method), np.random.default_rng(0)
    session.tag(BLUE[:4], [f"{branch}lake"])
    session.tag(RED[:3], [f"{branch}poppy"])
    session.tag([2], remove=[f"{branch}lake"])
    before = offers(session)
    assert all(before[photo][0][0] == f"{branch}lake" for photo in BLUE[4:])
    for words in ([PLACE], ["Places", "Places|USA", PLACE], ["Events|Wedding", PLACE]):
        session.tag(random.choice(48, random.integers(5, 48), replace=False).tolist(), words)
        assert offers(session, ("Places", "Events")) == before
        session.undo()


@pytest.mark.parametrize("listed", [(), ("grass", "tomato")])
def test_a_place_leaves_the_words_that_are_suggested_by_name(tmp_path, monkeypatch, listed):
    text_space.install(monkeypatch)
    session = opened(text_space.painted_folder(tmp_path / "photos"), features="paint")
    keyword_edits.list_words(session, listed)
    before = offers(session)
    session.tag(range(12), [PLACE])
    assert offers(session) == before and any(("grass", None) in each for each in before[:12])
    keyword_edits.set_suggested(session, "Grass", False)
    assert not any(("grass", None) in each for each in offers(session))


def test_a_place_is_suggested_too_but_not_the_levels_above_one(folder):
    session = opened(folder)
    session.tag(BLUE[:6], [PLACE])
    session.tag(BLUE[6:10], ["Places|USA"])
    session.tag(RED[:4], ["poppy"])
    found = session.results.keywords.suggestions()(Progress())
    assert PLACE in dict(session.suggested(BLUE[-1], found))
    assert [word for word, _ in session.suggested(RED[-1], found)] == ["poppy"]
    assert "Places|USA" not in dict(session.suggested(BLUE[0], found, runners_up=True))
    assert found.answered[RED[0]] and not found.answered[BLUE[0]]


def test_a_branch_that_is_never_suggested_is_not_learnt_and_is_saved_so(folder, tmp_path):
    session = opened(folder)
    session.tag(BLUE[:4], ["lake"])
    before = offers(session)
    session.tag(range(30), ["1987", PLACE])
    for branch in ("1987", "places"):
        keyword_edits.set_suggested(session, branch, False)
    save_project(session, tmp_path / "saved.nmfx", Progress())
    session = Session.open(tmp_path / "saved.nmfx", Progress())
    assert offers(session, but=()) == before
    keyword_edits.rename_keywords(session, {"1987": ("1988",)})
    assert offers(session, but=()) == before
    keyword_edits.set_suggested(session, "lake", False)
    assert not any(offers(session, but=()))
    assert not any(words for _, words in session.results.keywords.predictions()(Progress()))


def test_a_saved_model_keeps_its_branches_apart(folder, tmp_path):
    session, found = opened(folder), []
    session.tag(BLUE[:4], ["Subjects|lake"])
    for name in ("plain.nmfx", "placed.nmfx"):
        session.keep_training_set(session.results.keywords.training_set_to_save()(Progress()))
        save_project(session, tmp_path / name, Progress())
        _, tagger = borrowed_tagger(
            tmp_path / name, None, lambda s: s, session.collection, None, None, Progress()
        )
        predicted = tagger.predict(session.photos, session.settings.decision, Progress())
        found.append(predicted.confidences[:, predicted.labels.column("Subjects|lake")])
        session.tag(range(30), [PLACE])
    assert np.array_equal(*found) and found[0][BLUE].min() > found[0][RED].max()


def test_a_number_of_words_counts_all_branches_together(folder):
    photos = nmfexplorer.open_collection(folder)
    photos._session.tag(BLUE[:4], ["lake", "water", PLACE, "Events|Trip"])
    assert {len(words) for words in nmfexplorer.annotate(photos, words=3).values()} == {3}


def test_who_counts_as_an_example_of_each_branch():
    lists = [["Nature|lake", "Nature|tree"], ["People|Gran", "sky"], ["people"], ["Nature|lake"]]
    flat, nature, people = split_facets(LabelMatrix.of(lists))
    assert flat.labels.words == ("people", "sky") and flat.answered.tolist() == [0, 1, 1, 0]
    assert nature.answered.tolist() == [1, 0, 0, 1] and people.lacking.tolist() == [1, 0, 0, 0]
    many = split_facets(LabelMatrix.of([[f"{root}|x"] for root in range(40)]))
    assert len(many) == 9 and sum(len(facet.labels.words) for facet in many) == 40
