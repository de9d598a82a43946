"""The eigenproblem of Normalized Cuts (Shi and Malik 2000) on a grid of pixels.

Each pixel is joined to its eight neighbours, so the Laplacian is banded. It is factorised once,
and a few dozen Lanczos steps on its inverse then give the vectors for every number of segments.
"""

import numpy as np
from numba import njit

from nmfexplorer.runtime.arrays import Array

#: Offsets (down, right) to the neighbours that come later in row order.
NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))

# Makes the Laplacian definite, by enough to survive single precision.
_SHIFT = 2e-5
_STEPS_PER_VECTOR = 2.5
_EXHAUSTED = 1e-4


def smallest_eigenvectors(weights: Array, count: int) -> Array:
    """Solve (D − W) y = λ D y for the `count` smallest λ; the first y is constant.

    `weights[k, row, column]` joins that pixel to its k-th neighbour, and is 0 off the grid.
    Returns pixels × count, or fewer columns for a grid of very few pixels. The cost grows with
    the square of the width, so give it the grid upright.
    """
    band, degrees = _shifted_laplacian(weights)
    _factorise(band)
    root = np.sqrt(degrees).astype(np.float32)
    steps = min(round(_STEPS_PER_VECTOR * count), len(root) - 1)
    krylov, tridiagonal = _lanczos(band, root, steps)
    leading = np.linalg.eigh(tridiagonal)[1][:, ::-1][:, : count - 1]
    vectors = np.vstack([krylov[0], leading.T.astype(np.float32) @ krylov[1:]])
    return (vectors / root).T


def _shifted_laplacian(weights: Array) -> tuple[Array, Array]:
    """Return the band form of (1 + shift) D − W, and D's diagonal.

    `band[i, j]` is entry (i + j, i).
    """
    _, rows, columns = weights.shape
    size = rows * columns
    band = np.zeros((size, columns + 2), np.float32)
    degrees = np.zeros(size + columns + 1)
    for (down, right), joins in zip(NEIGHBOURS, weights.reshape(-1, size), strict=True):
        offset = down * columns + right
        band[:, offset] -= joins
        degrees[:size] += joins
        degrees[offset : offset + size] += joins
    band[:, 0] = (1 + _SHIFT) * degrees[:size]
    return band, degrees[:size]


def _lanczos(band: Array, root: Array, steps: int) -> tuple[Array, Array]:
    """Return a Lanczos basis and the projection of the inverse on it.

    The basis's first row is the known eigenvector, which the projection leaves out.
    """
    random = np.random.default_rng(0)
    krylov = np.empty((steps + 1, len(root)), np.float32)
    krylov[0] = root / np.linalg.norm(root)
    tridiagonal = np.zeros((steps, steps))
    vector = random.standard_normal(len(root), np.float32)
    for step in range(steps):
        known = krylov[: step + 1]
        before, length = np.linalg.norm(vector), _orthogonalise(vector, known)
        if length < _EXHAUSTED * before:  # a symmetric grid repeats its eigenvalues
            vector = random.standard_normal(len(root), np.float32)
            length = _orthogonalise(vector, known)
        elif step:
            tridiagonal[step, step - 1] = length
        krylov[step + 1] = vector / length
        vector = root * _solve(band, root * krylov[step + 1])
        tridiagonal[step, step] = vector @ krylov[step + 1]
    return krylov, tridiagonal


def _orthogonalise(vector: Array, known: Array) -> float:
    for _ in range(2):  # once is not enough in single precision
        vector -= (known @ vector) @ known
    return float(np.linalg.norm(vector))


# LAPACK has banded routines, but SciPy's wrappers of them hold the GIL.
@njit(nogil=True, cache=True, fastmath=True)
def _factorise(band: Array) -> None:
    """Replace a banded matrix by its Cholesky factor."""
    size, width = band.shape
    for i in range(size):
        column = band[i]
        scale = np.float32(1) / np.sqrt(column[0])
        for j in range(width):
            # Fill-in decays into denormal numbers, which are very slow to multiply.
            column[j] = column[j] * scale if abs(column[j]) > 1e-15 else 0
        for j in range(1, min(width, size - i)):
            later, tail, factor = band[i + j], column[j:], column[j]
            for k in range(len(tail)):
                later[k] -= factor * tail[k]


@njit(nogil=True, cache=True, fastmath=True)
def _solve(factor: Array, target: Array) -> Array:
    size, width = factor.shape
    x = np.zeros(size + width, np.float32)
    x[:size] = target
    for i in range(size):
        x[i] /= factor[i, 0]
        value, column, later = x[i], factor[i, 1:], x[i + 1 : i + width]
        for j in range(width - 1):
            later[j] -= value * column[j]
    for i in range(size - 1, -1, -1):
        total, column, later = np.float32(0), factor[i, 1:], x[i + 1 : i + width]
        for j in range(width - 1):
            total += column[j] * later[j]
        x[i] = (x[i] - total) / factor[i, 0]
    return x[:size]
