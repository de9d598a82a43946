"""What a basis was at one moment, in a form that outlasts its fit and its visual terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from nmfexplorer.discovery.model import Bases
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.discovery.discoverer import Discoverer

#: Examples' masks are stretched over a square grid of this side.
MASK_SIDE = 64

SteeringKind = Literal["pinned", "merged", "split", "seeded"]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A column of W, and example regions from which it can be made again over other terms."""

    space: str  # the `column_space` in which `column` holds
    column: Array
    examples: tuple[str, ...]  # the digests of the examples' photos
    masks: Array  # examples × MASK_SIDE × MASK_SIDE, bool
    #: The basis's weight in a sample of the photos, by digest.
    weights: Mapping[str, float] = field(default_factory=dict)

    def remade(
        self, finder: Discoverer, bases: Bases, digests: Sequence[str], progress: Progress
    ) -> Array:
        """Return the mean of the examples in the terms of `bases`, or zeros if none is left."""
        if not finder.index.has_positions and len(self.column) == len(bases.W):
            return self.column  # a user's matrix that has grown, or is weighted otherwise
        positions = {digest: position for position, digest in enumerate(digests)}
        total = np.zeros(len(bases.W), np.float32)
        for digest, mask in zip(self.examples, self.masks, strict=True):
            progress.check()
            if digest in positions:
                total += finder.region_column(bases, positions[digest], mask, progress)
        return total / (np.linalg.norm(total) or 1)

    def relinked(self, successors: Mapping[str, str]) -> Snapshot:
        """Return a copy in which photos that were saved again have their new digests."""
        return replace(
            self,
            examples=tuple(successors.get(digest, digest) for digest in self.examples),
            weights={successors.get(digest, digest): w for digest, w in self.weights.items()},
        )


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


def column_space(space: str, settings: DiscoverySettings) -> str:
    """Return a key that is equal for columns over the same terms with the same weighting."""
    return f"{space} {'none' if settings.part.needs_counts else settings.weighting}"


def small_masks(masks: Sequence[Array]) -> Array:
    """Scale masks to the grid of a `Snapshot`. A thin one is thickened, not lost."""
    import cv2

    small = np.zeros((len(masks), MASK_SIDE, MASK_SIDE), bool)
    for place, mask in zip(small, masks, strict=True):
        cover = cv2.resize(mask.astype(np.float32), place.shape, interpolation=cv2.INTER_AREA)
        place[:] = cover > cover.max() / 2
    return small
