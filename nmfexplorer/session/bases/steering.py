"""Steering the bases by hand. Each function gives a `Steering`, for `Session.steer` to apply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.discovery.snapshots import Snapshot, SteeredBasis, small_masks
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.snapshots import snapshot_of
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer
from nmfexplorer.session.bases.word_regions import regions_showing
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.workspace import Workspace

_SAME_SEED = 0.95  # cosine
_BOX_GRID = 256


@dataclass(frozen=True)
class Steering:
    """One step of steering."""

    description: str  # for Undo
    added: tuple[SteeredBasis, ...] = ()
    released: tuple[int, ...] = ()  # identities that are free again
    absorbed: tuple[int, ...] = ()  # identities that are no more
    name: str = ""  # for the first of `added`

    def applied(self, edits: Edits) -> Edits:
        edits = edits.steering_to(self.added, self.released + self.absorbed)
        for identity in self.absorbed:
            edits = edits.naming(identity, "").hiding(identity, False)
        return edits.naming(self.added[0].identity, self.name) if self.name else edits


@dataclass(frozen=True)
class Steerer:
    """Makes steps from the settled bases. The methods that take a `Progress` fit, and are slow.

    Bases are given by their numbers in `tracker`, from 0. All methods raise `InputError`.
    """

    workspace: Workspace
    tracker: BasisTracker
    edits: Edits

    def pin(self, bases: Sequence[int]) -> Steering:
        """Hold bases as they are."""
        pins = tuple(
            SteeredBasis(self.tracker.identities[basis], "pinned", self._parts(basis))
            for basis in dict.fromkeys(bases)
            if not self._steered(basis)
        )
        return Steering("Pin a basis" if len(pins) == 1 else f"Pin {len(pins)} bases", pins)

    def merge(self, bases: Sequence[int]) -> Steering:
        """Join bases into one, which keeps the first name among them."""
        identities = [self.tracker.identities[basis] for basis in dict.fromkeys(bases)]
        if len(identities) < 2:
            raise InputError("Choose at least two different bases to merge.")
        kept, *absorbed = sorted(identities, key=lambda each: each not in self.edits.names)
        parts = tuple(part for basis in dict.fromkeys(bases) for part in self._parts(basis))
        merged = SteeredBasis(kept, "merged", parts)
        return Steering(f"Merge {len(identities)} bases", (merged,), absorbed=tuple(absorbed))

    def split(self, basis: int, progress: Progress) -> Steering:
        """Part a basis in two, or a merged one into its parts. The first keeps the name."""
        from nmfexplorer.discovery.proposals import halves  # loads Numba

        found, parts = self.tracker.discovery, self._parts(basis)
        merged = len(parts) > 1
        if not merged:
            columns = halves(self._documents(progress), found.bases.W, basis, progress)
            if columns is None:
                raise InputError(f"Basis {basis + 1} is all of one kind, so it cannot be split.")
            parts = tuple(self._snapshot(column) for column in columns.T)
        identities = self.tracker.identities[basis], *self._new_identities(len(parts) - 1)
        added = tuple(
            SteeredBasis(identity, "split", (part,))
            for identity, part in zip(identities, parts, strict=True)
        )
        step = Steering("Split a basis", added)
        return step if merged else self._with_examples(step, progress)

    def seed_region(self, photo: int, mask: Array, progress: Progress) -> Steering:
        """A new basis of what a mask over a whole photo shows."""
        if self.workspace.collection.matrix is not None:
            raise InputError(
                "The terms come from your own matrix, which does not say where in a photo they "
                "lie. Seed the basis from a keyword instead."
            )
        column = self._mean_column([(photo, mask)], progress)
        if not column.any():
            raise InputError("That region holds no visual terms. Draw a larger one.")
        return self._seed(column, "", progress)

    def seed_word(self, word: str, progress: Progress) -> Steering:
        """A new basis, named `word`, of the regions that show it.

        Unless the features know words, it must be a keyword.
        """
        from nmfexplorer.discovery.proposals import distinctive

        word, workspace, found = word.strip(), self.workspace, self.tracker.discovery
        if not word.strip("| "):
            raise InputError("Give a word to seed the basis from.")
        labels = workspace.labels(self.edits.labelling, 1, progress)
        keyword = labels.column(word)
        has_it = keyword is not None and labels.confirmed[:, keyword].any()
        tagged = labels.confirmed[:, keyword] if has_it else None
        if tagged is None and not knows_words(workspace, found.features):
            raise InputError(
                f"No photo has the keyword “{word}”, and these features know no words. Choose a "
                "keyword, draw a region, or use the features dinov2+siglip2."
            )
        if tagged is not None and workspace.collection.matrix is not None:
            finder = discoverer(workspace, found.features, progress)
            column = distinctive(finder.matrix(found.bases, progress), tagged)
        else:
            regions = regions_showing(workspace, found, word, tagged, progress)
            column = self._mean_column(regions, progress)
        if not column.any():
            raise InputError(f"Nothing in these photos looks like “{word}”. Draw a region instead.")
        return self._seed(column, word, progress)

    def _seed(self, column: Array, name: str, progress: Progress) -> Steering:
        from nmfexplorer.discovery.proposals import grown

        documents, found = self._documents(progress), self.tracker.discovery
        if documents.shape[1] > len(found.digests):  # whole photos would mix other things in
            column = grown(documents, column)
        for basis in found.steered.values():
            if basis is not None and column @ found.bases.W[:, basis] >= _SAME_SEED:
                raise InputError(f"Basis {basis + 1} is already held to just that.")
        (identity,) = self._new_identities(1)
        seeded = SteeredBasis(identity, "seeded", (self._snapshot(column),))
        return self._with_examples(Steering("Seed a basis", (seeded,), name=name), progress)

    def _with_examples(self, step: Steering, progress: Progress) -> Steering:
        """Give new columns their top segments, from a quick fit over the terms that they have."""
        from nmfexplorer.discovery.steering import places_in

        found, identities = self.tracker.discovery, {each.identity for each in step.added}
        held = [
            found.bases.W[:, [basis]]
            for basis in found.steered.values()
            if basis is not None and self.tracker.identities[basis] not in identities
        ]
        fixed = [*(each.parts[0].column[:, None] for each in step.added), *held]
        finder = discoverer(self.workspace, found.features, progress)
        bases = finder.fit(found.bases.settings, progress, found.bases, fixed, like=found.bases)
        tried = replace(found, bases=bases, ranking=finder.rank(bases, DEFAULT_TOP, progress))
        added = (
            replace(each, parts=(snapshot_of(tried, basis),))
            for each, basis in zip(step.added, places_in(bases.W, fixed), strict=False)
        )
        return replace(step, added=tuple(added))

    def _steered(self, basis: int) -> SteeredBasis | None:
        return self.edits.steered(self.tracker.identities[basis])

    def _parts(self, basis: int) -> tuple[Snapshot, ...]:
        steered = self._steered(basis)
        return steered.parts if steered else (snapshot_of(self.tracker.discovery, basis),)

    def _snapshot(self, column: Array) -> Snapshot:
        found = self.tracker.discovery
        column = np.array(column, found.bases.W.dtype)
        return Snapshot(found.column_space, column, (), small_masks([]))

    def _new_identities(self, count: int) -> range:
        first = max(self.tracker.issued, max(self.edits.marked, default=0) + 1)
        return range(first, first + count)

    def _documents(self, progress: Progress) -> Matrix:
        found = self.tracker.discovery
        finder = discoverer(self.workspace, found.features, progress)
        return finder.documents(found.bases.settings, progress, like=found.bases)

    def _mean_column(self, regions: Sequence[tuple[int, Array]], progress: Progress) -> Array:
        from nmfexplorer.discovery.proposals import unit

        found = self.tracker.discovery
        finder = discoverer(self.workspace, found.features, progress)
        columns = (finder.region_column(found.bases, *region, progress) for region in regions)
        return unit(sum(columns, np.zeros(len(found.bases.W))))


def release(identities: Sequence[int]) -> Steering:
    """Let steered bases change again, or go. They need not be in the present fit."""
    what = "a basis" if len(identities) == 1 else f"{len(identities)} bases"
    return Steering(f"Release {what}", released=tuple(identities))


def region_mask(region: Sequence[float] | Array) -> Array:
    """A mask over a whole photo, from one such or from a box in fractions of it."""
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
