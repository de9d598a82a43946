from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.evaluation.grid import SweepGrid, default_ranks, parse_counts, parse_fractions
from nmfexplorer.runtime.errors import InputError


def test_lists_and_ranges_include_their_ends():
    assert parse_counts("2:200:2", "ranks") == tuple(range(2, 201, 2))
    assert parse_counts(" 40, 1:3 ,2", "ranks") == (1, 2, 3, 40)
    assert parse_fractions("0.5:0.9:0.1", "values") == (0.5, 0.6, 0.7, 0.8, 0.9)


@pytest.mark.parametrize(
    "text", ["", "ten", "1,,2", "0", "2.5", "9:1", "1:9:0", "1:2:3:4", "nan", "1e999", "1:999999"]
)
def test_bad_ranks_are_refused(text):
    with pytest.raises(InputError, match="ranks"):
        parse_counts(text, "ranks")


@given(st.text("0123456789:,.-e ", max_size=12))
def test_any_text_is_read_or_refused(text):
    with suppress(InputError):
        assert all(0 <= value <= 1 for value in parse_fractions(text, "values"))
    with suppress(InputError):
        assert min(parse_counts(text, "ranks")) >= 1


def test_a_grid_varies_only_what_each_method_reads():
    grid = SweepGrid((2, 4), (0.5, 0.8), methods=("nmf", "nmfsc", "vsm"), references=("lsi",))
    points = grid.points(AnnotationSettings("kcca", rank=9, variant="printed"), 30)
    assert [(p.method, p.rank, p.sparseness) for p in points] == [
        ("lsi", None, None),
        *(("nmf", rank, None) for rank in (2, 4)),
        *(("nmfsc", rank, sparseness) for sparseness in (0.5, 0.8) for rank in (2, 4)),
        ("vsm", None, None),
    ]
    assert {dict(point).get("variant") for point in points if point.method == "lsi"} == {None}
    assert not any("printed" in dict(point.effective()).values() for point in points)


@given(st.integers(1, 300))
def test_default_ranks_fit_the_collection(largest):
    ranks = default_ranks(largest)
    assert 1 <= min(ranks) <= max(ranks) <= largest
    assert len(ranks) >= min(largest, 3)
