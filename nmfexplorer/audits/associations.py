"""Which bases go with which groups, what differs between two groups, and shortcuts.

In all of these `shown` is photos × bases, and true where the photo shows the basis.
"""

import numpy as np

from nmfexplorer.audits.model import (
    Audit,
    Contrast,
    ContrastTable,
    Difference,
    Evidence,
    Groups,
    Shortcut,
    Verdict,
)
from nmfexplorer.audits.statistics import LEVEL, contrast_table, picture_weights, tally
from nmfexplorer.runtime.arrays import Array

EXAMPLES = 12

_SHORTCUT_ACCURACY = 0.65
_VERDICT_LEVEL = 0.05


def against_the_rest(
    shown: Array, groups: Groups, copies: Array, level: float = LEVEL
) -> ContrastTable:
    """Return the contrast of each group with the other known photos."""
    weights = picture_weights(copies, groups.known)
    hits, sizes = tally(shown, weights, groups.members)
    all_hits = (weights @ shown)[:, None]
    return contrast_table(hits, sizes, all_hits - hits, weights.sum() - sizes, level)


def differences(shown: Array, sides: Groups, classes: Groups, copies: Array) -> list[Difference]:
    """Return what differs between two `sides`, overall and within each class, the most first."""
    first, second = sides.mask(0), sides.mask(1)
    weights = picture_weights(copies, first ^ second)  # a photo on both sides says nothing
    tallies = [
        tally(shown, weights, [np.flatnonzero(side), *classes.among(side).members])
        for side in (first, second)
    ]
    table = contrast_table(*tallies[0], *tallies[1])
    found = [
        Difference(basis, column - 1 if column else None, table.at(basis, column))
        for basis, column in table.findings()
    ]
    return sorted(found, key=lambda each: -abs(each.contrast.effect))


def shortcuts(
    shown: Array, classes: Groups, copies: Array, train: Array, test: Array
) -> list[Shortcut]:
    """Return the bases that tell a class among the `train` photos, and check them on `test`.

    Both are masks. The test photos play no part in choosing, and there may be none.
    """
    table = against_the_rest(shown, classes.among(train), copies)
    chosen = [pair for pair in table.findings() if table.at(*pair).accuracy >= _SHORTCUT_ACCURACY]
    # Only the chosen pairs are checked, so the correction is for their number.
    level = _VERDICT_LEVEL * table.low.size / max(len(chosen), 1)
    held_out = classes.among(test)
    before = against_the_rest(shown, classes.among(train), copies, level)
    after = against_the_rest(shown, held_out, copies, level)
    found = []
    for basis, group in chosen:
        shortcut = Shortcut(basis, group, table.at(basis, group))
        if 0 < len(held_out.members[group]) < held_out.known.sum():
            tested = after.at(basis, group)
            verdict = _verdict(before.at(basis, group), tested)
            shortcut = shortcut._replace(test=tested, verdict=verdict)
        found.append(shortcut)
    return found


def _verdict(train: Contrast, test: Contrast) -> Verdict:
    margin = np.hypot(train.effect - train.low, test.high - test.effect)
    if train.effect - test.effect > margin:
        return "fails" if test.effect < train.effect / 2 else "weaker"
    return "holds" if test.low > 0 and test.effect >= train.effect / 2 else "unclear"


def evidence(audit: Audit, basis: int, showing: Array, lacking: Array) -> Evidence:
    """Return those of `showing` with most of a basis, and those of `lacking` that do not show it.

    Both are positions. No two photos of a list are copies of each other.
    """
    shares, threshold = audit.weights[basis], audit.thresholds[basis]
    showing, lacking = showing[shares[showing] > threshold], lacking[shares[lacking] <= threshold]
    return Evidence(
        _first(showing, -shares[showing], audit.copies),
        _first(lacking, shares[lacking], audit.copies),
    )


def _first(photos: Array, keys: Array, copies: Array) -> tuple[int, ...]:
    if len(photos) > (enough := 8 * EXAMPLES):
        nearest = np.sort(np.argpartition(keys, enough)[:enough])
        photos, keys = photos[nearest], keys[nearest]
    photos = photos[np.argsort(keys, kind="stable")]
    different = np.sort(np.unique(copies[photos], return_index=True)[1])
    return tuple(photos[different[:EXAMPLES]].tolist())
