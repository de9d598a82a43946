"""The user's steered bases as columns over the terms of a fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.discovery.snapshots import Snapshot, SteeredBasis, column_space
from nmfexplorer.project.results import Discovery
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.discoverer import Discoverer

_COLUMNS_KEPT = 1000


@dataclass(frozen=True, eq=False)
class FixedBases:
    """The columns of each steered basis's parts, by its key. A basis may have no part left."""

    parts: Mapping[str, Sequence[Array]]

    @property
    def columns(self) -> list[Array]:
        """As `Discoverer.fit` takes them."""
        return [np.column_stack(parts) for parts in self.parts.values() if parts]

    def noted_in(self, found: Discovery) -> Discovery:
        """Return `found`, which was fitted with these bases, noting where each one is."""
        from nmfexplorer.discovery.steering import places_in  # loads Numba

        places = iter(places_in(found.bases.W, self.columns) if self.columns else ())
        steered = {key: next(places) if parts else None for key, parts in self.parts.items()}
        return replace(found, steered=steered)


def fixed_bases(
    workspace: Workspace,
    finder: Discoverer,
    space: str,
    settings: DiscoverySettings,
    steering: Sequence[SteeredBasis],
    unsteered: Callable[[Progress], Discovery],
    progress: Progress,
) -> FixedBases:
    """Return the steered bases as columns.

    `unsteered` is run only for one steered over other terms.
    """
    space = column_space(space, settings)

    def columns(steered: SteeredBasis) -> list[Array]:
        made = (column_of(workspace, finder, p, space, unsteered, progress) for p in steered.parts)
        return [column for column in made if column.any()]

    return FixedBases({steered.key: columns(steered) for steered in steering})


def column_of(
    workspace: Workspace,
    finder: Discoverer,
    snapshot: Snapshot,
    space: str,
    fit: Callable[[Progress], Discovery],
    progress: Progress,
) -> Array:
    """Return a snapshot's column in a `column_space`. `fit` gives any fit in that space."""
    if snapshot.space == space:
        return snapshot.column

    def remake() -> Array:
        return snapshot.remade(finder, fit(progress).bases, workspace.digests, progress)

    return workspace.memo.get(column_of, (snapshot, space), remake, progress, _COLUMNS_KEPT)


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
