"""A finished fit: the bases, their best segments, and the photos and terms that they refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from nmfexplorer.discovery.interpretation.prevalence import prevalence
from nmfexplorer.discovery.model import FittedBases, Ranking
from nmfexplorer.discovery.settings import DISCOVERY_METHODS, DiscoverySettings, Opening
from nmfexplorer.factorisation.model import shares
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.subset import Subset

Stage = Literal["provisional", "quick", "settled"]


@dataclass(frozen=True, eq=False)
class Discovery:
    """Bases and their segments. Only a settled one is ever saved or reported."""

    features: FeatureSettings
    vocabulary: Vocabulary
    space: str  # bases with the same space have the same terms
    digests: tuple[str, ...]  # of the photos that H and the ranking refer to
    bases: FittedBases
    ranking: Ranking
    stage: Stage = "settled"
    projected: frozenset[str] = frozenset()  # photos added since the fit
    #: The `key` of each steered basis that it was fitted with → its column, or None if none of
    #: its examples was left to make it from.
    steered: Mapping[str, int | None] = field(default_factory=dict)
    read: Array | None = None  # the photos that they are from, if not all
    inside: "Inside | None" = None

    @cached_property
    def subset(self) -> Subset:
        """The photos that they are from."""
        return Subset(self.seen, len(self.digests), provisional=self.stage == "provisional")

    @property
    def seen(self) -> Array:
        """The photos that H knows."""
        return np.arange(len(self.digests)) if self.read is None else self.read

    @property
    def column_space(self) -> str:
        return column_space(self.space, self.bases.settings)

    @cached_property
    def weights(self) -> Array:
        """r × photos: the share of each photo that each basis makes up."""
        return shares(self.bases.H)

    @cached_property
    def prevalence(self) -> Array:
        """For each basis, the fraction of the photos seen so far that show it."""
        seen = self.bases.H.any(axis=0)
        return prevalence(self.bases.H[:, seen] if seen.any() else self.bases.H)

    def photos_with(self, basis: int) -> Array:
        """Return the photos that hold any of a basis, the greatest share first."""
        share = self.weights[basis]
        return np.argsort(-share, kind="stable")[: np.count_nonzero(share > 0)]

    def over(self, digests: tuple[str, ...]) -> "Discovery":
        """Return the same bases over other photos. Those that it never saw have no weight."""
        if digests == self.digests:
            return self
        places = {digest: place for place, digest in enumerate(digests)}
        ranking = tuple(
            tuple(
                replace(segment, photo=places[self.digests[segment.photo]])
                for segment in segments
                if self.digests[segment.photo] in places
            )
            for segments in self.ranking
        )
        old_places = {digest: place for place, digest in enumerate(self.digests)}
        padded = np.pad(self.bases.H, [(0, 0), (0, 1)])  # the last column is for unknown photos
        bases = replace(self.bases, H=padded[:, [old_places.get(each, -1) for each in digests]])
        projected = self.projected.intersection(digests)
        return replace(self, digests=digests, bases=bases, ranking=ranking, projected=projected)


@dataclass(frozen=True, eq=False)
class Inside:
    """The basis whose kinds or parts some bases are. Two are equal if they hold the same."""

    parent: Discovery
    basis: int
    opening: Opening

    @cached_property
    def key(self) -> str:
        parent = self.parent
        above = parent.inside.key if parent.inside else ""
        return fingerprint(above, parent.space, parent.bases.W, self.basis, self.opening)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Inside):
            return False
        return (self.key, self.parent.digests) == (other.key, other.parent.digests)

    def __hash__(self) -> int:
        return hash(self.key)


def column_space(space: str, settings: DiscoverySettings) -> str:
    """Return a key that is equal for columns over the same terms with the same weighting."""
    method = DISCOVERY_METHODS.get(settings.method)  # a saved fit's may not be installed
    return f"{space} {'none' if method and method.needs_counts else settings.weighting}"
