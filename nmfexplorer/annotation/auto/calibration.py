"""Evidence → the probability of each keyword, by one logistic model that all words share."""

import numpy as np
from scipy.special import expit

from nmfexplorer.annotation.auto.expert import Evidence
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

# One for each cue. With few photos the weights stay near these, which are cautious.
_PRIOR = np.array([-3.0, 3.0, 1.2, -1.0, 0.5, 0.5, 0.3, 0.0, 0.2])
_PRIOR_STRENGTH = 4.0
_MOST_STEPS = 25
_LONGEST_STEP = 1.0


def cues(evidence: Evidence, examples: Array) -> Array:
    """photos × words × cues. `examples` counts the training photos that have each word."""
    regression = evidence.regression
    softened = np.arcsinh(regression * 20) / 3
    scarcity = 1 / np.sqrt(np.maximum(examples, 1, dtype=np.float32))
    parts = (
        np.float32(1),
        regression,
        softened,
        scarcity,
        softened * scarcity,
        np.sqrt(evidence.votes),
        evidence.closest,
        evidence.similarities[:, :1],
        regression.clip(min=0) / np.maximum(regression.max(1, keepdims=True), 0.05),
    )
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def probabilities(cues: Array, weights: Array) -> Array:
    return expit(cues @ weights)


def calibrate(cues: Array, present: Array, trust: Array, progress: Progress) -> Array:
    """The most probable weights, by Newton's method. Each answer counts `trust` times."""
    cues, present, trust = cues.reshape(-1, len(_PRIOR)), present.ravel(), trust.ravel()
    weights = _PRIOR.copy()
    for _ in range(_MOST_STEPS):
        progress.check()
        chances = probabilities(cues, weights.astype(np.float32))
        slope = (trust * (chances - present)) @ cues + _PRIOR_STRENGTH * (weights - _PRIOR)
        curvature = (cues.T * (trust * chances * (1 - chances))) @ cues
        step = np.linalg.solve(curvature + _PRIOR_STRENGTH * np.eye(len(weights)), slope)
        length = np.abs(step).max()
        weights -= step / max(length / _LONGEST_STEP, 1)
        if length < 1e-2:
            break
    return weights.astype(np.float32)
