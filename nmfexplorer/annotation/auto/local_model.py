"""Kernel ridge and k-NN scores for one partition of the training set."""

from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.annotation.auto.ridge import Hyperparameters, Ridge, squared_distances
from nmfexplorer.annotation.model import MAX_NEIGHBOURS
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import largest, row_blocks
from nmfexplorer.runtime.progress import Progress

#: The regression target of a rejection. That of a keyword is 1, and of a missing one 0.
_REJECTED = -0.5
_VOTE_POWER = 4


@dataclass(frozen=True, eq=False)
class RawScores:
    """Scores before calibration. Each has a row for each query; the first three are by word."""

    regression: Array  # about 1 for present and 0 for absent
    votes: Array  # the share of the nearest photos that have the word, by their similarity
    closest: Array  # the similarity of the nearest photo that has it, if that is a neighbour
    neighbours: Array  # positions in the partition, the nearest first
    similarities: Array
    expected: Array | None = None  # by word: the same regression, of what the names say


@dataclass(frozen=True, eq=False)
class LocalModel:
    """Kernel ridge fitted to one partition. To save memory it holds no copy of the summaries."""

    keywords: Array
    hyperparameters: Hyperparameters
    mean: Array
    coefficients: Array
    of_names: tuple[Array, Array] | None = None  # the mean and the coefficients

    def predict(self, queries: Array, rows: Array, progress: Progress) -> RawScores:
        """Score the queries, given the summaries that the model was trained on as `rows`."""
        kernel = self.kernel(queries, rows, progress)
        raw = _raw_scores(self.mean + kernel @ self.coefficients, kernel, self.keywords, progress)
        if self.of_names is None:
            return raw
        return replace(raw, expected=self.of_names[0] + kernel @ self.of_names[1])

    def kernel(self, queries: Array, rows: Array, progress: Progress) -> Array:
        return _kernel(queries, rows, self.hyperparameters.gamma, progress)


def fit_local_model(
    rows: Array,
    keywords: Array,
    rejected: Array,
    hyperparameters: Hyperparameters,
    sample: Array,
    progress: Progress,
    lifts: Array | None = None,
    pictures: Array | None = None,
) -> tuple[LocalModel, RawScores]:
    """Fit the model, and give its leave-one-out scores for the photos in `sample`.

    Any `lifts`, photos × words, are regressed as the keywords are. Photos that share a number in
    `pictures` are left out together, or a copy would give its photo's keywords away.
    """
    kernel = _kernel(rows, rows, hyperparameters.gamma, progress)
    ridge = Ridge(kernel, hyperparameters.penalty, progress)
    targets = keywords + np.float32(_REJECTED) * rejected
    pictures = np.arange(len(rows)) if pictures is None else pictures
    repeated = np.flatnonzero(np.bincount(pictures) > 1)
    copies = [np.flatnonzero(pictures == each) for each in repeated]
    mean, coefficients, held_out = ridge.fit(targets, copies)
    if rejected.any():
        progress.check()
        guesses = _unanswered_share(keywords) * held_out.clip(0, 1)
        mean, coefficients, _ = ridge.fit(np.where(keywords | rejected, targets, guesses))

    others = kernel[sample]
    others[pictures[sample, None] == pictures] = 0
    model = LocalModel(keywords, hyperparameters, mean, coefficients)
    raw = _raw_scores(held_out[sample], others, keywords, progress)
    if lifts is None:
        return model, raw
    mean, coefficients, held_out = ridge.fit(lifts, copies)
    return replace(model, of_names=(mean, coefficients)), replace(raw, expected=held_out[sample])


def _unanswered_share(keywords: Array) -> Array:
    """Return how far each photo falls short of the usual number of keywords, from 0 to 1.

    A photo asked about one word says little of the rest, so for those its neighbours stand in.
    """
    counts = keywords.sum(1, keepdims=True, dtype=np.float32)
    usual = np.median(counts[counts > 0]) if counts.any() else 1
    return np.maximum(1 - counts / usual, 0)


def _kernel(queries: Array, rows: Array, gamma: float, progress: Progress) -> Array:
    exponents = squared_distances(queries, rows, progress)
    exponents *= -gamma
    # The floor keeps powers and products of similarities clear of slow subnormal numbers.
    return np.exp(np.maximum(exponents, -18, out=exponents), out=exponents)


def _raw_scores(regression: Array, kernel: Array, keywords: Array, progress: Progress) -> RawScores:
    neighbours = np.empty((len(kernel), min(MAX_NEIGHBOURS, kernel.shape[1])), np.intp)
    for block in row_blocks(len(kernel), (kernel.shape[1], 1)):
        progress.check()
        neighbours[block] = largest(kernel[block], neighbours.shape[1])
    similarities = np.take_along_axis(kernel, neighbours, axis=1)
    weights = similarities**_VOTE_POWER
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-35)

    votes, closest = np.zeros_like(regression), np.zeros_like(regression)
    for photos, weight, similarity in zip(neighbours.T, weights.T, similarities.T, strict=True):
        held = keywords[photos]
        votes += held * weight[:, None]
        np.maximum(closest, held * similarity[:, None], out=closest)
    return RawScores(regression, votes, closest, neighbours, similarities)
