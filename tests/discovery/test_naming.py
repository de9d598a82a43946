import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.discovery.interpretation.naming import Looks, Words, choose_names

AXES = ("sky", "aeroplane", "cow", "grass", "cloud", "blue", "grey", "unheard of")


def look(**amounts):
    vector = np.array([amounts.get(axis.replace(" ", "_"), 0) for axis in AXES], float)
    return vector / (np.linalg.norm(vector) or 1)


def words(*texts):
    return Words(texts, np.array([look(**{text.rstrip("s"): 1, text: 1}) for text in texts]))


THINGS = words("sky", "aeroplane", "cow", "grass", "cloud")


def names(inside, outside=None, candidates=THINGS, keywords=()):
    outside = np.zeros_like(inside) if outside is None else np.array(outside)
    looks, everyday = Looks(np.array(inside), outside, 15), np.zeros((1, len(AXES)))
    keywords = [keywords] * len(inside)
    return choose_names(looks, candidates, everyday, words("blue", "grey"), keywords)


def test_a_background_is_not_named_after_the_hole_in_it():
    sky, plane = look(sky=0.9, aeroplane=1), look(aeroplane=1, sky=0.3)
    assert names([sky])[0].title == "aeroplane"
    assert [name.title for name in names([sky, plane], [plane, sky])] == ["sky", "aeroplane"]


def test_namesakes_are_told_apart_by_a_quality_or_a_runner_up():
    found = names([look(sky=1, blue=0.5), look(sky=1, grey=0.5), look(sky=1, cloud=0.9)])
    assert [name.title for name in found] == ["sky (blue)", "sky (grey)", "sky (cloud)"]
    assert [name.words for name in found] == [("sky",), ("sky",), ("sky", "cloud")]


def test_nothing_is_suggested_where_no_word_fits_or_there_is_no_segment():
    for name in names([look(unheard_of=1, cow=0.1), look()]):
        assert not name.choices


def test_a_keyword_that_goes_with_the_basis_wins_only_a_close_call():
    found = names([look(cow=1, grass=0.98), look(cow=1, grass=0.8)], keywords=["grass"])
    assert [name.title for name in found] == ["grass", "cow"]


def test_runners_up_do_not_repeat_a_meaning():
    (name,) = names([look(cow=1, grass=0.9)], candidates=words("cows", "cow", "grass"))
    assert name.words == ("cows", "grass")


@given(st.integers(0, 1000), st.integers(2, 8))
def test_a_basis_has_the_same_words_whatever_the_rank_and_the_other_subjects(seed, rank):
    inside, outside = np.random.default_rng(seed).random((2, rank, len(AXES))) ** 3
    together = names(inside, outside)
    assert names(inside[:1], outside[:1])[0].words == together[0].words
    told_apart = [name.title for name in together if "(" in name.title]
    assert len(set(told_apart)) == len(told_apart)
