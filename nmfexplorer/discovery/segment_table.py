"""The table of segments that a discovery method learns from and ranks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from nmfexplorer.runtime.arrays import Array, Sparse


@dataclass(frozen=True, eq=False)
class SegmentTable:
    """Segments that hold at least one term, each photo's together."""

    photos: Array
    levels: Array  # positions in `LEVELS`; those beyond are merged segmentations
    is_merged: Array
    labels: Array  # in that level's map
    wholeness: Array
    counts: Sparse  # CSC, terms × segments
    maps: dict[int, tuple[Array, ...]]  # for each photo

    def __len__(self) -> int:
        return len(self.photos)

    def mask(self, segment: int) -> Array:
        return self.maps[self.photos[segment]][self.levels[segment]] == self.labels[segment]

    def take(self, segments: Array) -> "SegmentTable":
        return replace(
            self,
            photos=self.photos[segments],
            levels=self.levels[segments],
            is_merged=self.is_merged[segments],
            labels=self.labels[segments],
            wholeness=self.wholeness[segments],
            counts=self.counts[:, segments],
        )


def shuffled(count: int) -> Array:
    """Return a fixed permutation. It takes no seed, since documents are cached across seeds."""
    return np.random.default_rng(0).permutation(count)


def scaled_documents(documents: Sparse, factors: Array) -> Sparse:
    """Return each column of a CSC array times its factor."""
    data = documents.data * np.repeat(factors.astype(np.float32), np.diff(documents.indptr))
    return sparse.csc_array((data, documents.indices, documents.indptr), documents.shape)
