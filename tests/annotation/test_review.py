from dataclasses import replace

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.background import background_photos
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.suggestions import review
from nmfexplorer.annotation.suggestions.facets import training_examples
from nmfexplorer.annotation.suggestions.prediction import Tagger, suggest
from nmfexplorer.features.graph import build_graph, centred
from nmfexplorer.keywords.answers import NO_ANSWER
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.matching import Matcher
from nmfexplorer.search.query import Query
from tests.support.tagging import photo

SCENES = ("sea", "hill", "town", "snow")
KINDS = np.arange(80) % 4
ROWS = unit_rows(np.eye(4, 30)[KINDS] + np.random.default_rng(0).random((80, 30)) / 8).astype("f4")
OBSERVATIONS = Observations(sparse.csc_array(ROWS.T), ROWS)
GRAPH = build_graph(centred(ROWS), 25, Progress())


def photos_tagged(positions):
    return [photo(str(n), *[SCENES[KINDS[n]]] * (n in positions)) for n in range(80)]


def learnt(photos, rejections=()):
    labels = LabelMatrix.of([each.keywords for each in photos], rejections)
    everything, settings = Examples(OBSERVATIONS, labels), AnnotationSettings()
    training, positions = training_examples(everything, settings)
    tagger = Tagger.fit(training, settings, Progress()) if labels.words else None
    return suggest(everything, tagger, positions, Decision(), Progress())


def test_with_no_keywords_the_queue_tours_every_kind_of_scene():
    order = review.informative_photos(learnt(photos_tagged([])), GRAPH)
    assert sorted(KINDS[order[:4]]) == [0, 1, 2, 3]
    assert sorted(order) == list(range(80))


def test_the_scene_that_nobody_has_tagged_comes_first():
    tagged = [n for n in range(24) if KINDS[n] != 2]
    order = review.informative_photos(learnt(photos_tagged(tagged)), GRAPH)
    assert KINDS[order[0]] == 2
    assert not {*order[:62]} & {*tagged}


def test_one_answer_is_enough_to_start_suggesting():
    photos = photos_tagged([0])
    assert [word for word, _ in learnt(photos).of(4, photos[4], NO_ANSWER)] == ["sea"]


def test_answered_suggestions_close_at_once():
    photos = photos_tagged(range(40))
    suggestions = learnt(photos)
    listed = replace(photos[41], suggestions=("Hill", "listed"))
    (word, chance), imported = suggestions.of(41, listed, NO_ANSWER)
    assert (word, imported) == ("hill", ("listed", None)) and chance > 0.5
    assert suggestions.of(41, listed, NO_ANSWER.updated(["HILL"], ["listed"])) == ()
    assert {*review.confident_photos(suggestions)} == {*range(40, 80)}


def test_a_rejection_weighs_more_than_silence():
    photos = [photo(str(n), "day", *["sea"] * (n < 12 and n % 4 == 0)) for n in range(40)]
    photos += photos_tagged([])[40:]
    rejections = [["sea"] * (n in range(12, 40, 4)) for n in range(80)]
    silent, said = learnt(photos), learnt(photos, rejections)
    assert said.confidences[40::4, 1].mean() < silent.confidences[40::4, 1].mean()


def test_wrong_and_missing_keywords_are_found():
    photos = photos_tagged(range(80))
    photos[5] = replace(photos[5], keywords=("sea",))
    suggestions = learnt(photos)
    assert [question[:2] for question in review.doubtful_keywords(suggestions)] == [(5, "sea")]
    assert review.keyword_candidates(suggestions, "hill", informative=False)[0].photo == 5
    assert review.keyword_candidates(suggestions, "renamed since", informative=True) == []


def test_a_search_for_a_suggested_keyword_scores_photos_by_its_confidence():
    photos = photos_tagged(range(40))
    suggestions = learnt(photos)
    catalogue, query = Catalogue(photos, Labelling().answer, suggestions), Query("?Sea")
    matches = Matcher(catalogue, {}).match(query)
    found = np.sort(matches.best_first())
    assert found.tolist() == list(range(40, 80, 4))
    chances = suggestions.confidences[found, suggestions.labels.words.index("sea")]
    assert np.array_equal(matches.scores[found], chances)


def test_tagging_one_kind_of_scene_does_not_spread_its_word_everywhere():
    suggestions = learnt(photos_tagged(range(0, 60, 4)))
    assert np.flatnonzero(suggestions.offered[:, 0]).tolist() == list(range(60, 80, 4))
    assert suggestions.confidences[KINDS != 0].max() < 0.5


def test_nor_does_tagging_half_of_the_photos_in_two_batches():
    suggestions = learnt(photos_tagged([n for n in range(76) if KINDS[n] < 2]))
    assert np.flatnonzero(suggestions.offered.any(axis=1)).tolist() == [76, 77]


def test_a_fair_sample_of_answers_needs_no_counter_examples():
    assert not len(background_photos(OBSERVATIONS, np.arange(80) < 16))
