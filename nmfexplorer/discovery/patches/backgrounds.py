"""Discounting the tint of the lamp, the paper or the stain, which differs from picture to picture.

Balancing each picture's white would turn a map's tile of open sea into blank paper. So no picture
is changed, and a colour is one thing throughout. Only the distance between colours is.
"""

import numpy as np

from nmfexplorer.features.index import TermIndex
from nmfexplorer.runtime.arrays import Array

_MOST_PHOTOS = 1000
_DISCOUNT = 14
_MOST_SHRINKING = 5
_LEAST_SPREAD = 0.03  # in any direction, as a share of the variance within pictures


def background_metric(index: TermIndex) -> Array:
    """Return the matrix to multiply descriptors by, as rows, before distances are taken.

    It shrinks the directions in which the pictures' medians differ most, for how little each
    picture varies along them. It is the identity if all have one median.
    """
    from scipy.linalg import eigh

    (centres,) = index.vocabulary.centres.values()
    identity = np.eye(centres.shape[1], dtype=np.float32)
    by_digest = np.argsort([photo.digest for photo in index.photos], kind="stable")
    counts = index.counts[:, by_digest[:_MOST_PHOTOS]].toarray().T.astype(np.float64)
    counts = counts[counts.any(axis=1)]
    if len(counts) < 2:
        return identity
    areas = counts / counts.sum(axis=1, keepdims=True)
    medians = np.column_stack([_medians(channel, areas) for channel in centres.T])
    between = np.cov(medians.T, bias=True)
    overall = np.cov(centres.T, aweights=areas.mean(axis=0), bias=True)
    within = overall - np.cov((areas @ centres).T, bias=True)
    floor = _LEAST_SPREAD * np.trace(within) + 1e-6 * (1 + np.trace(overall))
    ratios, directions = eigh(between, within + floor * identity)
    shrinking = np.minimum(np.sqrt(1 + _DISCOUNT * np.maximum(ratios, 0)), _MOST_SHRINKING)
    return (directions / shrinking @ np.linalg.inv(directions)).astype(np.float32)


def _medians(values: Array, areas: Array) -> Array:
    """Return each picture's median of the terms' values, given its area under each term."""
    order = np.argsort(values)
    return values[order][np.argmax(areas[:, order].cumsum(axis=1) >= 0.5, axis=1)]
