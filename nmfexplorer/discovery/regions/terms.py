"""Visual terms for regions: a region's tokens → a sparse, non-negative code.

A network's token also says where it lies and what else the photo shows. Place is taken out. What
the photo shows is taken from the background and given to the subject, so that grass is one thing
under any animal, while cows and sheep are two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nmfexplorer.features.kmeans import kmeans
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.discovery.regions.segmentation import Regions

TERMS_VERSION = 1
MOST_TERMS = 300
TERMS_IN_A_CODE = 96
#: A code's bytes are the square roots of its values, in steps of 1/255.
CODE_VALUES = np.square(np.arange(256, dtype=np.float32) / 255)

_PLACE_DIRECTIONS = 4
_CONTEXT = 0.25  # how much of the photo's mean is taken from each region
_ALIKE = 0.2  # the temperature at which regions of one photo count as the same thing
_TEMPERATURE = 0.06  # of a code
_WIDEST_SUBJECT = 768
_SAMPLES = 6000


class Scene(NamedTuple):
    """One photo's regions, with its whole-photo vector."""

    regions: Regions
    vector: Array  # for the whole photo; may be empty


@dataclass(frozen=True, eq=False)
class RegionTerms:
    """All that is learnt from a collection in order to code a region of any photo."""

    mean: Array  # of the regions' tokens
    places: Array  # orthonormal rows: the directions in which tokens vary most with place
    mean_vector: Array  # of the photos
    centres: Array  # terms × features

    @cached_property
    def key(self) -> str:
        return cache.fingerprint(TERMS_VERSION, *self.to_arrays().values())

    def to_arrays(self) -> Arrays:
        return {
            "mean": self.mean.astype(np.float16),
            "places": self.places.astype(np.float16),
            "mean_vector": self.mean_vector.astype(np.float16),
            "centres": self.centres.astype(np.float16),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> RegionTerms:
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def features(self, scene: Scene) -> Array:
        """Return regions × features, with rows of unit length."""
        tokens = scene.regions.tokens - self.mean
        tokens = _unit(tokens - tokens @ self.places.T @ self.places)
        tokens = _unit(tokens - _CONTEXT * scene.regions.areas @ tokens)
        subject = _unit(_narrowed(scene.vector - self.mean_vector))
        return _unit(np.hstack([tokens, np.outer(figure(scene.regions) ** 2, subject)]))

    def encode(self, scene: Scene) -> tuple[Array, Array]:
        """Return each region's nearest terms, and their values as places in `CODE_VALUES`."""
        cosines = self.features(scene) @ self.centres.T
        count = min(TERMS_IN_A_CODE, len(self.centres))
        terms = np.sort(np.argpartition(cosines, -count, axis=1)[:, -count:], axis=1)
        cosines = np.take_along_axis(cosines, terms, axis=1)
        roots = np.exp((cosines - cosines.max(axis=1, keepdims=True)) / (2 * _TEMPERATURE))
        roots[scene.regions.areas == 0] = 0
        return terms.astype(np.uint16), np.rint(255 * roots).astype(np.uint8)


def figure(regions: Regions) -> Array:
    """Return for each region, from 0 to 1, how little it and its likes touch the photo's frame."""
    alike = np.exp((regions.likeness - 1) / _ALIKE)
    return np.clip(1 - alike @ regions.framed / (alike @ regions.areas), 0, 1)


def learn_region_terms(
    scenes: Sequence[Scene], count: int, seed: int, progress: Progress
) -> RegionTerms:
    """Learn `count` terms, or fewer if the regions have too little variety."""
    areas = np.concatenate([scene.regions.areas for scene in scenes])
    tokens = np.concatenate([scene.regions.tokens for scene in scenes])[areas > 0]
    waves = np.concatenate([scene.regions.waves for scene in scenes])[areas > 0]
    mean, waves = tokens.mean(axis=0), (waves - waves.mean(axis=0)).astype(np.float32)
    slopes = np.linalg.pinv(waves.T @ waves, hermitian=True) @ (waves.T @ tokens)
    # Short descriptors have no directions to spare.
    places = np.linalg.svd(slopes, False)[2][: min(_PLACE_DIRECTIONS, len(mean) // 32)]
    mean_vector = np.mean([scene.vector for scene in scenes], axis=0)
    terms = RegionTerms(mean, places, mean_vector, np.zeros(0))

    # Dividing by exponential noise draws regions in proportion to their weights, each once.
    priorities = np.sqrt(areas) / np.random.default_rng(seed).exponential(size=len(areas))
    drawn = np.zeros(len(areas), bool)
    drawn[np.argsort(-priorities)[: min(_SAMPLES, len(tokens))]] = True
    chosen = zip(scenes, drawn.reshape(len(scenes), -1), strict=True)
    sample = np.concatenate([terms.features(scene)[rows] for scene, rows in chosen])
    centres = unit_rows(kmeans(sample.astype(np.float32), count, seed, progress))
    return RegionTerms.from_arrays(replace(terms, centres=centres).to_arrays())  # as if saved


def _narrowed(vector: Array) -> Array:
    """Fold a long vector under fixed random signs, which keeps inner products on average."""
    if len(vector) <= _WIDEST_SUBJECT:
        return vector
    signs = np.random.default_rng(0).choice([-1, 1], len(vector))
    return np.bincount(np.arange(len(vector)) % _WIDEST_SUBJECT, signs * vector).astype(np.float32)


def _unit(rows: Array) -> Array:
    # Not `unit_rows`, whose checks take longer than the work on one photo.
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
