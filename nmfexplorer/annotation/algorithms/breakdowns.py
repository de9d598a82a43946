"""Long sums as a few named parts: by training photo, or by the dimensions of a method's space."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.algorithms.retrieval import Retriever
from nmfexplorer.annotation.model import Breakdown, Contribution, Examples, Explainer, Observations
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.progress import Progress

_PHOTOS_NAMED = 4
_DIMENSIONS_NAMED = 3
_WORDS_IN_A_NAME = 2
_LEAST_CORRELATION = 0.2


def photo_parts(
    values: Array, has_word: Array, photos: Array | None = None
) -> tuple[Contribution, ...]:
    """Return the largest of the photos' `values`, and the sum of the others.

    `photos` are their positions among the training photos, by default 0, 1, 2 and so on.
    """
    photos = np.arange(len(values)) if photos is None else photos

    def part(at: int) -> Contribution:
        title = "Has it" if has_word[at] else "Lacks it"
        return Contribution(title, float(values[at]), int(photos[at]))

    return _largest(values, _PHOTOS_NAMED, part, "photo", "photos")


@dataclass(frozen=True, eq=False)
class Space:
    """The space in which a method compares photos by their inner product."""

    noun: str  # for one dimension, such as "basis"
    references: Matrix  # training photos × dimensions
    labels: LabelMatrix  # of those photos
    plural: str = ""
    remark: str = ""

    @property
    def note(self) -> str:
        naming = f"Beside a {self.noun} are the keywords that go with it in the training photos."
        return f"{naming} {self.remark}".strip()

    def similarity(self, query: Matrix, photo: int) -> Breakdown:
        """Break down the similarity between one row in this space and a training photo."""
        ours, theirs = dense(query)[0], dense(self.references[[photo]])[0]
        unit = np.allclose([ours @ ours, theirs @ theirs], 1, atol=1e-3)
        title = "Cosine" if unit else "Inner product"
        return Breakdown(title, self.parts(ours * theirs, theirs), self.note)

    def parts(self, values: Array, signs: Array) -> tuple[Contribution, ...]:
        """Return the largest `values`, each named for its dimension's end that `signs` gives."""

        def part(at: int) -> Contribution:
            words = self._keywords(np.sign(signs[at]) * dense(self.references[:, [at]])[:, 0])
            title = f"{self.noun.split()[-1].capitalize()} {at + 1}"
            return Contribution(f"{title}: {words}" if words else title, float(values[at]))

        return _largest(values, _DIMENSIONS_NAMED, part, self.noun, self.plural or f"{self.noun}s")

    def _keywords(self, coordinates: Array) -> str:
        """Return the keywords that correlate most with the training photos along one dimension."""
        keywords, centred = self.labels.confirmed, coordinates - coordinates.mean()
        shares = keywords.mean(axis=0)
        spreads = np.linalg.norm(centred) * np.sqrt(len(keywords) * shares * (1 - shares))
        correlations = centred @ keywords / np.where(spreads > 0, spreads, np.inf)
        best = np.argsort(-correlations, kind="stable")[:_WORDS_IN_A_NAME]
        words = (self.labels.words[c] for c in best if correlations[c] >= _LEAST_CORRELATION)
        return ", ".join(word.levels[-1] for word in words if word)


def explain_retriever(
    noun: str, plural: str = "", remark: str = ""
) -> Callable[[Retriever, Examples, Progress], Explainer]:
    """Return the `explain` function for a `Retriever` whose dimensions are each a `noun`."""

    def explain(retriever: Retriever, examples: Examples, progress: Progress) -> Explainer:
        space = Space(noun, retriever.references, examples.labels, plural, remark)

        def similarity(query: Observations, photo: int) -> Breakdown:
            return space.similarity(retriever.embed(query), photo)

        return Explainer(similarity=similarity)

    return explain


def _largest(
    values: Array, most: int, part: Callable[[int], Contribution], noun: str, plural: str
) -> tuple[Contribution, ...]:
    order = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
    parts, rest = [part(at) for at in order[:most].tolist()], order[most:]
    if len(rest):
        title = f"{len(rest):,} other {noun if len(rest) == 1 else plural}"
        parts.append(Contribution(title, float(values[rest].sum(dtype=np.float64))))
    return tuple(parts)
