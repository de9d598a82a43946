"""Latent semantic indexing: neighbours along the leading singular vectors of V."""

import numpy as np

from nmfexplorer.annotation.algorithms.breakdowns import explain_retriever
from nmfexplorer.annotation.algorithms.retrieval import Retriever, photo_rows
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import dense_product, unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED, Parameter

VARIANT = Parameter(
    "variant",
    "cosine",
    "The paper's rule as printed, or an improvement of it.",
    choices={
        "cosine": "Rank by cosine, as Tang & Lewis do",
        "whitened": "Rank by the inner product of whitened coordinates, as Hardoon et al. do",
    },
)

_LARGEST_EXACT_SIDE = 1200
_SPARE_DIRECTIONS = 20
_POWER_STEPS = 6
# A squared singular value this much below the first is the rounding noise of float32.
_WEAKEST = 1e-10


def singular_vectors(rows: Matrix, rank: int, seed: int, progress: Progress) -> tuple[Array, Array]:
    """Return up to `rank` directions (terms × k) of photos × terms, and their singular values."""
    if min(rows.shape) > _LARGEST_EXACT_SIDE:
        rows = _sketch(rows, rank + _SPARE_DIRECTIONS, seed, progress)
    rows = rows.astype(np.float64)
    wide = rows.shape[0] < rows.shape[1]
    gram = dense_product(rows, rows.T) if wide else dense_product(rows.T, rows)
    squares, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > _WEAKEST * squares[-1])[::-1][:rank]
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return (rows.T @ vectors / values if wide else vectors), values


def _sketch(rows: Matrix, size: int, seed: int, progress: Progress) -> Array:
    """Return a few rows with nearly the same leading directions, by subspace iteration."""
    sketch = np.random.default_rng(seed).standard_normal((rows.shape[1], size), np.float32)
    progress.begin("Finding singular vectors", _POWER_STEPS)
    for _ in range(_POWER_STEPS):
        sketch = rows.T @ np.linalg.qr(rows @ np.linalg.qr(sketch).Q).Q
        progress.advance()
    return sketch.T


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Retriever:
    assert settings.rank is not None
    rows = photo_rows(examples.observations)
    directions, values = singular_vectors(rows, settings.rank, settings.seed, progress)
    whitened = settings[VARIANT] == "whitened"
    projection = (directions / values if whitened else directions).astype(np.float32)

    def embed(observations: Observations) -> Array:
        coordinates = observations.counts.T @ projection
        return coordinates if whitened else unit_rows(coordinates)

    return Retriever(embed, embed(examples.observations))


METHOD = AnnotationMethod(
    "lsi",
    "LSI",
    "Takes the keywords of the nearest photos after a singular value decomposition.",
    position=40,
    train=_train,
    explain=explain_retriever("singular vector"),
    parameters=(RANK, WEIGHTING, VARIANT, SEED),
    default_rank=40,
)
