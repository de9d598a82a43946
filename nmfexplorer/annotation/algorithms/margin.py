"""The dual of the Maximum Margin Robot, solved by coordinate descent.

Minimise ½ α′(K_x ∘ K_y)α − Σα over 0 ≤ α ≤ C. Keeping the operator W = Σ αᵢ yᵢ xᵢ′ up to date
makes a step cost one dot product for each of the photo's keywords, and needs no kernel matrix.
"""

import numba
import numpy as np
from scipy import sparse

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_TOLERANCE = 1e-3  # of the margin, which is 1
_MOST_PASSES = 300
_PHOTOS_BETWEEN_CHECKS = 2000


def solve_dual(
    x: Array, y: Array, cost: float, seed: int, progress: Progress
) -> tuple[Array, Array]:
    """Return α and W (words × coordinates).

    `x` is photos × coordinates, and `y` is photos × words.
    """
    x = np.ascontiguousarray(x, np.float32)
    words = sparse.csr_array(y, dtype=np.float32)
    keywords = words.indptr.astype(np.int64), words.indices.astype(np.int64), words.data
    curvatures = (np.einsum("ij,ij->i", x, x) * np.einsum("ij,ij->i", y, y)).astype(np.float64)
    movable = np.flatnonzero(curvatures > 0)
    alpha = np.where(curvatures > 0, 0.0, cost)
    W = np.zeros((y.shape[1], x.shape[1]), np.float32)
    random = np.random.default_rng(seed)
    progress.begin("Widening the margin")
    for _ in range(_MOST_PASSES):
        order, violation = random.permutation(movable), 0.0
        for start in range(0, len(order), _PHOTOS_BETWEEN_CHECKS):
            progress.check()
            photos = order[start : start + _PHOTOS_BETWEEN_CHECKS]
            violation = max(violation, _descend(photos, x, keywords, curvatures, cost, alpha, W))
        if violation < _TOLERANCE:
            break
    return alpha, W


@numba.njit(nogil=True, cache=True, fastmath=True)
def _descend(
    photos: Array,
    x: Array,
    keywords: tuple[Array, Array, Array],
    curvatures: Array,
    cost: float,
    alpha: Array,
    W: Array,
) -> float:
    """Optimise each photo's α in turn. Returns the largest change that this made to a margin."""
    starts, words, weights = keywords
    largest = 0.0
    for photo in photos:
        row, margin = x[photo], 0.0
        for entry in range(starts[photo], starts[photo + 1]):
            operator, product = W[words[entry]], np.float32(0)
            for column in range(len(row)):
                product += operator[column] * row[column]
            margin += weights[entry] * product
        step = min(max(alpha[photo] + (1 - margin) / curvatures[photo], 0.0), cost) - alpha[photo]
        if step == 0:
            continue
        alpha[photo] += step
        largest = max(largest, abs(step) * curvatures[photo])
        for entry in range(starts[photo], starts[photo + 1]):
            operator, scale = W[words[entry]], np.float32(step * weights[entry])
            for column in range(len(row)):
                operator[column] += scale * row[column]
    return largest
