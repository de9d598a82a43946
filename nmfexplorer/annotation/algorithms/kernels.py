"""Kernels as explicit coordinates, so that no method holds a photos × photos matrix.

Photos are described by their kernel values against some landmarks (Nyström's method). While
every training photo is a landmark this is exact; beyond that it is the low-rank form.
"""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.algorithms.retrieval import photo_rows
from nmfexplorer.annotation.model import Observations
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import dense, row_blocks, unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.registry import Part
from nmfexplorer.runtime.settings import Parameter

KERNEL = Parameter(
    "kernel",
    "linear",
    "How KCCA and MMR measure the likeness of two photos.",
    choices={
        "linear": "The cosine between two photos, as in Hardoon et al.",
        "rbf": Part("rbf", "Gaussian", "As wide as a typical distance between training photos"),
        "quadratic": "The square of (1 + cosine) / 2",
    },
)

MOST_LANDMARKS = 2000
# Keeps the landmarks' kernel matrix invertible when photos repeat.
_JITTER = 1e-6


@dataclass(frozen=True, eq=False)
class KernelSpace:
    kernel: str
    width: float = 1.0  # of the RBF: the mean squared distance between landmarks
    landmarks: Array | None = None  # unit rows; None where the terms themselves are coordinates
    whitener: Array | None = None

    def embed(self, observations: Observations, progress: Progress) -> Array:
        """Return photos × coordinates, whose inner products with training photos are the kernel."""
        if self.landmarks is None or self.whitener is None:
            return dense(unit_rows(photo_rows(observations)))
        coordinates = np.empty((len(observations), len(self.landmarks)), np.float32)
        progress.begin("Comparing photos", len(observations))
        for block in row_blocks(len(observations), self.landmarks.shape):
            rows = unit_rows(photo_rows(Observations(observations.counts[:, block])))
            values = _kernel(self.kernel, rows @ self.landmarks.T, self.width)
            coordinates[block] = values @ self.whitener
            progress.advance(len(values))
        return coordinates


def kernel_space(training: Observations, kernel: str, seed: int, progress: Progress) -> KernelSpace:
    terms, photos = training.counts.shape
    count = min(photos, MOST_LANDMARKS)
    if kernel == "linear" and terms <= count:
        return KernelSpace(kernel)
    chosen = np.sort(np.random.default_rng(seed).permutation(photos)[:count])
    landmarks = unit_rows(dense(photo_rows(training.take(chosen))).astype(np.float64))
    cosines = landmarks @ landmarks.T
    progress.check()
    width = max(float(2 - 2 * cosines.mean()), 1e-3)
    values = _kernel(kernel, cosines, width)
    # An empty photo has no direction, but must still be as like itself as any other is.
    np.fill_diagonal(values, 1 + _JITTER)
    factor = np.linalg.cholesky(values)
    progress.check()
    whitener = np.linalg.inv(factor).T
    return KernelSpace(kernel, width, landmarks.astype(np.float32), whitener.astype(np.float32))


def _kernel(name: str, cosines: Array, width: float) -> Array:
    if name == "rbf":
        return np.exp((2 * cosines - 2) / width)
    if name == "quadratic":
        return ((1 + cosines) / 2) ** 2
    return cosines
