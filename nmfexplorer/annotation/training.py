"""Training any method: the steps that all of them share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.annotation.algorithms.retrieval import nearest
from nmfexplorer.annotation.model import (
    Annotator,
    Breakdown,
    Examples,
    Explainer,
    Observations,
    Response,
)
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.features.weighting import Weighting, fit_weighting
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class Model:
    """A trained method, which takes raw counts and answers over the whole dictionary."""

    settings: AnnotationSettings  # resolved
    keywords: Array  # of the training photos, over the whole dictionary
    known: Array  # the columns of the annotator's own dictionary
    weighting: Weighting | None
    annotator: Annotator

    def respond(self, queries: Observations, progress: Progress) -> Response:
        with single_threaded_blas():
            response = self.annotator.respond(_weighted(queries, self.weighting), progress)
            self._check(response, len(queries))
            if response.neighbours is None:
                response = self._with_neighbours(response, progress)
        return replace(
            response,
            scores=self._widened(response.scores, -np.inf),
            confidences=self._widened(response.confidences, 0.0),
        )

    def explainer(self, examples: Examples, progress: Progress) -> Explainer | None:
        """Return the method's explainer, if it has one, for raw counts and the whole dictionary.

        `examples` are those that the model was trained on.
        """
        part = self.settings.part
        if part.explain is None:
            return None
        prepared = _prepared(examples, self.settings, self.known, self.weighting)
        with single_threaded_blas():
            own = part.explain(self.annotator, prepared, progress)

        def score(query: Observations, word: int) -> Sequence[Breakdown]:
            assert own.score
            return own.score(_weighted(query, self.weighting), self.known.tolist().index(word))

        def similarity(query: Observations, photo: int) -> Breakdown:
            assert own.similarity
            return own.similarity(_weighted(query, self.weighting), photo)

        return Explainer(score=own.score and score, similarity=own.similarity and similarity)

    def _check(self, response: Response, count: int) -> None:
        """Refuse a malformed response, naming the method, which may be a plug-in."""
        if not isinstance(response, Response):
            usable = False
        elif response.scores is not None:
            usable = np.shape(response.scores) == (count, len(self.known))
        elif response.neighbours is not None:
            usable = np.shape(response.neighbours)[:-1] == (count,)
        else:
            usable = False
        if not usable:
            raise InputError(
                f"The method {self.settings.method} must respond with a Response that holds "
                f"scores of shape {(count, len(self.known))}, or each query's neighbours."
            )

    def _with_neighbours(self, response: Response, progress: Progress) -> Response:
        """Retrieve the training photos whose keywords point most nearly the way of the scores."""
        assert response.scores is not None
        references = unit_rows(self.keywords[:, self.known].astype(np.float32))
        neighbours, similarities = nearest(unit_rows(response.scores), references, progress)
        return replace(response, neighbours=neighbours, similarities=similarities)

    def _widened(self, values: Array | None, unseen: float) -> Array | None:
        if values is None:
            return None
        wide = np.full((len(values), self.keywords.shape[1]), unseen, np.float32)
        wide[:, self.known] = values
        return wide


def train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Model:
    """Train on these photos alone.

    Unless the lexicon is open, the method never sees a word that no training photo has, so the
    keywords of other photos cannot reach it even through the size of the dictionary.
    """
    observations, labels = examples.observations, examples.labels
    lexicon = examples.lexicon if settings.part.reads_text else None
    known = np.flatnonzero(labels.confirmed.any(axis=0) | bool(lexicon and lexicon.open))
    if not len(known):
        raise InputError("No training photo has a keyword. Add keywords to some photos first.")
    settings = settings.resolve(*observations.counts.shape)
    weighting = None
    if settings.part.reads(WEIGHTING):
        weighting = fit_weighting(observations.counts, settings.weighting)
    prepared = _prepared(examples, settings, known, weighting)
    with single_threaded_blas():
        annotator = settings.part.train(prepared, settings, progress)
    return Model(settings, labels.confirmed, known, weighting, annotator)


def _prepared(
    examples: Examples, settings: AnnotationSettings, known: Array, weighting: Weighting | None
) -> Examples:
    """Return the examples as the method sees them."""
    lexicon = examples.lexicon if settings.part.reads_text else None
    return Examples(
        _weighted(examples.observations, weighting),
        examples.labels.take_words(known),
        lexicon and lexicon.take(known),
    )


def _weighted(observations: Observations, weighting: Weighting | None) -> Observations:
    if weighting is None:
        return observations
    return replace(observations, counts=weighting.apply(observations.counts))
