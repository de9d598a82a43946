"""What goes into an annotation method and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.runtime.arrays import Array, Arrays, Matrix
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class Observations:
    """What can be seen of some photos without their keywords."""

    counts: Matrix  # terms × photos
    summaries: Array | None = None  # photos × d, for methods that need them

    def __len__(self) -> int:
        return int(self.counts.shape[1])

    def take(self, photos: Array) -> "Observations":
        summaries = None if self.summaries is None else self.summaries[photos]
        return Observations(self.counts[:, photos], summaries)


@dataclass(frozen=True, eq=False)
class Examples:
    """The training photos. Every word belongs to at least one of them."""

    observations: Observations
    keywords: Array  # bool, photos × words; False means absent or unknown
    rejected: Array | None = None  # bool, photos × words; True means known to be absent


@dataclass(frozen=True, eq=False)
class Response:
    """All that a method has to say about some queries, before any keyword is chosen.

    A method gives neighbours, scores or both; `training.Model` derives neighbours and
    `decide.decide` scores where they are missing, so every method works both ways.
    """

    neighbours: Array | None = None  # queries × k positions among the training photos, best first
    similarities: Array | None = None  # queries × k
    scores: Array | None = None  # queries × words, higher is better; −inf: never seen in training
    confidences: Array | None = None  # queries × words, probabilities
    word_counts: Array | None = None  # for each query, how many words the method would give it

    def to_arrays(self) -> Arrays:
        return {name: array for name, array in vars(self).items() if array is not None}


@dataclass(frozen=True, eq=False)
class Prediction:
    """The keywords chosen for some queries. Each matrix is queries × words."""

    chosen: Array
    strengths: Array  # orders all words, chosen or not
    confidences: Array  # 0..1; probabilities only where the response had them
    neighbours: int | None  # M, if the words were propagated

    def ranked(self, query: int) -> list[tuple[int, float]]:
        """The query's words with their confidences, the surest first."""
        words = np.flatnonzero(self.chosen[query])
        words = words[np.lexsort((-self.strengths[query, words], -self.confidences[query, words]))]
        return [(int(word), float(self.confidences[query, word])) for word in words]


class Annotator(Protocol):
    def respond(self, queries: Observations, progress: Progress) -> Response:
        """Any thread may call this, also at the same time as others."""


@dataclass(frozen=True, eq=False)
class Method:
    """The `METHOD` of a file in `methods/`. That file imports heavy libraries only when used."""

    name: str
    title: str
    description: str
    position: int  # in menus
    #: Gets settings in which rank and variant are filled in. Counts arrive weighted, here and
    #: in `respond`, if "weighting" is among the parameters.
    train: Callable[[Examples, AnnotationSettings, Progress], Annotator]
    parameters: tuple[str, ...] = ()  # the fields of `AnnotationSettings` that it reads
    variants: Mapping[str, str] = field(default_factory=dict)  # name → description
    default_rank: int | None = None
    default_sparseness: float | None = None  # of W, when neither W nor H is constrained
    generates: bool = False  # its responses hold `word_counts`, and that is its own way
    needs_summaries: bool = False
