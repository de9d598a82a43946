"""The data of an experiment: arrays alone, so that it can be sent to a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.lexicon import NEEDS_TEXT, Lexicon
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.evaluation.splits import SplitPositions, SplitSettings, make_splits
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.formats.labels.names import legible
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Study:
    """Observations and keywords of all the collection's photos, and the splits that runs share."""

    observations: Observations
    labels: LabelMatrix
    splits: tuple[SplitPositions, ...]
    lexicon: Lexicon | None = None
    train_size: int | None = None  # if the training halves were cut down

    def limited_to(self, size: int | None) -> "Study":
        """Return the study with `size` photos in each training half. None leaves them whole."""
        if size is None:
            return self
        if size > self.fewest_training_photos:
            raise InputError(
                f"A training half has only {self.fewest_training_photos:,} photos, so it cannot "
                f"give {size:,}. Choose a smaller training size."
            )
        splits = tuple(split.limited_to(size) for split in self.splits)
        return replace(self, splits=splits, train_size=size)

    def is_open(self, settings: AnnotationSettings) -> bool:
        """Return whether this method is told the names of all the words."""
        return bool(self.lexicon and self.lexicon.open and settings.part.reads_text)

    @property
    def largest_rank(self) -> int:
        return min(self.observations.counts.shape[0], self.fewest_training_photos)

    def resolve(self, settings: AnnotationSettings) -> AnnotationSettings:
        """Return the settings as they are used on every split."""
        if self.train_size == 0 and not self.is_open(settings):
            raise InputError(NEEDS_TEXT.format("Learning from no photo"))
        return settings.resolve(self.observations.counts.shape[0], self.fewest_training_photos)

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
    def keywords_key(self) -> str:
        return keywords_key(self.labels)

    @cached_property
    def summaries_key(self) -> str:
        return fingerprint(self.observations.summaries)

    @cached_property
    def split_keys(self) -> tuple[str, ...]:
        return tuple(fingerprint(split.train, split.test) for split in self.splits)

    @cached_property
    def fewest_training_photos(self) -> int:
        return min(len(split.train) for split in self.splits)


def keywords_key(labels: LabelMatrix) -> str:
    """Return a hash of which photos have which keywords, to tell when a score is out of date."""
    return fingerprint(tuple(map(str, labels.words)), np.packbits(labels.confirmed))


def describe_data(collection: Collection, features: Sequence[FeatureSettings]) -> str:
    """Describe the data for a caption, as in "washington, 697 photos · SIFT features"."""
    name = "Demo (synthetic scenes)" if collection.synthetic else legible(collection.root.name)
    titles = " and ".join(each.title for each in features)
    described = f"{titles} features" if collection.matrix is None else "own matrix"
    return f"{name}, {len(collection.photos):,} photos · {described}"


def make_study(
    photos: Sequence[Photo],
    observations: Observations,
    labels: LabelMatrix,
    splits: SplitSettings,
    lexicon: Lexicon | None = None,
    copies: Array | None = None,
) -> Study:
    """Return the study. Photos without a keyword are on neither side of any split."""
    if lexicon:
        lexicon = replace(lexicon, open=splits.open_vocabulary or splits.train_size == 0)
    if splits.split != "grouped":  # the other protocols treat every photo alike
        observations = replace(observations, copies=None)
    halves = make_splits(photos, labels.tagged, splits, copies)
    return Study(observations, labels, halves, lexicon).limited_to(splits.train_size)
