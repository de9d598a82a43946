"""Where the predictions on one split go wrong: by photo, keyword, pair of keywords and folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Prediction
from nmfexplorer.annotation.scores import keyword_scores
from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.keyword import Keyword, fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.experiments.evaluation import SplitPredictions

Outcome = Literal["any", "wrong", "missed", "right"]

_MOST_PAIRS = 300  # for each method


@dataclass(frozen=True)
class Filter:
    """Which test photos and keywords to look at. With several methods, any one may match."""

    text: str = ""  # a whole keyword, or else a part of some
    outcome: Outcome = "any"  # of those keywords
    folder: str | None = None
    pair: tuple[str, str] | None = None  # one keyword missed, and another wrongly given


class KeywordRow(NamedTuple):
    """One method's results for one keyword. The numbers count photos, or are fractions."""

    keyword: str
    method: str
    training: int
    true: int
    predicted: int
    wrong: int
    missed: int
    precision: float
    recall: float
    f1: float
    average_precision: float


class ConfusionRow(NamedTuple):
    missed: str
    wrong: str
    method: str
    photos: int  # on which both happened
    by_chance: float  # as many as would, if the two errors were independent
    excess: float


class FolderRow(NamedTuple):
    folder: str
    method: str
    training: int
    tested: int
    words: float
    precision: float
    recall: float
    e_ns: float


@dataclass(frozen=True, eq=False)
class ErrorAnalysis:
    """Keywords and pairs are scored on all the test photos of the chosen folder, since scoring
    only the photos with a mistake would mislead. Folders are scored on the photos in `rows`."""

    predictions: tuple[SplitPredictions, ...]
    filter: Filter
    rows: Array  # the test photos that pass the filter, by their places in the split
    tested_folders: list[str]  # whatever the filter
    keywords: list[KeywordRow]
    confusions: list[ConfusionRow]  # those furthest beyond chance first
    folders: list[FolderRow]

    def document(self) -> dict[str, list[dict[str, Any]]]:
        tables: dict[str, list[Any]]
        tables = {"keywords": self.keywords, "confusions": self.confusions, "folders": self.folders}
        return {name: [row._asdict() for row in rows] for name, rows in tables.items()}


def analyse_errors(
    photos: Sequence[Photo],
    predictions: tuple[SplitPredictions, ...],
    wanted: Filter,
    progress: Progress,
) -> ErrorAnalysis:
    """Tabulate the mistakes in one or more methods' `predictions` for the same split."""
    first, folders = predictions[0], np.array([photo.folder for photo in photos])
    tested, words = folders[first.photos], _matching(first.words, wanted.text)
    in_folder = np.ones(len(tested), bool) if wanted.folder is None else tested == wanted.folder
    passing = np.any([_passing(each, words, wanted) for each in predictions], axis=0)
    rows, scored = np.flatnonzero(in_folder & passing), np.flatnonzero(in_folder)
    progress.check()
    return ErrorAnalysis(
        predictions,
        wanted,
        rows,
        np.unique(tested).tolist(),
        list(_keywords(predictions, scored, words, wanted)),
        [row for each in predictions for row in _confusions(each, scored, words, wanted)],
        [row for each in predictions for row in _folders(each, rows, folders)],
    )


def _matching(words: Sequence[str], text: str) -> Array:
    text = fold(text)
    exact = np.array([text in (fold(w), *map(fold, Keyword(w).levels)) for w in words])
    return exact if exact.any() else np.array([text in fold(word) for word in words])


def _outcomes(predictions: SplitPredictions, outcome: Outcome) -> Array:
    """Test photos × words."""
    chosen, truth = predictions.prediction.chosen, predictions.truth
    if outcome == "any":
        return chosen | truth
    return (~chosen if outcome == "missed" else chosen) & (~truth if outcome == "wrong" else truth)


def _passing(predictions: SplitPredictions, words: Array, wanted: Filter) -> Array:
    passing = np.asarray(_outcomes(predictions, wanted.outcome)[:, words].any(axis=1))
    if wanted.pair:
        missed, wrong = (np.array(predictions.words) == word for word in wanted.pair)
        passing &= _outcomes(predictions, "missed")[:, missed].any(axis=1)
        passing &= _outcomes(predictions, "wrong")[:, wrong].any(axis=1)
    return passing


def _keywords(
    predictions: Sequence[SplitPredictions], rows: Array, words: Array, wanted: Filter
) -> Iterator[KeywordRow]:
    first = predictions[0]
    occurs = [_outcomes(each, wanted.outcome)[rows].any(axis=0) for each in predictions]
    listed = words & np.any(occurs, axis=0)
    if wanted.pair:
        listed &= np.isin(first.words, wanted.pair)
    tables = []
    for each in predictions:
        whole, truth = each.prediction, each.truth[rows]
        part = Prediction(whole.chosen[rows], whole.strengths[rows], whole.confidences[rows], None)
        s, right = keyword_scores(part, truth), (part.chosen & truth).sum(axis=0)
        counts = each.training_counts, s.true, s.predicted, s.predicted - right, s.true - right
        columns = *counts, s.precision, s.recall, s.f1, s.average_precision
        tables.append(list(zip(*(column.tolist() for column in columns), strict=True)))
    for word in np.flatnonzero(listed):
        for each, table in zip(predictions, tables, strict=True):
            yield KeywordRow(str(first.words[word]), each.method.title, *table[word])


def _confusions(
    predictions: SplitPredictions, rows: Array, words: Array, wanted: Filter
) -> Iterator[ConfusionRow]:
    missed, wrong = (
        sparse.csr_array(_outcomes(predictions, outcome)[rows], dtype=np.int64)
        for outcome in ("missed", "wrong")
    )
    both = sparse.coo_array(missed.T.tocsr() @ wrong)
    times_missed: Array = missed.sum(axis=0)
    times_wrong: Array = wrong.sum(axis=0)
    chance = times_missed[both.row] * times_wrong[both.col] / max(len(rows), 1)
    listed = words[both.row] & (wanted.outcome != "wrong")
    listed |= words[both.col] & (wanted.outcome != "missed")
    order = np.lexsort((both.col, both.row, chance - both.data))
    for at in order[listed[order]][:_MOST_PAIRS]:
        pair = str(predictions.words[both.row[at]]), str(predictions.words[both.col[at]])
        count, expected = int(both.data[at]), float(chance[at])
        yield ConfusionRow(*pair, predictions.method.title, count, expected, count - expected)


def _folders(predictions: SplitPredictions, rows: Array, folders: Array) -> Iterator[FolderRow]:
    names, groups = np.unique(folders, return_inverse=True)
    trained = np.bincount(groups[predictions.tried.trial.split.train], minlength=len(names))
    tested, scores = groups[predictions.photos[rows]], predictions.by_photo
    counts, words = np.bincount(tested), predictions.prediction.chosen.sum(axis=1)
    values = words, scores.precision, scores.recall, scores.e_ns
    sums = [np.bincount(tested, each[rows]) for each in values]
    for group in np.flatnonzero(counts):
        means = (float(each[group] / counts[group]) for each in sums)
        sizes = int(trained[group]), int(counts[group])
        yield FolderRow(str(names[group]), predictions.method.title, *sizes, *means)
