"""The stages from visual terms and known keywords to predicted keywords and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions import Knowledge, Suggestions, suggest
from nmfexplorer.annotation.training import Model
from nmfexplorer.evaluation.evaluation import Trial, fit_split, run_trial
from nmfexplorer.evaluation.study import Study, make_study
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.tagger import Tagger, train_tagger
from nmfexplorer.session.workspace import Workspace

_TRIALS_KEPT = 10
_MOST_EXAMPLES_SAVED = 10_000


@dataclass(frozen=True, eq=False)
class SplitTrial:
    """A model of one split's training half, and its response to the test half."""

    study: Study
    model: Model
    trial: Trial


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


def knowledge(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> Knowledge:
    def compute() -> Knowledge:
        photos = workspace.photos(labelling, progress)
        return Knowledge.of(photos, labelling.tags, settings.min_count)

    return workspace.memo.get("knowledge", (labelling, settings.min_count), compute, progress)


def lessons(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> Knowledge:
    """The answers, and any counter-examples. A tagger learns from the photos `answered` in it."""
    known = knowledge(workspace, settings, labelling, progress)
    return known.with_background(observations(workspace, settings, progress), settings.method)


def training_set(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> TrainingSet:
    _require_keywords(workspace, settings, labelling, progress)
    known = lessons(workspace, settings, labelling, progress)
    chosen = np.flatnonzero(known.answered)
    return TrainingSet(
        settings.for_features(),
        workspace.index(settings, progress).vocabulary,
        observations(workspace, settings, progress).take(chosen),
        known.words,
        known.keywords[chosen],
        known.rejected[chosen],
    )


def training_set_to_save(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> TrainingSet | None:
    """None if there is nothing to learn from, or too much to write after every edit."""
    known = knowledge(workspace, settings, labelling, progress)
    if not known.words or known.answered.sum() > _MOST_EXAMPLES_SAVED:
        return None
    return training_set(workspace, settings, labelling, progress)


def tagger(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> Tagger:
    def compute() -> Tagger:
        training = training_set(workspace, settings, labelling, progress)
        return train_tagger(training, settings, progress)

    return workspace.memo.get("tagger", inputs(settings, labelling), compute, progress, keep=1)


def predict(
    workspace: Workspace,
    settings: Settings,
    labelling: Labelling,
    positions: Sequence[int],
    progress: Progress,
) -> list[tuple[tuple[str, float], ...]]:
    """Keywords for some of the collection's photos, less any that the user has rejected."""
    model = tagger(workspace, settings, labelling, progress)
    queries = observations(workspace, settings, progress).take(np.array(positions, int))
    predicted = model.tag(queries, tagging(settings), progress)
    rejected = (labelling.tags.rejected(workspace.collection.photos[each]) for each in positions)
    return [
        tuple(pair for pair in words if fold(pair[0]) not in map(fold, refused))
        for words, refused in zip(predicted, rejected, strict=True)
    ]


def suggestions(
    workspace: Workspace, settings: Settings, labelling: Labelling, progress: Progress
) -> Suggestions:
    """For every photo of the collection, each from a model that never saw it."""

    def compute() -> Suggestions:
        known = knowledge(workspace, settings, labelling, progress)
        seen = observations(workspace, settings, progress)
        return suggest(seen, known, settings.for_annotation(), tagging(settings), progress)

    key = inputs(settings, labelling), tagging(settings)
    return workspace.memo.get("suggestions", key, compute, progress, keep=1)


def decisions_to_score(settings: Settings, neighbours: Sequence[int] = ()) -> list[Decision]:
    """One for each M; with nothing asked, the method's own way or else the paper's M = 1, 2, 3."""
    if not neighbours:
        if settings.decision() != Decision() or method_named(settings.method).generates:
            return [settings.decision()]
        neighbours = (1, 2, 3)
    return [Decision(neighbours=count) for count in neighbours]


def tagging(settings: Settings) -> Decision:
    """The decision for photos whose true number of keywords is unknown."""
    words = None if settings.words == "truth" else settings.words
    return Decision(settings.neighbours, words, settings.threshold)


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
        "window, give a label file, such as a labels.csv with the columns image,keywords, or use "
        "the names of its folders (Keyword Sources, or --folder-keywords)."
    )
