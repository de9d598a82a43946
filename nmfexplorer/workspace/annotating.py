"""The stages from visual terms and known keywords to predicted keywords and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Observations, Prediction, Response
from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.training import Model, train
from nmfexplorer.collection.keywords import fold
from nmfexplorer.collection.model import Photo
from nmfexplorer.experiments.evaluation import Trial, fit_split, run_trial
from nmfexplorer.experiments.study import Study, make_study
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.workspace.edits import Labelling
from nmfexplorer.workspace.results import TrainingSet
from nmfexplorer.workspace.settings import Settings
from nmfexplorer.workspace.workspace import Workspace

_TRIALS_KEPT = 10


@dataclass(frozen=True, eq=False)
class SplitTrial:
    """A model of one split's training half, and its response to the test half."""

    study: Study
    model: Model
    trial: Trial


@dataclass(frozen=True, eq=False)
class Tagger:
    """A model of every photo that has keywords."""

    training: TrainingSet
    model: Model

    def predict(self, response: Response, decision: Decision) -> Prediction:
        return decide(response, self.training.keywords, decision)

    def words_for(self, prediction: Prediction, query: int) -> tuple[tuple[str, float], ...]:
        return tuple((self.training.words[word], p) for word, p in prediction.ranked(query))


@dataclass(frozen=True, eq=False)
class Suggestions:
    """What a `Tagger` says about every photo of its own collection."""

    tagger: Tagger
    taught_by: Array  # the position in the collection of each training photo
    response: Response
    prediction: Prediction

    def for_photo(self, position: int, answered: Sequence[str] = ()) -> list[tuple[str, float]]:
        """Words with confidences, best first, leaving out those already `answered`."""
        known = {fold(word) for word in answered}
        words = self.tagger.words_for(self.prediction, position)
        return [(word, confidence) for word, confidence in words if fold(word) not in known]


def observations(
    workspace: Workspace, settings: Settings, progress: Progress, summaries: bool | None = None
) -> Observations:
    """With summaries if they are asked for, or else if the method needs them."""
    if summaries is None:
        summaries = method_named(settings.method).needs_summaries
    counts = workspace.index(settings, progress).counts
    return Observations(counts, workspace.summaries(settings, progress) if summaries else None)


def study(
    workspace: Workspace,
    settings: Settings,
    labelling: Labelling,
    progress: Progress,
    summaries: bool | None = None,
) -> Study:
    _require_keywords(workspace, settings, labelling, progress)
    return make_study(
        workspace.collection.photos,
        observations(workspace, settings, progress, summaries),
        workspace.keywords(labelling, settings.min_count, progress),
        settings.split,
        settings.repeats,
        settings.seed,
    )


def inputs(settings: Settings, labelling: Labelling) -> tuple[object, ...]:
    """Equal for settings that train the same model on the same photos."""
    read = method_named(settings.method).parameters
    used = tuple(value for name, value in vars(settings.for_annotation()).items() if name in read)
    return settings.for_features(), settings.method, used, settings.min_count, labelling


def split_trial(
    workspace: Workspace, settings: Settings, labelling: Labelling, number: int, progress: Progress
) -> SplitTrial:
    """Fit on the training half of split `number`, from 0, as `evaluate` does."""

    def compute() -> SplitTrial:
        data = study(workspace, settings, labelling, progress)
        split = data.splits[min(number, len(data.splits) - 1)]
        model = fit_split(data, split, settings.for_annotation(), progress)
        return SplitTrial(data, model, run_trial(data, split, model, progress))

    key = inputs(settings, labelling), settings.split, settings.repeats, number
    return workspace.memo.get("trial", key, compute, progress, _TRIALS_KEPT)


def training_set(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> tuple[TrainingSet, Array]:
    """And the positions of its photos."""
    _require_keywords(workspace, settings, labelling, progress)
    table = workspace.keywords(labelling, settings.min_count, progress)
    chosen = np.flatnonzero(table.matrix.any(axis=1))
    photos = [workspace.collection.photos[position] for position in chosen]
    training = TrainingSet(
        settings.for_features(),
        workspace.index(settings, progress).vocabulary,
        observations(workspace, settings, progress).take(chosen),
        table.words,
        table.matrix[chosen],
        _rejections(photos, labelling, table.words),
    )
    return training, chosen


def train_tagger(training: TrainingSet, settings: Settings, progress: Progress) -> Tagger:
    model = train(
        training.observations,
        training.keywords,
        settings.for_annotation(),
        progress,
        training.rejected if training.rejected.any() else None,
    )
    return Tagger(training, model)


def suggest(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> Suggestions:
    def respond() -> tuple[Tagger, Array, Response]:
        training, taught_by = training_set(workspace, settings, labelling, progress)
        tagger = train_tagger(training, settings, progress)
        everything = observations(workspace, settings, progress)
        return tagger, taught_by, tagger.model.respond(everything, progress)

    key = inputs(settings, labelling)
    tagger, taught_by, response = workspace.memo.get("tagger", key, respond, progress, keep=1)
    return Suggestions(tagger, taught_by, response, tagger.predict(response, tagging(settings)))


def tagging(settings: Settings) -> Decision:
    """The decision for photos whose true number of keywords is unknown."""
    return (
        Decision(threshold=settings.threshold) if settings.words == "truth" else settings.decision()
    )


def _rejections(photos: Sequence[Photo], labelling: Labelling, words: Sequence[str]) -> Array:
    columns = {fold(word): column for column, word in enumerate(words)}
    rejected = np.zeros((len(photos), len(words)), bool)
    for row, photo in enumerate(photos):
        for word in map(fold, labelling.tags.rejected(photo)):
            if word in columns:
                rejected[row, columns[word]] = True
    return rejected


def _require_keywords(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> None:
    """Before any features are extracted, which may take minutes."""
    if workspace.keywords(labelling, settings.min_count, progress).words:
        return
    if workspace.keywords(labelling, 1, progress).words:
        raise InputError(f"No keyword is on {settings.min_count} photos. Lower the least count.")
    raise InputError(
        f"No photo in {workspace.collection.root} has a keyword to learn from. Tag a few in the "
        "window, or give a label file, such as a labels.csv with the columns image,keywords."
    )
