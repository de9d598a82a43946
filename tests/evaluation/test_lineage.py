import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.evaluation.lineage import (
    Node,
    ancestors,
    child_nodes,
    descendants,
    lineage_ranks,
    trace_lineage,
)
from nmfexplorer.factorisation.model import Factorisation

A, B, C, D, E = np.eye(5)


def fit(*bases):
    return Factorisation(np.array(bases).T, np.ones((len(bases), 3)))


def test_pieces_descend_from_their_whole_and_stay_side_by_side():
    generations = trace_lineage(
        [fit(1.2 * A + B + 0.9 * C, D), fit(A, D, 1.1 * B + C), fit(C, D, E, A, B)]
    )
    assert [each.parents for each in generations[1:]] == [(0, 1, 0), (2, 1, None, 0, 2)]
    assert generations[1].order == (2, 0, 1)
    assert generations[2].shares == pytest.approx([0.2] * 5)
    assert child_nodes(generations, Node(1, 2)) == [Node(2, 4), Node(2, 0)]
    assert ancestors(generations, Node(2, 0)) == [Node(0, 0), Node(1, 2)]
    assert ancestors(generations, Node(2, 2)) == []
    assert descendants(generations, Node(0, 1)) == [Node(1, 1), Node(2, 1)]


@given(st.integers(1, 500), st.integers(0, 500))
def test_the_ranks_include_the_current_one_and_stay_in_bounds(rank, room):
    ranks = lineage_ranks(rank, rank + room)
    assert rank in ranks
    assert 1 <= ranks[0] <= 2
    assert ranks[-1] <= rank + room
    assert len(ranks) < 18
