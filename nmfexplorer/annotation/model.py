"""The inputs and outputs of an annotation method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nmfexplorer.annotation.observations import Observations
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:  # it loads SciPy, which listing the methods does not need
    from nmfexplorer.annotation.lexicon import Lexicon

__all__ = [
    "MAX_NEIGHBOURS",
    "Annotator",
    "Breakdown",
    "Contribution",
    "Examples",
    "Explainer",
    "Observations",
    "Prediction",
    "Response",
]

#: How many similar training photos a response holds, so that M can change without a refit.
MAX_NEIGHBOURS = 30


@dataclass(frozen=True, eq=False)
class Examples:
    """Training photos: their features and their labels, in the same order.

    A method with `reads_text` also gets a `lexicon`, if the features can be compared with text.
    """

    observations: Observations
    labels: LabelMatrix
    lexicon: "Lexicon | None" = None

    def take(self, photos: Array) -> "Examples":
        return Examples(self.observations.take(photos), self.labels.take(photos), self.lexicon)


@dataclass(frozen=True, eq=False)
class Response:
    """A method's output for some queries, before any keyword is chosen.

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
        """Return the query's words with their confidences, the surest first."""
        words = self.in_order(query, np.flatnonzero(self.chosen[query]))
        return [(int(word), float(self.confidences[query, word])) for word in words]

    def in_order(self, query: int, words: Array) -> Array:
        return words[np.lexsort((-self.strengths[query, words], -self.confidences[query, words]))]


class Annotator(Protocol):
    """A trained method."""

    def respond(self, queries: Observations, progress: Progress) -> Response:
        """Score the queries, or find their neighbours. Must be thread-safe."""


@dataclass(frozen=True)
class Contribution:
    """One term of a sum. `photo` is a position among the training photos, if it is one photo's."""

    title: str
    value: float
    photo: int | None = None


@dataclass(frozen=True)
class Breakdown:
    """A number that a method computes, as the sum of its parts.

    Parameters
    ----------
    title
        What the number is, such as "Cosine".
    parts
        They add up to it. Merge the small ones, since each is shown.
    note
        A sentence on how to read it.

    Examples
    --------
    >>> Breakdown("Score", (Contribution("Colour", 0.5), Contribution("Texture", -0.25))).total
    0.25
    """

    title: str
    parts: tuple[Contribution, ...]
    note: str = ""

    @property
    def total(self) -> float:
        return sum(part.value for part in self.parts)


@dataclass(frozen=True, kw_only=True)
class Explainer:
    """A trained method's account of its own arithmetic. Both functions must be thread-safe.

    Parameters
    ----------
    score
        Takes one query and a word's column. The first `Breakdown` that it returns is of the word's
        score, or of its log odds if there are confidences. Any others go into more detail.
    similarity
        Takes one query and a training photo's position, and breaks down their similarity.
    """

    score: Callable[[Observations, int], Sequence[Breakdown]] | None = None
    similarity: Callable[[Observations, int], Breakdown] | None = None
