"""The stages that score annotators on held-out photos: one split, all splits, or a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from nmfexplorer.annotation.lexicon import NEEDS_TEXT
from nmfexplorer.annotation.model import Prediction
from nmfexplorer.annotation.scores import (
    PhotoScores,
    Scores,
    photo_scores,
    score,
)
from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationMethod, Decision
from nmfexplorer.annotation.training import Model
from nmfexplorer.evaluation import evaluation, learning
from nmfexplorer.evaluation.cluster import evaluate_on_cluster
from nmfexplorer.evaluation.evaluation import Result, Trial, fit_split, run_trial
from nmfexplorer.evaluation.flattery import copies_caveat, folder_caveat, folder_study
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.splits import SplitPositions, SplitSettings
from nmfexplorer.evaluation.study import Study, describe_data, make_study
from nmfexplorer.evaluation.sweep import Sweep, sweep
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.paper_report import open_paper_folder, write_paper_report
from nmfexplorer.export.sweeps import open_sweep_folder, write_sweep
from nmfexplorer.papers.model import Protocol, Report, paper_named
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords.annotation import AnnotationInputs, required_labels
from nmfexplorer.session.keywords.word_vectors import knows_words, wording
from nmfexplorer.session.reading.preparation import PhotoWork, prepare
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

_TRIALS_KEPT = 10
_PAPERS_NEIGHBOURS = (1, 2, 3)


@dataclass(frozen=True, eq=False)
class SplitTrial:
    """A model of one split's training half, and its response to the test half."""

    study: Study
    model: Model
    trial: Trial


@dataclass(frozen=True, eq=False)
class SplitPredictions:
    """One method's keywords for one split. A `row` is a test photo's place in the split."""

    decision: Decision
    tried: SplitTrial
    prediction: Prediction
    scores: Scores
    by_photo: PhotoScores

    @property
    def method(self) -> AnnotationMethod:
        return self.tried.model.settings.part

    @property
    def photos(self) -> Array:
        return self.tried.trial.split.test

    @property
    def words(self) -> tuple[str, ...]:
        return self.tried.study.labels.words

    @property
    def truth(self) -> Array:
        return self.tried.trial.truth

    @cached_property
    def training_counts(self) -> Array:
        """How many training photos have each word."""
        return self.tried.model.keywords.sum(axis=0)

    @property
    def title(self) -> str:
        used = self.tried.model.settings
        told = ", open vocabulary" * self.tried.study.is_open(used)
        return f"{used.title}, {self.decision.spelled_out(used)}{told}"

    def marked(self, row: int) -> list[tuple[str, str, float]]:
        """Return (word, "right" or "wrong", confidence) for a test photo, best first."""
        return [
            (self.words[word], "right" if self.truth[row, word] else "wrong", confidence)
            for word, confidence in self.prediction.ranked(row)
        ]

    def true_words(self, row: int) -> list[tuple[str, bool]]:
        """Return a test photo's true words, each with whether it was predicted."""
        found = self.prediction.chosen[row]
        return [(self.words[word], bool(found[word])) for word in np.flatnonzero(self.truth[row])]

    def neighbours(self, row: int, most: int) -> list[int]:
        """Return the photos that gave the words, or the most similar if these were generated."""
        trial = self.tried.trial
        assert trial.response.neighbours is not None
        count = min(self.prediction.neighbours or most, most)
        return trial.split.train[trial.response.neighbours[row, :count]].tolist()


@dataclass(frozen=True, eq=False)
class ScoredStudy:
    """A result for each decision, and the data that they were measured on."""

    study: Study
    results: list[Result]
    #: The same with whole folders held out, if that scores very differently.
    by_folder: Sequence[Result] = ()


def study(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    progress: Progress,
    others: Sequence[str] = (),
    scheduler: str | None = None,
) -> Study:
    """Gather an experiment's data, with the summaries and the lexicon if a method needs them.

    Missing features are extracted on the cluster of `scheduler`, if one is given.
    """
    methods = [inputs.settings.part, *map(ANNOTATORS.named, others)]
    reads_text = any(each.reads_text for each in methods) and knows_words(
        workspace, inputs.features
    )
    if splits.train_size == 0 and not reads_text:
        raise InputError(NEEDS_TEXT.format("Learning from no photo"))
    if splits.open_vocabulary and not reads_text:
        progress.warn(NEEDS_TEXT.format("The vocabulary stays closed, since an open one"))
    labels = required_labels(workspace, inputs.labelling, inputs.min_count, progress)
    # The papers' protocols know only present and absent.
    labels = replace(labels, rejected=np.zeros(labels.rejected.shape, bool))
    summaries = any(each.needs_summaries for each in methods)
    if scheduler:
        prepare(
            workspace.collection, PhotoWork(inputs.features, for_bases=False), scheduler, progress
        )
    observations = workspace.observations(inputs.features, summaries, progress)
    lexicon = None
    if reads_text:
        lexicon = wording(workspace, inputs.features, progress).lexicon(labels.words, progress)
    copies = workspace.copies(progress)
    return make_study(workspace.collection.photos, observations, labels, splits, lexicon, copies)


def split_index(splits: SplitSettings, number: int) -> int:
    """Return the position of the split that a user calls `number`, counting from 1."""
    count = 1 if splits.split == "given" else splits.repeats
    if number not in range(1, count + 1):
        raise InputError(f"There is no split {number!r}. Choose 1 to {count}.")
    return int(number) - 1


def splits_of(
    workspace: Workspace, inputs: AnnotationInputs, splits: SplitSettings, progress: Progress
) -> tuple[SplitPositions, ...]:
    return study(workspace, inputs, splits, progress).splits


@stage(keep=_TRIALS_KEPT)
def split_trial(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    number: int,
    progress: Progress,
) -> SplitTrial:
    """Fit on the training half of split `number`, from 0, as `evaluate` does."""
    data = study(workspace, inputs, splits, progress)
    split = data.splits[min(number, len(data.splits) - 1)]
    model = fit_split(data, split, inputs.settings, progress)
    return SplitTrial(data, model, run_trial(data, split, model, progress))


def split_predictions(
    workspace: Workspace,
    methods: Sequence[AnnotationInputs],
    decision: Decision,
    splits: SplitSettings,
    number: int,
    progress: Progress,
) -> list[SplitPredictions]:
    """Quick when only the decision has changed, since the fits are remembered."""
    found = []
    for inputs in methods:
        tried = split_trial(workspace, inputs, splits, number, progress)
        prediction, truth = tried.trial.predict(decision), tried.trial.truth
        scores, by_photo = score(prediction, truth), photo_scores(prediction.chosen, truth)
        found.append(SplitPredictions(decision, tried, prediction, scores, by_photo))
    return found


def evaluate(
    workspace: Workspace,
    inputs: AnnotationInputs,
    decision: Decision,
    splits: SplitSettings,
    neighbours: Sequence[int],
    only: int | None,
    scheduler: str | None,
    progress: Progress,
) -> ScoredStudy:
    """Score a method for each M. With none given, use its own way or else the paper's M."""
    decisions = [Decision(neighbours=count) for count in neighbours or _PAPERS_NEIGHBOURS]
    if not neighbours and (decision != Decision() or inputs.settings.part.generates):
        decisions = [decision]
    if splits.train_size == 0 and decisions[0].neighbours and inputs.settings.part.reads_text:
        raise InputError("With no training photo there are no neighbours. Give a word count.")
    data = study(workspace, inputs, splits, progress, scheduler=scheduler)
    if only is not None:
        data = replace(data, splits=(data.splits[split_index(splits, only)],))
    run = partial(evaluate_on_cluster, scheduler) if scheduler else evaluation.evaluate
    copies = workspace.copies(progress)
    if caveat := copies_caveat(data.splits[0], copies):
        progress.warn(caveat)
    results = run(data, inputs.settings, decisions, progress)
    if only is None and (held_out := _by_folder(workspace, inputs, splits, data, progress)):
        by_folder = run(held_out, inputs.settings, decisions, progress)
        if caveat := folder_caveat(results[0].mean.e_ns, by_folder[0].mean.e_ns):
            progress.warn(caveat)
            return ScoredStudy(data, results, by_folder)
    return ScoredStudy(data, results)


def caveats(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    shown: SplitPredictions,
    progress: Progress,
) -> list[str]:
    """Return the sentences that should stand beside the score of one split."""
    found = [copies_caveat(shown.tried.trial.split, workspace.copies(progress))]
    if held_out := _by_folder(workspace, inputs, splits, shown.tried.study, progress):
        (result,) = evaluation.evaluate(held_out, inputs.settings, [shown.decision], progress)
        found.append(folder_caveat(shown.scores.e_ns, result.mean.e_ns))
    return [each for each in found if each]


def _by_folder(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    data: Study,
    progress: Progress,
) -> Study | None:
    photos, copies = workspace.collection.photos, workspace.copies(progress)
    return folder_study(data, photos, copies, inputs.settings, splits)


def sweep_grid(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    grid: SweepGrid,
    decisions: Sequence[Decision],
    scheduler: str | None,
    output: tuple[OutputGuard, Path] | None,
    progress: Progress,
) -> Sweep:
    """Score every point of a grid.

    The cells are kept in the project, or with the table and charts in an `output` folder.
    """
    store = open_sweep_folder(*output, decisions) if output else workspace.cells
    data = study(workspace, inputs, splits, progress, grid.methods + grid.references)
    points = grid.points(inputs.settings, data.largest_rank)
    finished = sweep(data, points, decisions, store, progress, scheduler)
    if output and finished.results:
        caption = f"{describe_data(workspace.collection, [inputs.features])} · {splits.describe()}"
        write_sweep(*output, finished.results, caption, progress)
    return finished


def sweep_point(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    decisions: Sequence[Decision],
    progress: Progress,
) -> Sweep:
    """Score one setting, with the cells that the project keeps for its sweeps."""
    data = study(workspace, inputs, splits, progress)
    return sweep(data, [inputs.settings], decisions, workspace.cells, progress)


def learning_curve(
    workspace: Workspace,
    inputs: AnnotationInputs,
    splits: SplitSettings,
    methods: Sequence[str],
    sizes: Sequence[int] | None,
    decision: Decision,
    scheduler: str | None,
    progress: Progress,
) -> Sweep:
    """Score the methods on training sets of growing size.

    Each method runs at its own rank and sparseness. The cells are kept in the project.
    """
    whole = splits.using(train_size=None, open_vocabulary=False)
    data = study(workspace, inputs, whole, progress, methods, scheduler)
    points = SweepGrid(methods=(), references=tuple(methods)).points(
        inputs.settings, data.largest_rank
    )
    return learning.learning_curve(
        data, points, sizes, decision, workspace.cells, progress, scheduler
    )


def reproduce_paper(
    workspace: Workspace,
    labelling: Labelling,
    paper: str,
    protocol: Protocol,
    guard: OutputGuard,
    folder: Path,
    progress: Progress,
) -> tuple[Report, Path]:
    """Return a paper's report, and the page in `folder` to which it was written."""
    store = open_paper_folder(guard, folder, paper_named(paper))
    collection = replace(workspace.collection, photos=workspace.photos(labelling, progress))
    from nmfexplorer.papers.reproduce import reproduce  # loads Numba

    report = reproduce(paper, collection, protocol, store, progress)
    return report, write_paper_report(guard, folder, report, progress)
