"""The baselines that never look at the photo: keyword frequency, and chance."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Examples, Observations, Response
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED


@dataclass(frozen=True, eq=False)
class _Prior:
    frequencies: Array
    usual_count: int

    def respond(self, queries: Observations, progress: Progress) -> Response:
        return Response(
            scores=np.tile(self.frequencies, (len(queries), 1)),
            word_counts=np.full(len(queries), self.usual_count),
        )


def _train_prior(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Prior:
    frequencies = examples.labels.confirmed.mean(axis=0, dtype=np.float32)
    return _Prior(frequencies, max(round(float(frequencies.sum())), 1))


PRIOR = AnnotationMethod(
    "prior",
    "Keyword frequency",
    "A baseline: gives every photo the commonest keywords.",
    position=80,
    train=_train_prior,
    generates=True,
)


@dataclass(frozen=True)
class _Random:
    """A random training photo when retrieving, and random keywords when generating."""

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


def _train_random(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Random:
    # With the seed alone every split would make the same draws, and repeats would add nothing.
    seed = int(fingerprint(settings.seed, examples.labels.confirmed), 16)
    photos, words = examples.labels.confirmed.shape
    return _Random(photos, words, seed)


RANDOM = AnnotationMethod(
    "random",
    "Random",
    "A baseline: the keywords of random photos, or random keywords.",
    position=90,
    train=_train_random,
    parameters=(SEED,),
)
