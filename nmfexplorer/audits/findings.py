"""Running every part of an audit on arrays."""

from collections.abc import Collection, Iterable

import numpy as np

from nmfexplorer.audits.associations import against_the_rest, differences, shortcuts
from nmfexplorer.audits.groups import leaks
from nmfexplorer.audits.model import Association, Audit, Doubt, Groups
from nmfexplorer.audits.statistics import presence_thresholds
from nmfexplorer.runtime.arrays import Array


def run_audit(
    weights: Array,
    copies: Array,
    groups: Groups,
    *,
    classes: Groups,
    splits: Groups,
    sides: Groups | None = None,
    doubtful: Iterable[Doubt] = (),
    hidden: Collection[int] = (),
) -> Audit:
    """Return the findings on some groups of photos.

    Parameters
    ----------
    weights
        Bases × photos: the share of each photo that each basis makes up.
    copies
        Each photo's group of copies.
    groups
        Each is compared with the other photos.
    classes
        What a model would be taught to tell apart.
    splits
        Any groups named train, validation and test.
    sides
        Two groups to compare.
    doubtful
        The labels of `classes` that look wrong.
    hidden
        Bases on which nothing is reported.
    """
    thresholds = presence_thresholds(weights)
    thresholds[list(hidden)] = np.inf
    shown = np.ascontiguousarray((weights > thresholds[:, None]).T, np.float32)
    described = weights.sum(axis=0) > 0  # an unreadable photo does not lack anything
    groups, classes = groups.among(described), classes.among(described)
    sides = sides and sides.among(described)
    table = against_the_rest(shown, groups, copies)
    associations = (Association(*pair, table.at(*pair)) for pair in table.findings())
    test = _test_photos(splits)
    return Audit(
        weights,
        thresholds,
        copies,
        groups,
        classes,
        sides,
        test,
        table,
        tuple(associations),
        tuple(differences(shown, sides, classes, copies) if sides else ()),
        tuple(shortcuts(shown, classes, copies, ~test, test)),
        tuple(doubtful),
        leaks(splits, copies),
    )


def train_and_test(splits: Groups) -> Groups | None:
    """Return the training photos and those held out from them, if there are both."""
    pair = "train", "test" if "test" in splits.names else "validation"
    if not set(pair) <= set(splits.names):
        return None
    members = tuple(splits.members[splits.names.index(name)] for name in pair)
    return Groups(pair, members, splits.known)


def _test_photos(splits: Groups) -> Array:
    pair = train_and_test(splits)
    return pair.mask(1) if pair else np.zeros(len(splits.known), bool)
