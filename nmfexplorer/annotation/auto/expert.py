"""What the training photos of one district say about a photo's keywords."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.auto.ridge import Ridge, Smoothing, squared_distances
from nmfexplorer.annotation.model import MAX_NEIGHBOURS
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import largest, row_blocks
from nmfexplorer.runtime.progress import Progress

#: A keyword is worth 1 and a missing one 0.
_REJECTED = -0.5
_VOTE_POWER = 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each array has a row for each query; the first three have a column for each word."""

    regression: Array  # about 1 for present and 0 for absent
    votes: Array  # the share of the nearest photos that have the word, by their similarity
    closest: Array  # the similarity of the nearest photo that has it, if that is a neighbour
    neighbours: Array  # positions in the district, the nearest first
    similarities: Array


@dataclass(frozen=True, eq=False)
class Expert:
    """Holds no summaries: with 50,000 photos, a second copy of them would be too dear."""

    keywords: Array
    sharpness: float
    mean: Array
    coefficients: Array

    def consult(self, queries: Array, rows: Array, progress: Progress) -> Evidence:
        """`rows` are the summaries that it was trained on."""
        kernel = _kernel(queries, rows, self.sharpness, progress)
        return _evidence(self.mean + kernel @ self.coefficients, kernel, self.keywords, progress)


def train_expert(
    rows: Array,
    keywords: Array,
    rejected: Array,
    smoothing: Smoothing,
    trial: Array,
    progress: Progress,
) -> tuple[Expert, Evidence]:
    """The expert, and the evidence that it would have for each `trial` photo had it not seen it."""
    kernel = _kernel(rows, rows, smoothing.sharpness, progress)
    ridge = Ridge(kernel, smoothing.penalty, progress)
    targets = keywords + np.float32(_REJECTED) * rejected
    mean, coefficients, held_out = ridge.fit(targets)
    if rejected.any():
        progress.check()
        guesses = _unanswered_share(keywords) * held_out.clip(0, 1)
        mean, coefficients, _ = ridge.fit(np.where(keywords | rejected, targets, guesses))

    others = kernel[trial]
    others[np.arange(len(trial)), trial] = 0
    expert = Expert(keywords, smoothing.sharpness, mean, coefficients)
    return expert, _evidence(held_out[trial], others, keywords, progress)


def _unanswered_share(keywords: Array) -> Array:
    """How far each photo falls short of the usual number of keywords, from 0 to 1.

    A photo asked about one word says little of the rest, so for those its neighbours stand in.
    """
    counts = keywords.sum(1, keepdims=True, dtype=np.float32)
    usual = np.median(counts[counts > 0]) if counts.any() else 1
    return np.maximum(1 - counts / usual, 0)


def _kernel(queries: Array, rows: Array, sharpness: float, progress: Progress) -> Array:
    exponents = squared_distances(queries, rows, progress)
    exponents *= -sharpness
    # The floor keeps powers and products of similarities clear of slow subnormal numbers.
    return np.exp(np.maximum(exponents, -18, out=exponents), out=exponents)


def _evidence(regression: Array, kernel: Array, keywords: Array, progress: Progress) -> Evidence:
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
    return Evidence(regression, votes, closest, neighbours, similarities)
