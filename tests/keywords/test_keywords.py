import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.keywords.keyword import Keyword, apply_edits, fold
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.keywords.merges import suggest_merges
from nmfexplorer.runtime.progress import Progress


def test_case_spaces_and_accents_never_make_two_keywords():
    table = LabelMatrix.of([["Café ", "red  car"], ["cafe\u0301", "CAFÉ\0"], [], ["café", "ant"]])
    assert table.words == ("ant", "café", "red car")
    assert table.confirmed.tolist() == [[0, 1, 1], [0, 1, 0], [0, 0, 0], [1, 1, 0]]
    assert LabelMatrix.of([["a", "b"], ["A"]], min_count=2).words == ("a",)


@given(st.text())
def test_folding_twice_changes_nothing(word):
    assert fold(fold(word)) == fold(word)


names = st.text("abé日", min_size=1, max_size=3)
paths = st.lists(st.lists(names, min_size=1, max_size=2).map(" ".join), min_size=1, max_size=3)


@given(paths, paths, st.sampled_from(["|", " | ", "||", "|\u200b\t"]))
def test_a_keyword_is_its_path_however_it_is_spelt(path, other, separator):
    plain = Keyword("|".join(path))
    assert plain == "|".join(path) and plain.levels == tuple(path)
    respelt = separator.join(level.upper().replace(" ", "  ") for level in path)
    awkward = Keyword(unicodedata.normalize("NFD", f" {respelt}\n"))
    assert awkward.levels == tuple(level.upper() for level in path)
    assert awkward.key == plain.key
    assert (Keyword("|".join(other)).key == plain.key) == (other == path)


@given(st.text())
def test_making_a_keyword_twice_changes_nothing(text):
    once = Keyword(text)
    assert (Keyword(once), once.key) == (once, fold(text))


spellings = st.lists(st.sampled_from(["a", "A", "b", "B", "c|d", "C|d", "e", ""]), max_size=4)


@given(st.lists(st.tuples(spellings, spellings), max_size=6), st.integers(1, 3))
def test_the_label_matrix_matches_sets_of_words(photos, min_count):
    labels = LabelMatrix.of([yes for yes, _ in photos], [no for _, no in photos], min_count)
    has, lacks = ([{w.lower() for w in photo[side]} for photo in photos] for side in (0, 1))
    kept = [word for word in ("a", "b", "c|d", "e") if sum(word in s for s in has) >= min_count]
    assert [word.lower() for word in labels.words] == kept
    assert labels.confirmed.tolist() == [[word in s for word in kept] for s in has]
    assert labels.rejected.tolist() == [[word in s for word in kept] for s in lacks]
    assert [labels.column(word.upper()) for word in [*kept, "z"]] == [*range(len(kept)), None]
    for row, (yes, no) in enumerate(zip(has, lacks, strict=True)):
        assert {word.lower() for word in labels.keywords_of(row)} == yes & {*kept}
        assert labels.tagged[row] == bool(yes & {*kept})
        assert labels.answered[row] == bool((yes | no) & {*kept})

    flipped = labels.take(np.arange(len(photos))[::-1]).take_words(np.arange(len(kept))[::-1])
    assert flipped.words == labels.words[::-1]
    assert flipped.confirmed.tolist() == [[w in s for w in kept[::-1]] for s in has[::-1]]
    assert flipped.rejected.tolist() == [[w in s for w in kept[::-1]] for s in lacks[::-1]]


def test_an_edit_is_applied_once():
    edits = {"a": ("b", "C"), "b": ("a",), "d": ()}
    assert apply_edits(["A", "b", "c", "d"], edits) == ("b", "C", "a")


def merges(counts):
    return {merge.word: (merge.into, merge.reason) for merge in suggest_merges(counts, Progress())}


def test_plurals_spellings_and_typos_are_suggested():
    counts = {"Leaves": 9, "leaf": 1, "clear sky": 40, "celar sky": 1, "clearsky": 2}
    counts |= {"building": 5, "buildings": 30, "buildinggs": 1}
    assert merges(counts) == {
        "Leaves": ("leaf", "plural"),
        "celar sky": ("clear sky", "typo"),
        "clearsky": ("clear sky", "spelling"),
        "buildings": ("building", "plural"),
        "buildinggs": ("building", "typo"),
    }


def test_different_words_are_left_alone():
    counts = {"boat": 50, "goat": 1, "horse": 1, "house": 60, "grass": 9, "glass": 1}
    assert merges(counts | {"trip 2023": 30, "trip 2024": 1, "desert": 8, "dessert": 7}) == {}


@given(st.dictionaries(st.text("abs ", min_size=1, max_size=7).map(fold), st.integers(1, 30)))
def test_merges_can_be_accepted_in_any_order(counts):
    suggested = merges(counts)
    assert all(into in counts and into not in suggested for into, _ in suggested.values())
