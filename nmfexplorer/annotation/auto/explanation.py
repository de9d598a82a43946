"""The `auto` annotator's log odds in their parts, and the training photos behind its regression."""

import functools

import numpy as np

from nmfexplorer.annotation.algorithms.breakdowns import photo_parts
from nmfexplorer.annotation.auto.annotator import AutoAnnotator
from nmfexplorer.annotation.auto.ridge import Ridge
from nmfexplorer.annotation.auto.text import ZeroShotAnnotator
from nmfexplorer.annotation.model import Annotator, Breakdown, Contribution, Explainer, Observations
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_START, _REGRESSION, _VOTES = "Starting point", "Regression", "Nearest photos' votes"
_TEXT, _TEXT_NEARBY = "Text score of its name", "Text score of similar photos"
#: What each of `calibration_features` counts towards, and then each further one of `text_features`.
_SOURCES = np.array(
    [
        *(_START, _REGRESSION, _REGRESSION, _START, _REGRESSION, _VOTES, _VOTES, _START),
        *(_REGRESSION, _TEXT, _TEXT, _TEXT, _TEXT, _TEXT),
        *(_START, _TEXT, _TEXT_NEARBY, _START),
    ]
)
_LOG_ODDS = "0 is a confidence of 50%, −2 is 12% and +2 is 88%."
_OF_REGRESSION = (
    "Near 1 if the photo has the keyword. Each training photo adds its weight for this photo "
    "times its own answer, less the average."
)


def explain_auto(annotator: Annotator) -> Explainer:
    if isinstance(annotator, ZeroShotAnnotator):
        return Explainer(score=functools.partial(_by_name, annotator))
    assert isinstance(annotator, AutoAnnotator)
    return Explainer(score=_ByExamples(annotator).score)


def _by_name(annotator: ZeroShotAnnotator, query: Observations, word: int) -> list[Breakdown]:
    start, total = annotator.lexicon.start(), float(annotator.lexicon.logits(query)[0, word])
    parts = Contribution(_START, start), Contribution(_TEXT, total - start)
    return [Breakdown("Log odds", parts, _LOG_ODDS)]


class _ByExamples:
    def __init__(self, annotator: AutoAnnotator) -> None:
        self._annotator = annotator
        self._factorised: tuple[int, Ridge, Array] | None = None  # it takes seconds for thousands

    def score(self, query: Observations, word: int) -> list[Breakdown]:
        annotator, progress = self._annotator, Progress()
        partition, rows, row = annotator.local_view(query)
        model = annotator.models[partition]
        features = annotator.features(model.predict(row, rows, progress), query)
        terms = features[0, word] * annotator.weights
        sources = _SOURCES[: len(terms)]
        sums = {title: float(terms[sources == title].sum()) for title in sources.tolist()}
        parts = tuple(Contribution(title, value) for title, value in sums.items() if value)
        log_odds = Breakdown("Log odds", parts, _LOG_ODDS + self._ranking_note())
        if not annotator.frequencies[word]:
            return [log_odds]

        # The regression is linear in the answers, with these weights. Its coefficients would
        # name the photos that were hardest to fit, however unlike the query they are.
        ridge, answers = self._ridge(partition, rows, progress)
        values = ridge.solve(model.kernel(row, rows, progress)[0]) * answers[:, word]
        photos = photo_parts(values, model.keywords[:, word], annotator.partitions[partition])
        average = Contribution("Average of all photos", float(model.mean[word]))
        return [log_odds, Breakdown("Output of the regression", (*photos, average), _OF_REGRESSION)]

    def _ridge(self, partition: int, rows: Array, progress: Progress) -> tuple[Ridge, Array]:
        """Return the partition's regression, and the centred targets that it was fitted to."""
        known = self._factorised
        if known is None or known[0] != partition:
            model = self._annotator.models[partition]
            kernel, penalty = model.kernel(rows, rows, progress), model.hyperparameters.penalty
            answers = kernel @ model.coefficients + penalty * model.coefficients
            known = self._factorised = partition, Ridge(kernel, penalty, progress), answers
        return known[1:]

    def _ranking_note(self) -> str:
        rarity = self._annotator.rarity
        return " The ranking favours rare keywords." * (rarity > 0)
