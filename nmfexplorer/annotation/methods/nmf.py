"""Classic NMF: neighbours by the cosine between basis weights (Tang & Lewis, section 4.2)."""

from nmfexplorer.annotation.model import Examples, Method, Observations
from nmfexplorer.annotation.neighbours import Retriever, unit_rows
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Retriever:
    from nmfexplorer.factorisation.fit import factorise
    from nmfexplorer.factorisation.projection import project

    assert settings.rank is not None
    wanted = FitSettings(
        settings.rank, settings.sparseness_w, settings.sparseness_h, settings.solver, settings.seed
    )
    fit = factorise(examples.observations.counts, wanted, progress)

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
