"""Raw scores → the probability of each keyword, by one logistic model that all words share."""

import numpy as np
from scipy.special import expit

from nmfexplorer.annotation.auto.local_model import RawScores
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

# One for each feature. With few photos the weights stay near these, which are cautious.
PRIOR = np.array([-3.0, 3.0, 1.2, -1.0, 0.5, 0.5, 0.3, 0.0, 0.2])
PRIOR_STRENGTH = 4.0
_MOST_STEPS = 25
_LONGEST_STEP = 1.0


def calibration_features(raw: RawScores, frequencies: Array) -> Array:
    """Return photos × words × features. `frequencies` counts the training photos with each word."""
    regression = raw.regression
    softened = np.arcsinh(regression * 20) / 3
    scarcity = 1 / np.sqrt(np.maximum(frequencies, 1, dtype=np.float32))
    parts = (
        np.float32(1),
        regression,
        softened,
        scarcity,
        softened * scarcity,
        np.sqrt(raw.votes),
        raw.closest,
        raw.similarities[:, :1],
        regression.clip(min=0) / np.maximum(regression.max(1, keepdims=True), 0.05),
    )
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def probabilities(features: Array, weights: Array) -> Array:
    return expit(features @ weights)


def calibrate(
    features: Array,
    present: Array,
    sample_weights: Array,
    prior: Array,
    progress: Progress,
    strength: float = PRIOR_STRENGTH,
) -> Array:
    """Fit a weighted logistic regression with a Gaussian prior, by Newton's method."""
    features, present, sample_weights = (
        features.reshape(-1, len(prior)),
        present.ravel(),
        sample_weights.ravel(),
    )
    weights = prior.copy()
    for _ in range(_MOST_STEPS):
        progress.check()
        predicted = probabilities(features, weights.astype(np.float32))
        gradient = (sample_weights * (predicted - present)) @ features + strength * (
            weights - prior
        )
        hessian = (features.T * (sample_weights * predicted * (1 - predicted))) @ features
        step = np.linalg.solve(hessian + strength * np.eye(len(weights)), gradient)
        length = np.abs(step).max()
        weights -= step / max(length / _LONGEST_STEP, 1)
        if length < 1e-2:
            break
    return weights.astype(np.float32)
