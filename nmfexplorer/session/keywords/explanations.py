"""The stages that explain one keyword of one photo, by the very model that predicted it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nmfexplorer.annotation.explanations import occlusion
from nmfexplorer.annotation.explanations.explanation import (
    NOT_GIVEN,
    Explanation,
    explain,
    explain_name,
)
from nmfexplorer.annotation.explanations.occlusion import Occlusions, RemovalMap
from nmfexplorer.annotation.model import Examples, Explainer, Observations, Prediction
from nmfexplorer.annotation.observations import first_copies
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.facets import Facet, facet_of, split_facets
from nmfexplorer.annotation.suggestions.prediction import Suggestions, folds, retrained
from nmfexplorer.annotation.training import Model
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.experiments.evaluation import SplitTrial, split_trial
from nmfexplorer.session.keywords import annotation
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.photo.inspection import Subject, index_alone, photo_of
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace


class Case(NamedTuple):
    """One keyword of one photo, and all that decides whether the photo gets it."""

    inputs: AnnotationInputs
    decision: Decision
    split: tuple[SplitSettings, int] | None  # None for a suggestion
    subject: Subject
    word: str


@dataclass(frozen=True, eq=False)
class _Trained:
    model: Model
    labels: LabelMatrix  # of its training photos
    explainer: Explainer | None
    positions: Array  # of those photos in the collection

    @classmethod
    def of(
        cls, model: Model, examples: Examples, positions: Array, progress: Progress
    ) -> "_Trained":
        return cls(model, examples.labels, model.explainer(examples, progress), positions)


@stage(keep=1)
def explanation(workspace: Workspace, case: Case, progress: Progress) -> Explanation:
    """Explain a case. Training photos are numbered by their positions in the collection."""
    if case.split:
        return _of_test_photo(workspace, case, *case.split, progress)
    return _of_suggestion(workspace, case, progress)


@stage(keep=1)
def removal_map(workspace: Workspace, case: Case, progress: Progress) -> RemovalMap:
    """Map where the keyword's evidence lies. Raises `InputError` with the reason if it cannot."""
    measure, inputs = explanation(workspace, case, progress).measure, case.inputs
    if measure is None:
        raise InputError("No region of the photo can be shown for this.")
    summaries = inputs.settings.part.needs_summaries
    versions = _occlusions(workspace, inputs.features, summaries, case.subject, progress)
    return occlusion.removal_map(versions, measure, progress)


def explanation_document(workspace: Workspace, case: Case, progress: Progress) -> dict[str, Any]:
    """Return the explanation and its region as plain values, for JSON and for Python."""
    found, photos = explanation(workspace, case, progress), workspace.collection.photos
    sums = [
        {
            "title": each.title,
            "total": float(each.total),
            "parts": [
                {"title": part.title, "value": float(part.value)}
                | {"photo": None if part.photo is None else photos[part.photo].path}
                for part in each.parts
            ],
        }
        for each in found.breakdowns
    ]
    region: dict[str, Any] | None = None
    if found.measure and workspace.collection.matrix is None:
        removal = removal_map(workspace, case, progress)
        region = {"summary": removal.summary, "measure": removal.measure.name}
        region |= {"before": removal.before, "after": removal.after}
        region |= {"cells": removal.region.tolist(), "falls": removal.falls.tolist()}
    said = {"method": found.method, "given": found.given, "verdict": found.verdict}
    return said | {"sums": sums, "region": region}


def _of_test_photo(
    workspace: Workspace, case: Case, splits: SplitSettings, number: int, progress: Progress
) -> Explanation:
    tried = split_trial(workspace, case.inputs, splits, number, progress)
    rows = np.flatnonzero(tried.trial.split.test == case.subject)
    if not len(rows):
        raise InputError(f"This photo is not among the test photos of split {number + 1}.")
    if tried.study.labels.column(case.word) is None:
        raise InputError(f"The keyword “{case.word}” is not among those that are scored.")
    shown = _part(tried.trial.predict(case.decision), int(rows[0]), slice(None))
    return _explained(workspace, case, _split_model(workspace, tried, progress), shown, progress)


def _of_suggestion(workspace: Workspace, case: Case, progress: Progress) -> Explanation:
    inputs, subject, decision = case.inputs, case.subject, case.decision
    if isinstance(subject, Path):
        photo, row = photo_of(workspace, subject, progress), 0
        found = annotation.tagger(workspace, inputs, progress).predict([photo], decision, progress)
    elif workspace.subset.row(subject) is None:
        later = " yet. They follow once it has been read" if workspace.subset.provisional else ""
        raise InputError(f"This photo has no suggestions{later}.")
    else:
        found, row = annotation.suggestions(workspace, inputs, decision, True, progress), subject
    why, column = _of_row(workspace, case, found, row, progress), found.labels.column(case.word)
    if why.verdict.startswith(NOT_GIVEN) and column in (found.guesses[row], *found.plausible(row)):
        return replace(why, verdict=why.verdict.replace(NOT_GIVEN, "Only a possibility", 1))
    return why


def _of_row(
    workspace: Workspace, case: Case, found: Suggestions, row: int, progress: Progress
) -> Explanation:
    inputs, method = case.inputs, case.inputs.settings.part.title
    saved, column = annotation.tagger(workspace, inputs, progress), found.labels.column(case.word)
    query, tagger = _query(workspace, case, progress), saved.about(case.word).tagger
    if query.blank[0]:
        return Explanation(method, False, f"{NOT_GIVEN}: the features find nothing in this photo.")
    if tagger is None or tagger.examples.labels.column(case.word) is None:
        if column is None or column < found.learnt or saved.wording is None:
            return Explanation(method, False, f"{NOT_GIVEN}: {method} has not learnt this keyword.")
        lexicon = saved.wording.lexicon([found.labels.words[column]], progress)
        return explain_name(method, lexicon, query, _part(found.prediction, row, [column]))
    facets = _facets(workspace, inputs, progress)
    number = facet_of(case.word, facets)
    held_out = enumerate(_folds(workspace, facets[number], progress))
    fold = next((n for n, photos in held_out if case.subject in photos.tolist()), None)
    trained = _suggesting_model(workspace, inputs, number, fold, progress)
    if trained is None:
        return Explanation(method, False, f"{NOT_GIVEN}: no other photo has such keywords.")
    decision = annotation.for_untagged(case.decision)
    if not found.learnt:  # no photo has a keyword to lend
        decision = decision.using(neighbours=None)
    columns = [each for each in map(found.labels.column, tagger.words) if each is not None]
    shown = _part(found.prediction, row, columns)
    return _explained(workspace, case._replace(decision=decision), trained, shown, progress)


def _folds(workspace: Workspace, facet: Facet, progress: Progress) -> list[Array]:
    """Return the folds by which the suggestions for a facet's answered photos were made."""
    subset = workspace.subset
    pictures = first_copies(subset.take(workspace.copies(progress)))
    return [subset.positions[rows] for rows in folds(subset.take(facet.answered), pictures)]


def _facets(workspace: Workspace, inputs: AnnotationInputs, progress: Progress) -> list[Facet]:
    """Return the facets that are learnt, with a row for each photo of the collection."""
    labels, spread = annotation.learnt_labels(workspace, inputs, progress), workspace.subset.spread
    whole = LabelMatrix(labels.words, spread(labels.confirmed), spread(labels.rejected))
    return split_facets(whole)


def _explained(
    workspace: Workspace, case: Case, trained: _Trained, shown: Prediction, progress: Progress
) -> Explanation:
    query, column = _query(workspace, case, progress), trained.labels.column(case.word)
    assert column is not None
    found = explain(trained.model, trained.explainer, query, column, case.decision, shown, progress)
    return found.with_photos(trained.positions)


@stage(keep=1)
def _split_model(workspace: Workspace, tried: SplitTrial, progress: Progress) -> _Trained:
    study, photos = tried.study, tried.trial.split.train
    examples = Examples(study.observations, study.labels, study.lexicon).take(photos)
    return _Trained.of(tried.model, examples, photos, progress)


@stage(keep=1)
def _suggesting_model(
    workspace: Workspace, inputs: AnnotationInputs, facet: int, fold: int | None, progress: Progress
) -> _Trained | None:
    """Return a facet's model of all its answered photos, or of those outside one `fold`."""
    _, tagger, rows = annotation.tagger(workspace, inputs, progress).parts[facet]
    positions = annotation.training_set(workspace, inputs, progress)[1][rows]
    if tagger and fold is not None:
        whole = _facets(workspace, inputs, progress)[facet]
        kept = np.flatnonzero(~np.isin(positions, _folds(workspace, whole, progress)[fold]))
        tagger = retrained(tagger, kept, whole.labels.tagged[positions], progress)
        positions = positions[kept]
    return _Trained.of(tagger.model, tagger.examples, positions, progress) if tagger else None


@stage(keep=2)
def _occlusions(
    workspace: Workspace,
    features: FeatureSettings,
    summaries: bool,
    subject: Subject,
    progress: Progress,
) -> Occlusions:
    vocabulary = workspace.index(features, progress).vocabulary
    photo = photo_of(workspace, subject, progress)
    whole, part_map = _observed(workspace, features, summaries, subject, progress), None
    if whole.regions is not None:
        part_map = workspace.word_space(features, progress).source.part_map(photo)
    return Occlusions(index_alone(vocabulary, photo, progress), whole, progress, part_map)


def _observed(
    workspace: Workspace,
    features: FeatureSettings,
    summaries: bool,
    subject: Subject,
    progress: Progress,
) -> Observations:
    if not isinstance(subject, Path):
        row = np.array([workspace.subset.row(subject)])
        return workspace.observations(features, summaries, progress).take(row)
    vocabulary = workspace.index(features, progress).vocabulary
    space = workspace.word_space(features, progress) if summaries and features.knows_words else None
    photo = photo_of(workspace, subject, progress)
    return annotation.observe([photo], vocabulary, summaries, space, progress.quiet())


def _query(workspace: Workspace, case: Case, progress: Progress) -> Observations:
    summaries = case.inputs.settings.part.needs_summaries
    return _observed(workspace, case.inputs.features, summaries, case.subject, progress)


def _part(prediction: Prediction, row: int, words: Sequence[int] | slice) -> Prediction:
    matrices = prediction.chosen, prediction.strengths, prediction.confidences
    chosen, strengths, confidences = (each[[row]][:, words] for each in matrices)
    return Prediction(chosen, strengths, confidences, prediction.neighbours)
