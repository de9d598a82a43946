"""Hoyer's experiment on faces, on painted ones, which needs no collection."""

import functools
from dataclasses import dataclass

import numpy as np

from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.features.pictures import as_picture
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.faces import COLUMNS, ROWS, paint_face

FACES, RANK = 200, 24
_SHAPE = ROWS, COLUMNS, 1


@dataclass(frozen=True, eq=False)
class FaceFit:
    """A factorisation of the painted faces, as RGB pictures."""

    sparseness: float
    faces: list[Array]  # the first few columns of V
    bases: list[Array]
    sums: list[Array]  # the first face from its heaviest basis, from two, and so on


def fit_faces(sparseness: float, progress: Progress) -> FaceFit:
    from nmfexplorer.factorisation.fit import factorise  # loads Numba

    V = _matrix()
    fit = factorise(V, FitSettings(RANK, sparseness), progress.quiet())
    weights = fit.H[:, 0]
    heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    sums = np.cumsum(fit.W[:, heaviest] * weights[heaviest], axis=1)
    return FaceFit(
        sparseness,
        [as_picture(column, _SHAPE, white=1) for column in V.T[:RANK]],
        [as_picture(column, _SHAPE) for column in fit.W.T],
        [as_picture(column, _SHAPE, white=1) for column in sums.T],
    )


@functools.cache
def _matrix() -> Array:
    return np.column_stack([paint_face(number).ravel() for number in range(FACES)]) / np.float32(
        255
    )
