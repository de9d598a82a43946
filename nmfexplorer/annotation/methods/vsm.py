"""The vector space model: neighbours by the cosine between term histograms."""

from nmfexplorer.annotation.algorithms.breakdowns import explain_retriever
from nmfexplorer.annotation.algorithms.retrieval import Retriever, photo_rows
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.arrays import Matrix
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress


def _embed(observations: Observations) -> Matrix:
    return unit_rows(photo_rows(observations))


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Retriever:
    return Retriever(_embed, _embed(examples.observations))


METHOD = AnnotationMethod(
    "vsm",
    "Vector space",
    "Takes the keywords of the photos whose visual terms are most alike.",
    position=30,
    train=_train,
    explain=explain_retriever("visual term"),
    parameters=(WEIGHTING,),
)
