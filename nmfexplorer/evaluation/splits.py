"""Dividing the labelled photos into a training and a test set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from nmfexplorer.collection.copies import copy_groups
from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.settings import SEED, Parameter, SettingsModel

SPLIT = Parameter(
    "split",
    "grouped",
    "Which photos are held out for testing.",
    choices={
        "grouped": "Random halves that keep copies, near-copies and bursts on one side",
        "random": "Random halves, as in the papers. Copies on both sides flatter a method",
        "folder": "Whole folders are held out, as if their photos came from somewhere new",
        "given": "The split column of the label table",
    },
)
REPEATS = Parameter(
    "repeats", 10, "The number of splits to average.", title="Splits", minimum=1, maximum=10_000
)
TRAIN_SIZE: Parameter[int | None] = Parameter(
    "train_size",
    None,
    "Learn from only this many photos of each training half. 0 needs features that know words.",
    kind=int,
    minimum=0,
    unset="all",
)
OPEN_VOCABULARY = Parameter(
    "open_vocabulary",
    False,
    "Tell the annotator the names of all the words, though not which test photos have them.",
)


class SplitSettings(SettingsModel):
    split: Annotated[str, SPLIT] = SPLIT.default
    repeats: Annotated[int, REPEATS] = REPEATS.default
    seed: Annotated[int, SEED] = SEED.default
    train_size: Annotated[int | None, TRAIN_SIZE] = None
    open_vocabulary: Annotated[bool, OPEN_VOCABULARY] = False

    def describe(self, only: int | None = None) -> str:
        """Return a caption for all the splits, or `only` the one with that number, from 0."""
        kind = f"{'by-folder' if self.split == 'folder' else self.split} 50:50 split"
        text = f"{self.repeats:,} {kind}{'s' * (self.repeats > 1)}"
        text = f"{text if only is None else f'{kind} {only + 1}'}, seed {self.seed}"
        if self.split == "given":
            text = "the label table's split"
        return text if self.train_size is None else f"{text}, {self.train_size:,} tagged photos"


@dataclass(frozen=True, eq=False)
class SplitPositions:
    """Positions in the collection, ascending."""

    train: Array
    test: Array

    def limited_to(self, size: int) -> "SplitPositions":
        """Return the split with a sample of its training photos that holds each smaller sample."""
        random = np.random.default_rng(int(fingerprint(self.train, self.test), 16))
        return SplitPositions(np.sort(random.permutation(self.train)[:size]), self.test)

    def leaked(self, copies: Array) -> Array:
        """Return whether each test photo has a copy among the training photos."""
        return np.isin(copies[self.test], copies[self.train])


def make_splits(
    photos: Sequence[Photo], labelled: Array, settings: SplitSettings, copies: Array | None = None
) -> tuple[SplitPositions, ...]:
    """Return splits of the `labelled` photos. Asking for more leaves the first ones the same.

    `copies` are the photos' `copy_groups`, if they are known already. Where there are no copies,
    grouped splits equal random ones.
    """
    positions = np.flatnonzero(labelled)
    if len(positions) < 2:
        raise InputError(
            "Scoring needs at least two photos with keywords, one to learn from and one to test, "
            f"but there {'is only one' if len(positions) else 'are none'}. Add keywords or labels."
        )
    if settings.split == "given":
        return (_given(photos, positions),)
    if settings.split == "random":
        return _repeated(positions, np.arange(len(positions)), settings)
    if copies is None:
        copies = copy_groups(photos)
    if settings.split == "grouped":
        return _repeated(positions, _pictures(copies[positions]), settings)
    by_folder = _repeated(positions, _folders(photos, positions), settings)
    return tuple(_without_leaks(split, copies) for split in by_folder)


def _repeated(
    positions: Array, groups: Array, settings: SplitSettings
) -> tuple[SplitPositions, ...]:
    return tuple(
        _halves(positions, groups, np.random.default_rng([settings.seed, repeat]))
        for repeat in range(settings.repeats)
    )


def _pictures(copies: Array) -> Array:
    different, groups = np.unique(copies, return_inverse=True)
    if len(different) < 2:
        raise InputError(
            "All photos with keywords are copies or near-copies of one picture, so none can be "
            "held out. Tag other photos, or use the random split (--split random)."
        )
    return groups


def _without_leaks(split: SplitPositions, copies: Array) -> SplitPositions:
    """Leave out the training photos that have a copy in a held-out folder."""
    kept = split.train[~np.isin(copies[split.train], copies[split.test])]
    if len(kept):
        return SplitPositions(kept, split.test)
    raise InputError(
        "The training folders hold only copies of the held-out photos. Use the grouped split."
    )


def _given(photos: Sequence[Photo], positions: Array) -> SplitPositions:
    sides = {
        side: positions[[photos[position].split == side for position in positions]]
        for side in ("train", "test")
    }
    for side, members in sides.items():
        if not len(members):
            raise InputError(
                f"No photo with keywords is marked {side!r}. Give the label table a split column "
                "of train and test, or use the grouped split."
            )
    return SplitPositions(**sides)


def _folders(photos: Sequence[Photo], positions: Array) -> Array:
    names, groups = np.unique([photos[p].folder for p in positions], return_inverse=True)
    if len(names) < 2:
        raise InputError(
            "All photos with keywords are in one folder, so none can be held out. "
            "Put them in subfolders, or use the grouped split (--split grouped)."
        )
    return groups


def _halves(positions: Array, groups: Array, random: np.random.Generator) -> SplitPositions:
    """Shuffle the groups, and cut between two of them as near the middle as can be."""
    sizes = np.bincount(groups)
    order = random.permutation(len(sizes))
    before_cut = np.cumsum(sizes[order])[:-1]
    cut = int(np.argmin(np.abs(before_cut - (len(positions) + 0.5) / 2))) + 1
    trains = np.isin(groups, order[:cut])
    return SplitPositions(positions[trains], positions[~trains])
