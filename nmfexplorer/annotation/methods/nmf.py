"""Classic and sparse NMF: neighbours by the cosine of their weights (Tang & Lewis, section 4.2)."""

from typing import Literal

from nmfexplorer.annotation.algorithms.breakdowns import explain_retriever
from nmfexplorer.annotation.algorithms.retrieval import Retriever
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.factorisation.methods import CLASSIC_NMF, SPARSE_NMF
from nmfexplorer.factorisation.settings import SOLVER, FitSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.registry import Part
from nmfexplorer.runtime.settings import Parameter

PROJECTION: Parameter[Literal["pinv", "nnls"]] = Parameter(
    "projection",
    "pinv",
    "How a new photo's weights over the bases are worked out.",
    choices={
        "pinv": Part("pinv", "Pseudo-inverse", "As in Tang & Lewis; weights may be negative"),
        "nnls": Part("nnls", "Non-negative", "Non-negative least squares"),
    },
)

# Neighbours settle long before the error does, so the fast solver may stop early here.
_TOLERANCE, _TOLERANCE_WHEN_SPARSE = 1e-3, 1e-4


def _fit_settings(settings: AnnotationSettings) -> FitSettings:
    free = settings.sparseness is None and settings.sparseness_h is None
    early = _TOLERANCE if free else _TOLERANCE_WHEN_SPARSE
    return settings.fit(tol=early if settings.solver == SOLVER.default else None)


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Retriever:
    from nmfexplorer.factorisation.fit import factorise
    from nmfexplorer.factorisation.projection import project

    fit = factorise(examples.observations.counts, _fit_settings(settings), progress)

    def embed(queries: Observations) -> Array:
        return unit_rows(project(fit.W, queries.counts, settings[PROJECTION]).T)

    return Retriever(embed, unit_rows(fit.H.T))


_explain = explain_retriever(
    "basis", "bases", "The method fits these bases itself, so they are not the cards of Bases."
)

CLASSIC = AnnotationMethod(
    "nmf",
    "Classic NMF",
    "Takes the keywords of the photos that are made of the same bases.",
    position=10,
    train=_train,
    explain=_explain,
    parameters=(*CLASSIC_NMF, PROJECTION),
    default_rank=40,
)
SPARSE = AnnotationMethod(
    "nmfsc",
    "Sparse NMF",
    "Like classic NMF, but each basis uses few terms, or appears in few photos.",
    position=20,
    train=_train,
    explain=_explain,
    parameters=(*SPARSE_NMF, PROJECTION),
    default_rank=100,
    default_sparseness=0.8,
)
