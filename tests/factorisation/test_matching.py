import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.factorisation.matching import match_bases, photo_profiles
from tests.support.matrices import planted_factors

A, B, C, D, E = np.eye(5)


def columns(*bases):
    return np.array(bases).T


@given(st.permutations(range(8)))
def test_a_shuffle_is_undone(order):
    W, H = planted_factors(8)
    assert match_bases(W, 3 * W[:, order]).previous == tuple(order)
    assert match_bases(photo_profiles(H), photo_profiles(H[order] + 5)).previous == tuple(order)


def test_each_kind_of_change_is_named():
    old, new = columns(1.2 * A + B, C, D), columns(C, A, B, E)
    forward, backward = match_bases(old, new), match_bases(new, old)
    assert forward.previous == (1, 0, None, None)
    assert (forward.split, forward.appeared, forward.vanished) == (((0, 2),), (3,), (2,))
    assert (backward.merged, backward.appeared, backward.vanished) == (((2, 0),), (2,), (3,))


def test_two_weak_pairs_do_not_break_up_a_strong_one():
    old, new = columns(A, 0.65 * A + 0.76 * B), columns(A, 0.65 * A - 0.76 * B)
    assert match_bases(old, new).previous == (0, None)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 50))
def test_every_basis_is_accounted_for_once(old_rank, new_rank, seed):
    W, _ = planted_factors(old_rank + new_rank, terms=6, seed=seed)
    found = match_bases(W[:, :old_rank], W[:, old_rank:])
    kept = {new: old for new, old in enumerate(found.previous) if old is not None}
    olds = [*kept.values(), *(old for old, _ in found.merged), *found.vanished]
    news = [*kept, *(new for _, new in found.split), *found.appeared]
    assert (sorted(olds), sorted(news)) == (list(range(old_rank)), list(range(new_rank)))
