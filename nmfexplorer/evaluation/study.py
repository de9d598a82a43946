"""The data of an experiment: arrays alone, so that it can be sent to a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.registry import resolve
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.collection.model import Photo
from nmfexplorer.evaluation.splits import Split, make_splits
from nmfexplorer.keywords.keyword import KeywordTable
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint


@dataclass(frozen=True, eq=False)
class Study:
    """Observations and keywords of all the collection's photos, and the splits that runs share."""

    observations: Observations
    table: KeywordTable
    splits: tuple[Split, ...]

    @property
    def largest_rank(self) -> int:
        return min(self.observations.counts.shape[0], self._fewest_training_photos)

    def resolve(self, settings: AnnotationSettings) -> AnnotationSettings:
        """The settings as they are used on every split."""
        return resolve(settings, self.observations.counts.shape[0], self._fewest_training_photos)

    @cached_property
    def key(self) -> str:
        """Of the counts and keywords."""
        counts = self.observations.counts
        if isinstance(counts, np.ndarray):
            return fingerprint(counts, self.table.matrix)
        counts = counts.tocsc()
        return fingerprint(
            counts.shape, counts.data, counts.indices, counts.indptr, self.table.matrix
        )

    @cached_property
    def summaries_key(self) -> str:
        return fingerprint(self.observations.summaries)

    @cached_property
    def split_keys(self) -> tuple[str, ...]:
        return tuple(fingerprint(split.train, split.test) for split in self.splits)

    @cached_property
    def _fewest_training_photos(self) -> int:
        return min(len(split.train) for split in self.splits)


def make_study(
    photos: Sequence[Photo],
    observations: Observations,
    table: KeywordTable,
    split: str = "random",
    repeats: int = 10,
    seed: int = 0,
) -> Study:
    """Photos without a keyword in `table` are on neither side of any split."""
    splits = make_splits(photos, labelled_photos(table), split, repeats, seed)
    return Study(observations, table, tuple(splits))


def labelled_photos(table: KeywordTable) -> Array:
    return np.asarray(table.matrix.any(axis=1))
