"""Dividing the labelled photos into a training and a test set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

SPLITS = {
    "random": "Half of the photos, drawn at random, train; the other half test",
    "folder": "Whole folders are held out, so near-identical photos cannot flatter a method",
    "given": "The split column of the label table",
}
MAX_REPEATS = 10_000


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the collection, ascending."""

    train: Array
    test: Array


def make_splits(
    photos: Sequence[Photo], labelled: Array, kind: str, repeats: int, seed: int
) -> list[Split]:
    """Splits of the photos where `labelled` is true. Asking for more leaves the first the same."""
    if kind not in SPLITS:
        raise InputError(f"There is no split {kind!r}. Choose {', '.join(SPLITS)}.")
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"The repeats must number 1 to {MAX_REPEATS}, not {repeats}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    positions = np.flatnonzero(labelled)
    if len(positions) < 2:
        raise InputError(
            "Scoring needs at least two photos with keywords, one to learn from and one to test, "
            f"but there {'is only one' if len(positions) else 'are none'}. Add keywords or labels."
        )
    if kind == "given":
        return [_given(photos, positions)]
    groups = _folders(photos, positions) if kind == "folder" else np.arange(len(positions))
    return [
        _halves(positions, groups, np.random.default_rng([seed, repeat]))
        for repeat in range(repeats)
    ]


def _given(photos: Sequence[Photo], positions: Array) -> Split:
    sides = {
        side: positions[[photos[position].split == side for position in positions]]
        for side in ("train", "test")
    }
    for side, members in sides.items():
        if not len(members):
            raise InputError(
                f"No photo with keywords is marked {side!r}. Give the label table a split column "
                "of train and test, or use the random split."
            )
    return Split(**sides)


def _folders(photos: Sequence[Photo], positions: Array) -> Array:
    names, groups = np.unique([photos[p].folder for p in positions], return_inverse=True)
    if len(names) < 2:
        raise InputError(
            "All photos with keywords are in one folder, so none can be held out. "
            "Use the random split."
        )
    return groups


def _halves(positions: Array, groups: Array, random: np.random.Generator) -> Split:
    """Shuffle the groups, and cut between two of them as near the middle as can be."""
    sizes = np.bincount(groups)
    order = random.permutation(len(sizes))
    before_cut = np.cumsum(sizes[order])[:-1]
    cut = int(np.argmin(np.abs(before_cut - (len(positions) + 0.5) / 2))) + 1
    trains = np.isin(groups, order[:cut])
    return Split(positions[trains], positions[~trains])
