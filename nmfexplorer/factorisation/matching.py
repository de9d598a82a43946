"""Matching the bases of fits by their cosines, and measuring how well fits agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas

#: Below this cosine, two bases are not taken for the same one.
SAME_BASIS = 0.7
#: A basis left without a partner is a piece of another if their cosine reaches this.
RELATED_BASIS = 0.4


@dataclass(frozen=True)
class Matching:
    """Every basis is paired with one of the other fit, or is in one of the four kinds of change."""

    #: For each new basis: the old one that it continues, or None.
    previous: tuple[int | None, ...]
    #: For each new basis: its cosine with that one, or else with the nearest old basis.
    cosines: tuple[float, ...]
    #: (old, new): the new basis has no partner, and broke away from this old one.
    split: tuple[tuple[int, int], ...]
    #: (old, new): the old basis has no partner, and was absorbed by this new one.
    merged: tuple[tuple[int, int], ...]
    #: New bases like no old one.
    appeared: tuple[int, ...]
    #: Old bases like no new one.
    vanished: tuple[int, ...]


def match_bases(old_W: Array, new_W: Array) -> Matching:
    """Match the columns of two W over the same terms; their ranks may differ."""
    cosines = basis_cosines(old_W, new_W)
    # Pairs too weak to count must not pull a strong pair apart.
    olds, news = best_pairs(np.where(cosines >= SAME_BASIS, cosines, 0))
    previous = {
        int(n): int(o) for o, n in zip(olds, news, strict=True) if cosines[o, n] >= SAME_BASIS
    }
    old_count, new_count = cosines.shape
    unmatched_new = [new for new in range(new_count) if new not in previous]
    unmatched_old = sorted(set(range(old_count)) - set(previous.values()))
    sources, appeared = _nearest_relatives(cosines.T, unmatched_new)
    merged, vanished = _nearest_relatives(cosines, unmatched_old)
    return Matching(
        previous=tuple(previous.get(new) for new in range(new_count)),
        cosines=tuple(
            float(cosines[previous.get(new, cosines[:, new].argmax()), new])
            for new in range(new_count)
        ),
        split=tuple((old, new) for new, old in sources),
        merged=merged,
        appeared=appeared,
        vanished=vanished,
    )


def photo_profiles(H: Array) -> Array:
    """Photos × bases, centred, so that the cosine of two columns is their correlation."""
    return H.T - H.mean(axis=1)


def basis_cosines(old_W: Array, new_W: Array) -> Array:
    """The cosine of each old basis (rows) with each new one (columns)."""
    with single_threaded_blas():
        return np.minimum(unit_rows(old_W.T) @ unit_rows(new_W.T).T, 1)


def best_pairs(cosines: Array) -> tuple[Array, Array]:
    """Rows and columns, paired one to one for the greatest total."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(cosines, maximize=True)


def basis_stability(W: Array, others: Sequence[Array]) -> Array:
    """For each column of W, from 0 to 1: its mean cosine with its partner in each other W."""
    stability = np.zeros(W.shape[1])
    for other in others:
        cosines = basis_cosines(W, other)
        bases, partners = best_pairs(cosines)
        stability[bases] += cosines[bases, partners]
    return stability / len(others)


def agreement(fits: Sequence[Array]) -> float:
    """The mean cosine between partners, over every pair of these W."""
    return float(np.mean([basis_stability(a, [b]) for a, b in combinations(fits, 2)]))


def _nearest_relatives(
    cosines: Array, rows: list[int]
) -> tuple[tuple[tuple[int, int], ...], tuple[int, ...]]:
    """(row, nearest column) for the rows that have a relative, and the rows that have none."""
    related = cosines.max(axis=1) >= RELATED_BASIS
    return (
        tuple((row, int(cosines[row].argmax())) for row in rows if related[row]),
        tuple(row for row in rows if not related[row]),
    )
