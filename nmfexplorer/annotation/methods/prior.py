"""The keyword-frequency baseline, which never looks at the photo."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import Examples, Method, Observations, Response
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class _Prior:
    frequencies: Array
    usual_count: int

    def respond(self, queries: Observations, progress: Progress) -> Response:
        return Response(
            scores=np.tile(self.frequencies, (len(queries), 1)),
            word_counts=np.full(len(queries), self.usual_count),
        )


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Prior:
    frequencies = examples.keywords.mean(axis=0, dtype=np.float32)
    return _Prior(frequencies, max(round(float(frequencies.sum())), 1))


METHOD = Method(
    "prior",
    "Keyword frequency",
    "A baseline: gives every photo the commonest keywords.",
    position=80,
    train=_train,
    generates=True,
)
