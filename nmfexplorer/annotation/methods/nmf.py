"""Classic NMF: neighbours by the cosine between basis weights (Tang & Lewis, section 4.2)."""

from nmfexplorer.annotation.model import Examples, Method, Observations
from nmfexplorer.annotation.retrieval import Retriever
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress

# Neighbours settle long before the error does, so the fast solver may stop early here.
_TOLERANCE, _TOLERANCE_WHEN_SPARSE = 1e-3, 1e-4


def _fit_settings(settings: AnnotationSettings) -> FitSettings:
    assert settings.rank is not None
    sparseness = settings.sparseness_w, settings.sparseness_h
    early = _TOLERANCE if sparseness == (None, None) else _TOLERANCE_WHEN_SPARSE
    tol = early if settings.solver == "hals" else None
    return FitSettings(settings.rank, *sparseness, settings.solver, settings.seed, tol=tol)


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Retriever:
    from nmfexplorer.factorisation.fit import factorise
    from nmfexplorer.factorisation.projection import project

    fit = factorise(examples.observations.counts, _fit_settings(settings), progress)

    def embed(queries: Observations) -> Array:
        return unit_rows(project(fit.W, queries.counts, settings.projection).T)

    return Retriever(embed, unit_rows(fit.H.T))


METHOD = Method(
    "nmf",
    "Classic NMF",
    "Takes the keywords of the photos that are made of the same bases.",
    position=10,
    train=_train,
    parameters=("weighting", "rank", "solver", "projection", "seed"),
    default_rank=40,
)
