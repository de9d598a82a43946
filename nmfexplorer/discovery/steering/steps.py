"""The kinds of steering. To add one, name it in `SteeringKind` and give `Steerer` a method.

A method only has to choose columns. Saving, Undo, fitting and carrying the columns over to other
terms are the same for every `SteeredBasis`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.discovery.snapshots import Snapshot, snapshot_of
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.discovery.discoverer import Discoverer

#: Each is shown to users as it stands. It is also saved, so a new one changes the project format.
SteeringKind = Literal["pinned", "merged", "split", "seeded"]

_SAME_SEED = 0.95  # cosine
_BOX_GRID = 256


@dataclass(frozen=True, eq=False)
class SteeredBasis:
    """A basis that the user chose, and that every fit holds fixed.

    Two are equal if they have the same identity and columns.
    """

    identity: int
    kind: SteeringKind
    parts: tuple[Snapshot, ...]  # several after a merge; the basis is their sum

    @cached_property
    def key(self) -> str:
        return fingerprint(self.identity, *(part.column for part in self.parts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SteeredBasis) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class Steering:
    """One step of steering, for `Session.steer` to apply."""

    description: str  # for Undo
    added: tuple[SteeredBasis, ...] = ()
    released: tuple[int, ...] = ()  # identities that are free again
    absorbed: tuple[int, ...] = ()  # identities that a merge has taken in
    name: str = ""  # for the first of `added`


@dataclass(frozen=True)
class Steerer:
    """Builds `Steering` steps from a finished fit. The methods that take a `Progress` are slow.

    Bases are given by their rows in the tracker's fit. Any method may raise `InputError`.
    """

    tracker: BasisTracker
    steering: tuple[SteeredBasis, ...]
    named: Collection[int]  # identities
    marked: Collection[int]  # those that are named, hidden or steered
    finder: Callable[[Progress], Discoverer]
    word_column: Callable[[str, Progress], Array]  # what a word looks like, in the fit's terms

    def pin(self, bases: Sequence[int]) -> Steering:
        """Hold bases as they are."""
        pins = tuple(
            SteeredBasis(self.tracker.identities[basis], "pinned", self._parts(basis))
            for basis in dict.fromkeys(bases)
            if not self._steered(basis)
        )
        return Steering("Pin a basis" if len(pins) == 1 else f"Pin {len(pins)} bases", pins)

    def merge(self, bases: Sequence[int]) -> Steering:
        """Join bases into one, with the number of the first that has a name, or of the first."""
        identities = self.tracker.identities
        chosen = sorted(dict.fromkeys(bases), key=lambda basis: identities[basis] not in self.named)
        if len(chosen) < 2:
            raise InputError("Choose at least two different bases to merge.")
        kept, *absorbed = (identities[basis] for basis in chosen)
        parts = tuple(part for basis in chosen for part in self._parts(basis))
        merged = SteeredBasis(kept, "merged", parts)
        return Steering(f"Merge {len(chosen)} bases", (merged,), absorbed=tuple(absorbed))

    def split(self, basis: int, progress: Progress) -> Steering:
        """Split a basis in two, or a merged one into its parts. The first keeps the identity."""
        from nmfexplorer.discovery.steering.proposals import halves  # loads Numba

        parts = self._parts(basis)
        merged = len(parts) > 1
        if not merged:
            columns = halves(self._documents(progress), self._found.bases.W, basis, progress)
            if columns is None:
                number = self.tracker.numbers[basis]
                raise InputError(f"Basis {number} is all of one kind, so it cannot be split.")
            parts = tuple(self._snapshot(column) for column in columns.T)
        identities = self.tracker.identities[basis], *self._identities_for(parts[1:])
        added = tuple(
            SteeredBasis(identity, "split", (part,))
            for identity, part in zip(identities, parts, strict=True)
        )
        step = Steering("Split a basis", added)
        return step if merged else self._with_examples(step, progress)

    def seed_region(self, photo: int, mask: Array, progress: Progress) -> Steering:
        """Add a basis for what a mask over a whole photo shows."""
        finder = self.finder(progress)
        if not finder.index.has_positions:
            raise InputError(
                "The terms come from your own matrix, which does not say where in a photo they "
                "lie. Seed the basis from a keyword instead."
            )
        column = finder.region_column(self._found.bases, photo, mask, progress)
        if not column.any():
            raise InputError("That region holds no visual terms. Draw a larger one.")
        return self._seed(column, "", progress)

    def seed_word(self, word: str, progress: Progress) -> Steering:
        """Add a basis, named `word`, for the regions that show it."""
        word = word.strip()
        if not word.strip("| "):
            raise InputError("Give a word to seed the basis from.")
        column = self.word_column(word, progress)
        if not column.any():
            raise InputError(f"Nothing in these photos looks like “{word}”. Draw a region instead.")
        return self._seed(column, word, progress)

    def _seed(self, column: Array, name: str, progress: Progress) -> Steering:
        from nmfexplorer.discovery.steering.proposals import grown

        documents, found = self._documents(progress), self._found
        if documents.shape[1] > len(found.digests):  # whole photos would mix other things in
            column = grown(documents, column)
        for basis in found.steered.values():
            if basis is not None and column @ found.bases.W[:, basis] >= _SAME_SEED:
                number = self.tracker.numbers[basis]
                raise InputError(f"Basis {number} is already held to just that.")
        parts = (self._snapshot(column),)
        seeded = SteeredBasis(next(self._identities_for(parts)), "seeded", parts)
        return self._with_examples(Steering("Seed a basis", (seeded,), name=name), progress)

    def _with_examples(self, step: Steering, progress: Progress) -> Steering:
        """Give new columns their top segments, from a quick fit over the terms that they have."""
        from nmfexplorer.factorisation.fixed_columns import places_in

        found, identities = self._found, {each.identity for each in step.added}
        held = [
            found.bases.W[:, [basis]]
            for basis in found.steered.values()
            if basis is not None and self.tracker.identities[basis] not in identities
        ]
        fixed = [*(each.parts[0].column[:, None] for each in step.added), *held]
        finder = self.finder(progress)
        bases = finder.fit(found.bases.settings, progress, found.bases, fixed, like=found.bases)
        tried = replace(found, bases=bases, ranking=finder.rank(bases, DEFAULT_TOP, progress))
        added = (
            replace(each, parts=(snapshot_of(tried, basis),))
            for each, basis in zip(step.added, places_in(bases.W, fixed), strict=False)
        )
        return replace(step, added=tuple(added))

    def _identities_for(self, parts: Sequence[Snapshot]) -> Iterator[int]:
        """Yield for each part the identity that it had before a merge, or else a new one."""
        taken = {*self.marked, *self.tracker.identities}
        known = self.tracker.known.pairs
        for part in parts:
            own = (i for i, then in known if np.array_equal(then.column, part.column))
            new = next(self.tracker.free_identities(taken))
            identity = next((each for each in own if each not in taken), new)
            taken.add(identity)
            yield identity

    @property
    def _found(self) -> Discovery:
        return self.tracker.discovery

    def _steered(self, basis: int) -> SteeredBasis | None:
        identity = self.tracker.identities[basis]
        return next((each for each in self.steering if each.identity == identity), None)

    def _parts(self, basis: int) -> tuple[Snapshot, ...]:
        steered = self._steered(basis)
        return steered.parts if steered else (snapshot_of(self._found, basis),)

    def _snapshot(self, column: Array) -> Snapshot:
        return Snapshot(self._found.column_space, np.array(column, self._found.bases.W.dtype))

    def _documents(self, progress: Progress) -> Matrix:
        bases = self._found.bases
        return self.finder(progress).documents(bases.settings, progress, like=bases)


def release(identities: Sequence[int]) -> Steering:
    """Stop holding these bases fixed, so a refit may drop them. This fit need not have them."""
    what = "a basis" if len(identities) == 1 else f"{len(identities)} bases"
    return Steering(f"Release {what}", released=tuple(identities))


def displaced(before: BasisTracker, step: Steering, after: BasisTracker) -> list[int]:
    """Return the bases of the fit before a step that it has cost, apart from those it merged."""
    kept = {*after.identities, *step.absorbed, *step.released}
    return [basis for basis, identity in enumerate(before.identities) if identity not in kept]


def with_steering(saved: Discovery | None, steering: Sequence[SteeredBasis]) -> Discovery | None:
    """Return a saved fit if it has this steering, apart from any new pins on its own bases."""
    if saved is None or not saved.steered.keys() <= {each.key for each in steering}:
        return None
    pins = {}
    for each in steering:
        if each.key not in saved.steered:
            first, *others = each.parts
            if others or first.space != saved.column_space:
                return None
            same = np.flatnonzero((first.column == saved.bases.W.T).all(axis=1))
            if not len(same):
                return None
            pins[each.key] = int(same[0])
    return replace(saved, steered={**saved.steered, **pins}) if pins else saved


def region_mask(region: Sequence[float] | Array) -> Array:
    """Return a mask over a whole photo, given one or given a box in fractions of the photo."""
    values = np.asarray(region)
    if values.ndim == 2 and values.size and values.dtype.kind in "biu":
        return values.astype(bool)
    is_box = values.shape == (4,) and values.dtype.kind in "iuf"
    left, top, right, bottom = values if is_box else (0, 0, 0, 0)
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise InputError(
            "A region is a boolean mask of rows × columns, or a box: left, top, right and "
            "bottom, as fractions of the photo from 0 to 1."
        )
    centres = (np.arange(_BOX_GRID) + 0.5) / _BOX_GRID
    return np.outer((top <= centres) & (centres <= bottom), (left <= centres) & (centres <= right))
