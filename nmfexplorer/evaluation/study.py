"""The data of an experiment: arrays alone, so that it can be sent to a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.collection.model import Photo
from nmfexplorer.evaluation.splits import Split, SplitSettings, make_splits
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.cache import fingerprint


@dataclass(frozen=True, eq=False)
class Study:
    """Observations and keywords of all the collection's photos, and the splits that runs share."""

    observations: Observations
    labels: LabelMatrix
    splits: tuple[Split, ...]

    @property
    def largest_rank(self) -> int:
        return min(self.observations.counts.shape[0], self._fewest_training_photos)

    def resolve(self, settings: AnnotationSettings) -> AnnotationSettings:
        """The settings as they are used on every split."""
        return settings.resolve(self.observations.counts.shape[0], self._fewest_training_photos)

    @cached_property
    def key(self) -> str:
        """A hash of the counts and keywords."""
        counts = self.observations.counts
        if isinstance(counts, np.ndarray):
            return fingerprint(counts, self.labels.confirmed)
        counts = counts.tocsc()
        return fingerprint(
            counts.shape, counts.data, counts.indices, counts.indptr, self.labels.confirmed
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
    photos: Sequence[Photo], observations: Observations, labels: LabelMatrix, splits: SplitSettings
) -> Study:
    """Photos without a keyword are on neither side of any split."""
    return Study(observations, labels, make_splits(photos, labels.tagged, splits))
