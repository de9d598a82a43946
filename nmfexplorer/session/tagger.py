"""A model that tags photos from anywhere. It needs its training set, and no collection."""

from collections.abc import Sequence
from dataclasses import dataclass

from nmfexplorer.annotation.background import UNFAMILIAR, choose_words
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.training import Model, train
from nmfexplorer.collection.model import Photo
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.summaries import summarise
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class Tagger:
    """A model of every photo that has keywords."""

    training: TrainingSet
    model: Model

    def tag(
        self, queries: Observations, decision: Decision, progress: Progress
    ) -> list[tuple[tuple[str, float], ...]]:
        """Each query's keywords with their confidences, best first."""
        if not len(queries):
            return []
        response = self.model.respond(queries, progress)
        words, keywords = self.training.words, self.training.keywords
        chosen = choose_words(response, words, keywords, decision)
        ranked = [chosen.ranked(query) for query in range(len(queries))]
        if decision.threshold is None and (blank := ranked.count([])):
            progress.warn(
                f"{blank:,} photos are unlike all that have keywords, so each gets one unsure "
                "guess. Tag a few of them."
            )
            guesses = choose_words(response, words, keywords, Decision(words=1))
            ranked = [each or guesses.ranked(query) for query, each in enumerate(ranked)]
        return [tuple((words[word], chance) for word, chance in each) for each in ranked]

    def tag_photos(
        self, photos: Sequence[Photo], decision: Decision, progress: Progress
    ) -> list[tuple[tuple[str, float], ...]]:
        """The same, for photos from anywhere."""
        if not self.training.vocabulary.size:
            raise InputError("This model was learnt from a matrix, so it cannot describe photos.")
        index = index_photos(photos, self.training.vocabulary, progress)
        needs_summaries = self.training.observations.summaries is not None
        summaries = summarise(index, progress) if needs_summaries else None
        return self.tag(Observations(index.counts, summaries), decision, progress)


def train_tagger(training: TrainingSet, settings: Settings, progress: Progress) -> Tagger:
    examples = training.observations, training.keywords
    return Tagger(
        training, train(*examples, settings.for_annotation(), progress, training.rejected)
    )


def can_teach(training: TrainingSet, settings: Settings) -> bool:
    """Whether saved examples hold what these settings need."""
    has_summaries = training.observations.summaries is not None
    enough = has_summaries or not method_named(settings.method).needs_summaries
    suited = settings.method == "auto" or UNFAMILIAR not in training.words
    return enough and suited and training.features == settings.for_features()
