"""The visual vocabulary: k-means centres for each feature type, learnt from a bounded sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.descriptors import UnreadablePhoto, describe
from nmfexplorer.features.kmeans import Search, centre_search, kmeans
from nmfexplorer.features.model import feature_type
from nmfexplorer.features.settings import FeatureSettings, parse_features
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_VERSION = 1
_MOST_PHOTOS = 1000
_SAMPLES_PER_TERM = 40
_FEWEST_SAMPLES = 50_000
_MOST_SAMPLES = 300_000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms are numbered through the feature types in turn."""

    centres: Mapping[str, Array]  # feature type → terms × d

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.centres)

    @property
    def size(self) -> int:
        return sum(len(centres) for centres in self.centres.values())

    @cached_property
    def key(self) -> str:
        versions = [(name, feature_type(name).version) for name in self.centres]
        return cache.fingerprint(_VERSION, versions, *self.centres.values())

    def span(self, feature: str) -> slice:
        """The terms that belong to one feature type."""
        earlier = self.features[: self.features.index(feature)]
        start = sum(len(self.centres[name]) for name in earlier)
        return slice(start, start + len(self.centres[feature]))

    def quantise(self, feature: str, values: Array) -> Array:
        """The term of each descriptor."""
        return self._searches[feature].nearest(values) + self.span(feature).start

    @cached_property
    def _searches(self) -> dict[str, Search]:
        return {name: centre_search(centres) for name, centres in self.centres.items()}

    def to_arrays(self) -> Arrays:
        return dict(self.centres)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabulary":
        names = parse_features("+".join(arrays)) if arrays else ()
        return cls({name: arrays[name].astype(np.float32) for name in names})


def learn_vocabulary(
    photos: Sequence[Photo], settings: FeatureSettings, progress: Progress
) -> Vocabulary:
    """Depends on the photos' content, and not on their names or order."""
    by_digest = {photo.digest: photo for photo in photos}
    chosen = [by_digest[digest] for digest in sorted(by_digest)[:_MOST_PHOTOS]]
    names = parse_features(settings.features)
    return Vocabulary({name: _learn_centres(chosen, name, settings, progress) for name in names})


def _learn_centres(
    photos: Sequence[Photo], feature: str, settings: FeatureSettings, progress: Progress
) -> Array:
    kind = feature_type(feature)
    terms = settings.terms or kind.default_terms
    digests = [photo.digest for photo in photos]
    key = cache.fingerprint(
        "centres", _VERSION, feature, kind.version, terms, settings.seed, digests
    )
    if stored := cache.load(key):
        centres = stored["centres"]
    else:
        sample, complete = sample_descriptors(photos, feature, terms, settings.seed, progress)
        centres = kmeans(sample, terms, settings.seed, progress)
        if complete:
            cache.store(key, {"centres": centres})
    if len(centres) < terms:
        progress.warn(
            f"These photos have too little variety for {terms:,} {feature} terms, "
            f"so there are {len(centres):,}."
        )
    return centres


def sample_descriptors(
    photos: Sequence[Photo], feature: str, terms: int, seed: int, progress: Progress
) -> tuple[Array, bool]:
    """An equal share of each photo's descriptors, and whether every photo could be read."""
    wanted = min(max(terms * _SAMPLES_PER_TERM, _FEWEST_SAMPLES), _MOST_SAMPLES)
    share = -(-wanted // max(len(photos), 1))

    def draw(position: int) -> Array | None:
        try:
            values = describe(photos[position], feature).values
        except UnreadablePhoto:
            return None  # indexing meets the same photo, and warns
        return values[np.random.default_rng([seed, position]).permutation(len(values))[:share]]

    drawn = parallel_map(draw, range(len(photos)), progress, f"Extracting {feature} features")
    shares = [values for values in drawn if values is not None]
    if not shares:
        raise InputError("None of the photos can be read. Check that their folder is still there.")
    if not any(len(values) for values in shares):
        raise InputError(
            f"There are no {feature} features in these photos: they are too flat or too small. "
            "Use the colour-texture features instead."
        )
    return np.concatenate(shares), len(shares) == len(photos)
