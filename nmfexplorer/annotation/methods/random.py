"""Chance: a random training photo when retrieving, random keywords when generating."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import Examples, Method, Observations, Response
from nmfexplorer.annotation.settings import MAX_NEIGHBOURS, AnnotationSettings
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True)
class _Chance:
    photos: int
    words: int
    seed: int

    def respond(self, queries: Observations, progress: Progress) -> Response:
        random = np.random.default_rng(self.seed)
        neighbours = np.empty((len(queries), min(MAX_NEIGHBOURS, self.photos)), np.int32)
        for row in neighbours:
            progress.check()
            row[:] = random.choice(self.photos, len(row), replace=False)
        scores = random.random((len(queries), self.words), np.float32)
        return Response(neighbours, np.zeros(neighbours.shape, np.float32), scores)


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Chance:
    # With the seed alone every split would make the same draws, and repeats would add nothing.
    seed = int(fingerprint(settings.seed, examples.keywords), 16)
    photos, words = examples.keywords.shape
    return _Chance(photos, words, seed)


METHOD = Method(
    "random",
    "Random",
    "A baseline: the keywords of random photos, or random keywords.",
    position=90,
    train=_train,
    parameters=("seed",),
)
