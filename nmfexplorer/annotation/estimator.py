"""Any scikit-learn multi-label classifier as an annotation method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import InstanceOf

from nmfexplorer.annotation.model import Examples, Observations, Response
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED


class _EstimatorSettings(AnnotationSettings):
    """Settings that hold their own method, since no registry knows it."""

    own: InstanceOf[AnnotationMethod]

    @property
    def part(self) -> AnnotationMethod:
        return self.own

    def effective(self) -> Self:
        return self


def estimator_settings(estimator: Any, seed: int, needs_summaries: bool) -> AnnotationSettings:
    """Return settings whose method clones `estimator` for each fit.

    `seed` fills unset random states.
    """
    from sklearn.base import clone

    name = type(estimator).__name__
    try:
        template = clone(estimator)
    except TypeError as error:
        raise InputError(f"The method must be a scikit-learn estimator. {error}") from None
    if not hasattr(template, "predict"):
        raise InputError(
            f"{name} cannot predict, so it cannot choose keywords. Give a classifier, or a "
            "Pipeline that ends in one."
        )
    parameters = template.get_params().items()
    unset = (key for key, value in parameters if key.endswith("random_state") and value is None)
    template.set_params(**dict.fromkeys(unset, seed))

    def train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> _Classifier:
        keywords = examples.labels.confirmed.astype(int)
        progress.begin(f"Fitting {name}")
        try:
            fitted = clone(template).fit(_rows(examples.observations), keywords)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name} could not learn {keywords.shape[1]:,} keywords at once: {error} If it "
                "takes one label a photo, wrap it in sklearn.multiclass.OneVsRestClassifier."
            ) from error
        return _Classifier(fitted, keywords)

    method = AnnotationMethod(
        "estimator",
        name,
        "A scikit-learn classifier.",
        train=train,
        parameters=(SEED,),
        generates=True,
        needs_summaries=needs_summaries,
    )
    return _EstimatorSettings(method=name, own=method, seed=seed)


@dataclass(frozen=True, eq=False)
class _Classifier:
    fitted: Any
    keywords: Array  # of the training photos

    def respond(self, queries: Observations, progress: Progress) -> Response:
        """Respond with word counts that give just the words that the classifier predicts."""
        rows, shape = _rows(queries), (len(queries), self.keywords.shape[1])
        try:
            outputs = self.fitted.predict(rows)
            outputs = np.reshape(
                outputs.toarray() if hasattr(outputs, "toarray") else outputs, shape
            )
        except (AttributeError, NotImplementedError, ValueError) as error:
            raise InputError(
                f"{type(self.fitted).__name__} could not predict {shape[1]:,} keywords for each "
                f"photo: {error}. Give a multi-label classifier."
            ) from error
        chosen, confidences = outputs > 0.5, None
        if hasattr(self.fitted, "predict_proba"):
            scores = confidences = self._of_presence(self.fitted.predict_proba(rows))
        elif hasattr(self.fitted, "decision_function"):
            scores = np.reshape(self.fitted.decision_function(rows), shape)
        else:
            scores = outputs.astype(np.float32)
        # With a threshold for each word, what it predicts may not be what it ranks highest.
        weakest = np.where(chosen, scores, np.inf).min(axis=1, keepdims=True)
        overtaken = (np.where(chosen, -np.inf, scores) >= weakest).any(axis=1, keepdims=True)
        scores = scores + (chosen & overtaken) * (np.ptp(scores, axis=1, keepdims=True) + 1)
        return Response(scores=scores, confidences=confidences, word_counts=chosen.sum(axis=1))

    def _of_presence(self, probabilities: Array | list[Array]) -> Array:
        """Return each word's probability, from either of the forms that classifiers give.

        Those are photos × words, or for each word a column for each class seen.
        """
        if not isinstance(probabilities, list):
            return dense(probabilities)[:, -self.keywords.shape[1] :]
        return np.column_stack([each[:, -1] for each in probabilities])


def _rows(observations: Observations) -> Array:
    if observations.summaries is None:
        return dense(observations.counts.T)
    return observations.summaries.copy()  # an estimator may work in place
