"""Training on one side of a split and scoring on the other, once or over all splits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Examples, Prediction, Response
from nmfexplorer.annotation.scores import Scores, score
from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision
from nmfexplorer.annotation.training import Model, train
from nmfexplorer.evaluation.splits import SplitPositions
from nmfexplorer.evaluation.study import Study
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

#: In the order of the columns of `sweep.csv`.
BUILT_IN_SETTINGS = (
    *("method", "weighting", "rank", "sparseness", "sparseness_h", "solver", "projection"),
    *("tau", "cost", "kernel", "variant", "rarity", "seed"),
)


@dataclass(frozen=True, eq=False)
class Trial:
    """A response to the test photos of one split. Any decision can be read from it at once."""

    split: SplitPositions
    keywords: Array  # of the whole collection
    response: Response  # row i is photo `split.test[i]`; neighbour j is photo `split.train[j]`

    @cached_property
    def truth(self) -> Array:
        return self.keywords[self.split.test]

    def predict(self, decision: Decision) -> Prediction:
        training = self.keywords[self.split.train]
        return decide(self.response, training, decision, self.truth.sum(axis=1))

    def score(self, decision: Decision) -> Scores:
        return score(self.predict(decision), self.truth)


@dataclass(frozen=True)
class Result:
    """One method, setting and decision over the splits."""

    settings: AnnotationSettings  # resolved
    decision: Decision
    splits: tuple[Scores, ...]
    train_size: int | None = None  # None: the whole training half
    open_vocabulary: bool = False
    mean: Scores = field(init=False)
    std: Scores = field(init=False)  # the sample standard deviation; 0 for a single split

    def __post_init__(self) -> None:
        # Now and not on demand, which would leave thousands of them to the window's thread.
        table = np.array(self.splits)
        spread = table.std(axis=0, ddof=min(len(table) - 1, 1))
        object.__setattr__(self, "mean", Scores(*table.mean(axis=0).tolist()))
        object.__setattr__(self, "std", Scores(*spread.tolist()))

    @classmethod
    def of(
        cls,
        study: Study,
        settings: AnnotationSettings,
        decision: Decision,
        splits: Iterable[Scores],
    ) -> "Result":
        return cls(settings, decision, tuple(splits), study.train_size, study.is_open(settings))

    def values(self, measure: str) -> Array:
        """Return one field of `Scores` for each split."""
        return np.array([getattr(scores, measure) for scores in self.splits])

    def margin(self, measure: str) -> float:
        """Half the width of the 95% confidence interval of the mean over all possible splits."""
        from scipy.special import stdtrit

        count = len(self.splits)
        return float(stdtrit(max(count - 1, 1), 0.975) * getattr(self.std, measure) / count**0.5)

    def row(self) -> dict[str, object]:
        """Return a row for JSON and CSV. Settings that the method does not read are None."""
        read = {parameter.name for parameter in self.settings.part.parameters}
        values = dict(self.settings)
        settings = {name: values.get(name) if name in read else None for name in setting_names()}
        return {
            **settings,
            "method": self.settings.method,
            "neighbours": self.decision.neighbours,
            "word_count": self.decision.words,
            "threshold": self.decision.threshold,
            "repeats": len(self.splits),
            **self.mean._asdict(),
            **{f"{name}_std": value for name, value in self.std._asdict().items()},
            "train_size": self.train_size,
            "open_vocabulary": self.open_vocabulary,
        }


def setting_names() -> list[str]:
    """Return the columns that describe a result's settings. Those of plug-ins come last."""
    return list(dict.fromkeys([*BUILT_IN_SETTINGS, *ANNOTATORS.parameters]))


def fit_split(
    study: Study, split: SplitPositions, settings: AnnotationSettings, progress: Progress
) -> Model:
    training = Examples(study.observations, study.labels, study.lexicon).take(split.train)
    return train(training, study.resolve(settings), progress)


def run_trial(study: Study, split: SplitPositions, model: Model, progress: Progress) -> Trial:
    response = model.respond(study.observations.take(split.test), progress)
    return Trial(split, study.labels.confirmed, response)


def score_split(
    study: Study,
    split: SplitPositions,
    settings: AnnotationSettings,
    decisions: Sequence[Decision],
    progress: Progress,
) -> list[Scores]:
    """Fit one split, and score it under each decision."""
    trial = run_trial(study, split, fit_split(study, split, settings, progress), progress)
    return [trial.score(decision) for decision in decisions]


def evaluate(
    study: Study, settings: AnnotationSettings, decisions: Sequence[Decision], progress: Progress
) -> list[Result]:
    """Return a result for each decision, from one fit for each split."""
    settings = study.resolve(settings)
    decisions = [decision.spelled_out(settings) for decision in decisions]
    if len(study.splits) == 1:  # let the fit itself report, and use the cores
        by_split = [score_split(study, study.splits[0], settings, decisions, progress)]
    else:
        by_split = list(
            parallel_map(
                lambda split: score_split(study, split, settings, decisions, progress.quiet()),
                study.splits,
                progress,
                f"Scoring {len(study.splits)} splits",
            )
        )
    return [
        Result.of(study, settings, decision, scores)
        for decision, scores in zip(decisions, zip(*by_split, strict=True), strict=True)
    ]
