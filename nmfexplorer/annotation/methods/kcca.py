"""Kernel canonical correlation analysis of terms and keywords (Hardoon et al., section 3)."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.algorithms.breakdowns import Space
from nmfexplorer.annotation.algorithms.kernels import KERNEL, KernelSpace, kernel_space
from nmfexplorer.annotation.algorithms.retrieval import nearest
from nmfexplorer.annotation.model import (
    Breakdown,
    Contribution,
    Examples,
    Explainer,
    Observations,
    Response,
)
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import row_blocks, unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED, Parameter

VARIANT = Parameter(
    "variant",
    "regression",
    "The paper's rule as printed, or an improvement of it.",
    choices={
        "regression": "Retrieve by cosine; generate by regressing keywords on the image variates",
        "printed": "As printed: plain keyword counts, inner products, and c = f′W_y′",
    },
)
TAU = Parameter(
    "tau",
    0.2,
    "KCCA's regularisation: higher is more cautious about correlations seen in training.",
    title="τ",
    minimum=0,
    maximum=1,
)

# Centred views are singular, so τ = 0 keeps a trace of regularisation.
_LEAST_TAU = 1e-6
_WEAKEST_SQUARED_CORRELATION = 1e-9


def canonical_directions(
    x: Array, y: Array, tau: float, count: int, progress: Progress
) -> tuple[Array, Array, Array]:
    """Return up to `count` pairs of directions in two centred views, and their correlations.

    The directions are columns.

    With w = x′α, the dual constraint α′((1 − τ)K² + τK)α = 1 reads w′((1 − τ)x′x + τI)w = 1.
    That leaves an eigenproblem as large as the narrower view, and a ridge regression on the wider
    one, which is solved over its columns or over the photos, whichever are fewer.
    """
    if y.shape[1] > x.shape[1]:
        of_y, of_x, correlations = canonical_directions(y, x, tau, count, progress)
        return of_x, of_y, correlations
    tau = max(tau, _LEAST_TAU)
    whiten_y = np.linalg.inv(np.linalg.cholesky(_regularised(_products(y, y, progress), tau))).T
    dual, weakest = x.shape[1] > len(x), _WEAKEST_SQUARED_CORRELATION
    if dual:
        columns = x.T
        kernel, targets = _products(columns, columns, progress), y @ whiten_y
        between = kernel @ targets
        weakest = max(weakest, np.finfo(float).eps * np.trace(kernel) / tau)  # its rounding error
        regression = np.linalg.solve(_regularised(kernel, tau), targets)
    else:
        between = _products(x, y, progress) @ whiten_y
        regression = np.linalg.solve(_regularised(_products(x, x, progress), tau), between)
    progress.check()
    squares, vectors = np.linalg.eigh(between.T @ regression)
    kept = np.flatnonzero(squares > weakest)[::-1][:count]
    correlations, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    of_x = regression @ vectors / correlations
    return _products(x, of_x, progress) if dual else of_x, whiten_y @ vectors, correlations


def _regularised(products: Array, tau: float) -> Array:
    """Replace the products by (1 − τ) products + τI."""
    products *= 1 - tau
    products[np.diag_indices_from(products)] += tau
    return products


def _products(left: Array, right: Array, progress: Progress) -> Array:
    """Return left′ right in double precision, without a double-precision copy of either."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for block in row_blocks(len(left), total.shape):
        progress.check()
        rows = left[block].astype(np.float64)
        # BLAS halves the work when it sees one array on both sides.
        total += rows.T @ (rows if right is left else right[block].astype(np.float64))
    return total


@dataclass(frozen=True, eq=False)
class _Kcca:
    space: KernelSpace
    centre: Array
    directions: Array
    references: Array  # the training photos' variates, at unit length unless `printed`
    to_words: Array  # variates → scores
    offset: Array | float
    printed: bool

    def variates(self, photos: Observations, progress: Progress) -> Array:
        return (self.space.embed(photos, progress) - self.centre) @ self.directions

    def respond(self, queries: Observations, progress: Progress) -> Response:
        variates = self.variates(queries, progress)
        compared = variates if self.printed else unit_rows(variates)
        neighbours, similarities = nearest(compared, self.references, progress)
        return Response(neighbours, similarities, variates @ self.to_words + self.offset)


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Kcca:
    assert settings.rank is not None
    space = kernel_space(examples.observations, settings[KERNEL], settings.seed, progress)
    images = space.embed(examples.observations, progress)
    centre = images.mean(axis=0)
    images -= centre
    keywords = examples.labels.confirmed.astype(np.float32)
    printed = settings[VARIANT] == "printed"
    documents = keywords if printed else unit_rows(keywords)
    directions, word_directions, _ = canonical_directions(
        images, documents - documents.mean(axis=0), settings[TAU], settings.rank, progress
    )
    directions = directions.astype(np.float32)
    variates = images @ directions
    if printed:
        to_words = word_directions.T.astype(np.float32)
        return _Kcca(space, centre, directions, variates, to_words, 0.0, printed=True)
    frequencies = keywords.mean(axis=0)
    to_words = np.linalg.lstsq(variates, keywords - frequencies)[0]
    return _Kcca(
        space, centre, directions, unit_rows(variates), to_words, frequencies, printed=False
    )


def _explain(model: _Kcca, examples: Examples, progress: Progress) -> Explainer:
    space = Space("canonical direction", model.references, examples.labels)

    def score(query: Observations, word: int) -> list[Breakdown]:
        (variates,) = model.variates(query, Progress())
        parts = space.parts(variates * model.to_words[:, word], variates)
        if not model.printed:
            usual = Contribution("How common it is", float(np.take(model.offset, word)))
            parts = (usual, *parts)
        return [Breakdown("Score", parts, space.note)]

    def similarity(query: Observations, photo: int) -> Breakdown:
        variates = model.variates(query, Progress())
        return space.similarity(variates if model.printed else unit_rows(variates), photo)

    return Explainer(score=score, similarity=similarity)


METHOD = AnnotationMethod(
    "kcca",
    "KCCA",
    "Finds the directions in which visual terms and keywords vary together.",
    position=50,
    train=_train,
    explain=_explain,
    parameters=(RANK, WEIGHTING, VARIANT, KERNEL, TAU, SEED),
    default_rank=10,
)
