"""From what the networks say of a photo to one short vector for each of its regions.

A vector joins what the region looks like, what it shows in words, and the subject of its photo. A
network's token also says where it lies and what else the photo shows. Place is taken out. What the
photo shows is taken from the background and given to the subject, so that grass is one thing under
any animal, while cows and sheep are two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nmfexplorer.discovery.regions.learnt import LearntArrays
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit

if TYPE_CHECKING:
    from nmfexplorer.discovery.regions.segmentation import Regions

EMBEDDING_VERSION = 2

_WIDTH = 128
_PLACE_DIRECTIONS = 4
_CONTEXT = 0.45  # how much of the photo's mean is taken from each region
_MEANING_WEIGHT, _SUBJECT_WEIGHT = 0.4, 1.3  # beside the look
_WHITENING = 0.4
_ALIKE = 0.2  # the temperature at which regions of one photo count as the same thing
_WIDEST_SUBJECT = 768
_SAMPLES = 4000
_LARGEST_CODE = 127


class Scene(NamedTuple):
    """One photo as the networks see it."""

    regions: Regions
    vector: Array  # for the whole photo; may be empty
    meanings: Array  # regions × d, in the space of words; d is 0 if no network knows words


@dataclass(frozen=True, eq=False)
class RegionEmbedding(LearntArrays):
    """What is learnt from a collection in order to describe a region of any photo."""

    mean: Array  # of the regions' tokens
    places: Array  # orthonormal rows: the directions in which tokens vary most with place
    mean_meaning: Array
    mean_vector: Array  # of the photos
    axes: Array  # features × at most `_WIDTH`: their principal axes, partly whitened

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def features(self, scene: Scene) -> Array:
        """Return regions × features, at their full width."""
        areas = scene.regions.areas
        looks = placeless(scene.regions.tokens - self.mean, self.places)
        meanings = unit(unit(scene.meanings) - self.mean_meaning)
        looks, meanings = (unit(each - _CONTEXT * areas @ each) for each in (looks, meanings))
        subject = _SUBJECT_WEIGHT * subjects(scene, self.mean_vector)
        return np.hstack([looks, _MEANING_WEIGHT * meanings, subject])

    def vectors(self, scene: Scene) -> Array:
        """Return regions × `width` in 8 bits. Only a row's direction has a meaning."""
        vectors = self.features(scene) @ self.axes
        largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
        return np.rint(vectors * (_LARGEST_CODE / largest)).astype(np.int8)


def placeless(tokens: Array, places: Array) -> Array:
    """Return centred tokens at unit length, without their part along these orthonormal rows."""
    return unit(tokens - tokens @ places.T @ places)


def subjects(scene: Scene, mean_vector: Array) -> Array:
    """Return the photo's vector for each region, as long as the region is clear of the frame."""
    return np.outer(figure(scene.regions) ** 2, unit(_narrowed(scene.vector - mean_vector)))


def figure(regions: Regions) -> Array:
    """Return for each region, from 0 to 1, how little it and its likes touch the photo's frame."""
    alike = np.exp((regions.likeness - 1) / _ALIKE)
    return np.clip(1 - alike @ regions.framed / (alike @ regions.areas), 0, 1)


def learn_embedding(scenes: Sequence[Scene], seed: int) -> RegionEmbedding:
    """Learn an embedding from these photos."""
    areas = np.concatenate([scene.regions.areas for scene in scenes])
    tokens = np.concatenate([scene.regions.tokens for scene in scenes])[areas > 0]
    waves = np.concatenate([scene.regions.waves for scene in scenes])[areas > 0]
    mean, waves = tokens.mean(axis=0), (waves - waves.mean(axis=0)).astype(np.float32)
    slopes = np.linalg.pinv(waves.T @ waves, hermitian=True) @ (waves.T @ tokens)
    # Short descriptors have no directions to spare.
    places = np.linalg.svd(slopes, False)[2][: min(_PLACE_DIRECTIONS, len(mean) // 32)]
    meanings = [unit(scene.meanings[scene.regions.areas > 0]).mean(axis=0) for scene in scenes]
    mean_vector = np.mean([scene.vector for scene in scenes], axis=0)
    embedding = RegionEmbedding(mean, places, np.mean(meanings, axis=0), mean_vector, np.zeros(0))

    drawn = np.zeros(len(areas), bool)
    drawn[np.random.default_rng(seed).permutation(np.flatnonzero(areas))[:_SAMPLES]] = True
    chosen = zip(scenes, drawn.reshape(len(scenes), -1), strict=True)
    sample = unit(np.concatenate([embedding.features(scene)[rows] for scene, rows in chosen]))
    spreads, axes = _principal_axes(sample, seed)
    # The floor keeps the rounding errors of plain pictures from being magnified.
    scales = np.maximum(spreads / max(spreads[0], 1e-12), 0.01) ** -_WHITENING
    return replace(embedding, axes=axes * scales).as_saved()


def _principal_axes(rows: Array, seed: int) -> tuple[Array, Array]:
    """Return up to `_WIDTH` singular values and right vectors (Halko et al. 2011).

    Importing scikit-learn's `randomized_svd` would take longer than the first montages can wait.
    """
    span = np.random.default_rng(seed).standard_normal((rows.shape[1], _WIDTH + 10), np.float32)
    for _ in range(3):
        span = np.linalg.qr(rows.T @ (rows @ span))[0]
    _, spreads, axes = np.linalg.svd(rows @ span, full_matrices=False)
    return spreads[:_WIDTH], span @ axes[:_WIDTH].T


def _narrowed(vector: Array) -> Array:
    """Fold a long vector under fixed random signs, which keeps inner products on average."""
    if len(vector) <= _WIDEST_SUBJECT:
        return vector
    signs = np.random.default_rng(0).choice([-1, 1], len(vector))
    return np.bincount(np.arange(len(vector)) % _WIDEST_SUBJECT, signs * vector).astype(np.float32)
