"""One split's test photos with their predicted and true keywords, ready to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.model import Prediction
from nmfexplorer.annotation.registry import title_of
from nmfexplorer.annotation.scores import (
    KeywordScores,
    PhotoScores,
    Scores,
    keyword_scores,
    photo_scores,
    score,
)
from nmfexplorer.evaluation.evaluation import spelled_out
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating
from nmfexplorer.session.annotating import SplitTrial
from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One method's answers. A `row` is a test photo's place in the split."""

    settings: Settings
    tried: SplitTrial
    prediction: Prediction
    scores: Scores
    by_photo: PhotoScores

    @property
    def photos(self) -> Array:
        return self.tried.trial.split.test

    @property
    def words(self) -> tuple[str, ...]:
        return self.tried.study.table.words

    @property
    def truth(self) -> Array:
        return self.tried.trial.truth

    @cached_property
    def by_keyword(self) -> KeywordScores:
        return keyword_scores(self.prediction, self.truth)

    @property
    def title(self) -> str:
        used = self.tried.model.settings
        return f"{title_of(used)}, {spelled_out(self.settings.decision(), used)}"

    def marked(self, row: int) -> list[tuple[str, str, float]]:
        """(word, "right" or "wrong", confidence), best first."""
        return [
            (self.words[word], "right" if self.truth[row, word] else "wrong", confidence)
            for word, confidence in self.prediction.ranked(row)
        ]

    def true_words(self, row: int) -> list[tuple[str, bool]]:
        """Each with whether it was predicted."""
        found = self.prediction.chosen[row]
        return [(self.words[word], bool(found[word])) for word in np.flatnonzero(self.truth[row])]

    def neighbours(self, row: int, most: int) -> list[int]:
        """Those that the words came from; if they were generated, the most similar photos."""
        trial = self.tried.trial
        assert trial.response.neighbours is not None
        count = min(self.prediction.neighbours or most, most)
        return trial.split.train[trial.response.neighbours[row, :count]].tolist()


def judge(
    workspace: Workspace,
    methods: Sequence[Settings],
    labelling: Labelling,
    split: int,
    progress: Progress,
) -> list[Verdicts]:
    """Quick when only M or the word count has changed, since the fits are remembered."""
    judged = []
    for settings in methods:
        tried = annotating.split_trial(workspace, settings, labelling, split, progress)
        prediction, truth = tried.trial.predict(settings.decision()), tried.trial.truth
        by_photo = photo_scores(prediction.chosen, truth)
        judged.append(Verdicts(settings, tried, prediction, score(prediction, truth), by_photo))
    return judged
