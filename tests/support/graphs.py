"""The pixel graph as an ordinary sparse matrix, and its exact eigenvectors."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from nmfexplorer.discovery.cuts.spectral import NEIGHBOURS


def affinity_matrix(weights):
    _, rows, columns = weights.shape
    kind, row, column = np.nonzero(weights)
    down, right = np.array(NEIGHBOURS)[kind].T
    ends = np.array([row * columns + column, (row + down) * columns + column + right], np.int32)
    upper = sparse.csr_array((weights[kind, row, column], tuple(ends)), (rows * columns,) * 2)
    return (upper + upper.T).astype(np.float64)


def exact_eigenvectors(weights, count):
    affinity = affinity_matrix(weights)
    degrees = sparse.diags_array(affinity.sum(axis=1)).tocsc()
    start = np.random.default_rng(0).standard_normal(affinity.shape[0])
    values, vectors = eigsh(degrees - affinity, count, degrees, sigma=-1e-6, v0=start)
    return vectors[:, values.argsort()]
