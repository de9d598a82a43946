"""The results that a project keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nmfexplorer.annotation.model import Examples
from nmfexplorer.discovery.interpretation.prevalence import prevalence
from nmfexplorer.discovery.model import Bases, Ranking
from nmfexplorer.discovery.snapshots import column_space
from nmfexplorer.factorisation.model import shares
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array

Stage = Literal["provisional", "quick", "settled"]


def columns_for(wanted: Sequence[str], digests: Sequence[str], matrix: Array) -> Array:
    """`matrix` has a column for each of `digests`; give one for each of `wanted`, or zeros."""
    if wanted == digests:
        return matrix
    places = {digest: place for place, digest in enumerate(digests)}
    padded = np.pad(matrix, [(0, 0), (0, 1)])
    return padded[:, [places.get(digest, -1) for digest in wanted]]


@dataclass(frozen=True, eq=False)
class Discovery:
    """Bases and their segments. Only a settled one is ever saved or reported."""

    features: FeatureSettings
    vocabulary: Vocabulary
    space: str  # bases with the same space have the same terms
    digests: tuple[str, ...]  # of the photos that H and the ranking refer to
    bases: Bases
    ranking: Ranking
    stage: Stage = "settled"
    projected: frozenset[str] = frozenset()  # photos added since the fit
    #: The `key` of each steered basis that it was fitted with → its column, or None if none of
    #: its examples was left to make it from.
    steered: Mapping[str, int | None] = field(default_factory=dict)
    read: Array | None = None  # for provisional bases, the photos that they are from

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
        """The photos that hold any of a basis, those with the greatest share first."""
        share = self.weights[basis]
        return np.argsort(-share, kind="stable")[: np.count_nonzero(share > 0)]

    def over(self, digests: tuple[str, ...]) -> "Discovery":
        """Referring to other positions, by content. Photos that it never saw have no weight."""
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
        bases = replace(self.bases, H=columns_for(digests, self.digests, self.bases.H))
        projected = self.projected.intersection(digests)
        return replace(self, digests=digests, bases=bases, ranking=ranking, projected=projected)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that an annotator learns from. Training is repeatable, so this is the saved model."""

    features: FeatureSettings
    vocabulary: Vocabulary
    examples: Examples  # the photos that have a keyword or a rejection, and any counter-examples
    by_branch: bool = True  # False in a model of release 1, which learnt all keywords together


class RunScores(NamedTuple):
    """Newly measured scores, for the history."""

    settings: Settings
    scores: Mapping[str, float]
    keywords: str = ""  # the key of those that the scores depend on, if they do


@dataclass(frozen=True)
class Run:
    """Settings that were tried, and whatever was measured with them."""

    settings: Settings
    time: str  # ISO 8601
    scores: Mapping[str, float] = field(default_factory=dict)
    #: For each score that depends on the keywords, their key when it was measured.
    keywords: Mapping[str, str] = field(default_factory=dict)
