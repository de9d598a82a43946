"""The Maximum Margin Robot: an SVM whose label is a keyword vector (Hardoon et al., section 4)."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.algorithms.breakdowns import photo_parts
from nmfexplorer.annotation.algorithms.kernels import KERNEL, KernelSpace, kernel_space
from nmfexplorer.annotation.model import Breakdown, Examples, Explainer, Observations, Response
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED, Parameter

VARIANT = Parameter(
    "variant",
    "centred",
    "The paper's rule as printed, or an improvement of it.",
    choices={
        "centred": "Centre the image features; no bias",
        "uncentred": "The image features as they are; no bias. The nearest to the paper",
        "bias": "The image features as they are, with a penalised bias b",
    },
)
COST = Parameter(
    "cost",
    10.0,
    "MMR's penalty on training errors: higher fits the training photos more closely.",
    title="C",
    minimum=1e-12,
)


@dataclass(frozen=True, eq=False)
class _Mmr:
    space: KernelSpace
    centre: Array
    variant: str
    operator: Array  # words × inputs
    alpha: Array  # the training photos' weights in it

    def inputs(self, photos: Observations, progress: Progress) -> Array:
        return _inputs(self.space.embed(photos, progress), self.centre, self.variant)

    def respond(self, queries: Observations, progress: Progress) -> Response:
        return Response(scores=self.inputs(queries, progress) @ self.operator.T)


def _inputs(coordinates: Array, centre: Array, variant: str) -> Array:
    if variant == "centred":
        coordinates -= centre
        return unit_rows(coordinates)
    if variant == "bias":
        # A constant input, so b is penalised like W. Keyword vectors are never negative, so a
        # free b would meet every margin by itself and leave W = 0.
        return np.pad(coordinates, ((0, 0), (0, 1)), constant_values=1)
    return coordinates


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Mmr:
    from nmfexplorer.annotation.algorithms.margin import solve_dual

    space = kernel_space(examples.observations, settings[KERNEL], settings.seed, progress)
    coordinates = space.embed(examples.observations, progress)
    centre = coordinates.mean(axis=0)
    inputs = _inputs(coordinates, centre, settings[VARIANT])
    labels = unit_rows(examples.labels.confirmed.astype(np.float32))
    alpha, operator = solve_dual(inputs, labels, settings[COST], settings.seed, progress)
    return _Mmr(space, centre, settings[VARIANT], operator, alpha)


def _explain(model: _Mmr, examples: Examples, progress: Progress) -> Explainer:
    inputs, keywords = model.inputs(examples.observations, progress), examples.labels.confirmed
    labels = unit_rows(keywords.astype(np.float32))
    note = "Each training photo with the keyword adds its weight α times its likeness to this one."

    def score(query: Observations, word: int) -> list[Breakdown]:
        values = model.alpha * labels[:, word] * (inputs @ model.inputs(query, Progress())[0])
        return [Breakdown("Score", photo_parts(values, keywords[:, word]), note)]

    return Explainer(score=score)


METHOD = AnnotationMethod(
    "mmr",
    "MMR",
    "The Maximum Margin Robot: learns one map from visual terms to keywords.",
    position=60,
    train=_train,
    explain=_explain,
    parameters=(WEIGHTING, VARIANT, KERNEL, COST, SEED),
)
