"""Tracking bases from fit to fit, so that names, colours and places outlast a refit.

A basis's number is its row in the model. Its identity is handed on from fit to fit.
"""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from nmfexplorer.factorisation.matching import Matching, match_bases, match_by_photos
from nmfexplorer.project.results import Discovery, columns_for
from nmfexplorer.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class BasisTracker:
    """A fit, with the lasting identity of each of its bases."""

    discovery: Discovery
    identities: tuple[int, ...]  # for each basis
    places: tuple[int, ...]  # the identities in the order shown
    issued: int  # how many identities there have been
    #: The last weights over the photos of each named or hidden basis that this fit lacks.
    absent: Mapping[int, Array] = field(default_factory=dict)
    changes: Mapping[int, str] = field(default_factory=dict)  # basis → new, split or merged
    vanished: tuple[int, ...] = ()  # identities of the previous fit that this one lacks

    @property
    def order(self) -> list[int]:
        """The bases in the order shown."""
        basis_of = {identity: basis for basis, identity in enumerate(self.identities)}
        return [basis_of[identity] for identity in self.places]

    def names(self, named: Mapping[int, str]) -> list[str]:
        return [named.get(identity, "") for identity in self.identities]


def track_bases(
    previous: BasisTracker | None, discovery: Discovery, marked: Collection[int]
) -> BasisTracker:
    """Give the bases of `discovery` their identities. `marked` ones are awaited if they go."""
    rank = discovery.bases.rank
    if previous is None:
        return BasisTracker(discovery, tuple(range(rank)), tuple(range(rank)), rank)
    if previous.discovery is discovery:
        return previous
    weights = _last_weights(previous, discovery)
    matching = _match(previous, discovery, weights)
    known = {
        basis: previous.identities[old]
        for basis, old in enumerate(matching.previous)
        if old is not None
    }
    awaited = {i: row for i, row in weights.items() if i in marked and i not in known.values()}
    known |= _returning(awaited, discovery, [basis for basis in range(rank) if basis not in known])
    fresh = itertools.count(previous.issued)
    identities = tuple(known[basis] if basis in known else next(fresh) for basis in range(rank))
    return BasisTracker(
        discovery,
        identities,
        places=_places(previous.places, identities),
        issued=next(fresh),
        absent={identity: row for identity, row in awaited.items() if identity not in identities},
        changes=_changes(matching) if previous.discovery.space == discovery.space else {},
        vanished=tuple(identity for identity in previous.identities if identity not in identities),
    )


def _changes(matching: Matching) -> dict[int, str]:
    return (
        dict.fromkeys(matching.appeared, "new")
        | {basis: "split" for _, basis in matching.split}
        | {basis: "merged" for _, basis in matching.merged}
    )


def _last_weights(previous: BasisTracker, discovery: Discovery) -> dict[int, Array]:
    rows = np.vstack([previous.discovery.bases.H, *previous.absent.values()])
    rows = columns_for(discovery.digests, previous.discovery.digests, rows)
    return dict(zip([*previous.identities, *previous.absent], rows, strict=True))


def _match(previous: BasisTracker, discovery: Discovery, weights: Mapping[int, Array]) -> Matching:
    if previous.discovery.space == discovery.space:
        return match_bases(previous.discovery.bases.W, discovery.bases.W)
    # With other terms, bases can still be compared by the photos that they occur in.
    old = np.array([weights[identity] for identity in previous.identities])
    return match_by_photos(old, discovery.bases.H)


def _returning(awaited: dict[int, Array], discovery: Discovery, free: list[int]) -> dict[int, int]:
    if not (awaited and free):
        return {}
    identities = list(awaited)
    matching = match_by_photos(np.array(list(awaited.values())), discovery.bases.H[free])
    pairs = zip(free, matching.previous, strict=True)
    return {basis: identities[old] for basis, old in pairs if old is not None}


def _places(before: tuple[int, ...], identities: tuple[int, ...]) -> tuple[int, ...]:
    """Newcomers fill the gaps, and the last bases fill those left, so that few bases move."""
    newcomers = [identity for identity in identities if identity not in before]
    kept = before[: len(identities)]
    spare = iter(newcomers + [each for each in before[len(kept) :] if each in identities])
    return (*(each if each in identities else next(spare) for each in kept), *spare)
