from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.keywords.keyword import apply_edits, fold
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
