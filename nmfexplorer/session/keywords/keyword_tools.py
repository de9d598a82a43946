"""The stages behind tidying keywords, and turning a basis into one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.discovery.interpretation.prevalence import suggest_names, suggest_threshold
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.keywords.keyword import Keyword, common_spellings, fold, without
from nmfexplorer.keywords.merges import Merge, suggest_merges
from nmfexplorer.keywords.tree import KeywordTree
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.workspace import Workspace

_EXAMPLES = 12


@dataclass(frozen=True, eq=False)
class KeywordSurvey:
    """The keywords in use."""

    counts: Counter[str] = field(default_factory=Counter)  # by the commonest spelling
    examples: dict[str, list[int]] = field(default_factory=dict)  # a few photos, by folded keyword
    merges: Sequence[Merge] = ()  # that seem due


class SelectionWords(NamedTuple):
    """The keywords and the open suggestions of some photos, each with those that have it."""

    keywords: dict[Keyword, list[int]]
    suggested: dict[Keyword, list[int]]


class BasisAsKeyword(NamedTuple):
    names: list[str]  # those that go with the basis
    threshold: float  # of the basis's share of a photo


def survey(workspace: Workspace, labelling: Labelling, progress: Progress) -> KeywordSurvey:
    photos = workspace.photos(labelling, progress)
    spellings = common_spellings(photo.keywords for photo in photos)
    counts: Counter[str] = Counter()
    examples: dict[str, list[int]] = {word: [] for word in spellings}
    for position, photo in enumerate(photos):
        progress.check()
        for word in map(fold, photo.keywords):
            counts[spellings[word]] += 1
            if len(examples[word]) < _EXAMPLES:
                examples[word].append(position)
    return KeywordSurvey(counts, examples, list(suggest_merges(counts, progress)))


def keyword_tree(workspace: Workspace, labelling: Labelling, progress: Progress) -> KeywordTree:
    keywords = (photo.keywords for photo in workspace.photos(labelling, progress))
    return KeywordTree(keywords, labelling.never_suggested)


def selection_words(
    workspace: Workspace,
    labelling: Labelling,
    learnt: Suggestions | None,
    selected: Sequence[int],
    progress: Progress,
) -> SelectionWords:
    found = SelectionWords(defaultdict(list), defaultdict(list))
    photos = labelling.applied([workspace.collection.photos[each] for each in selected])
    for position, photo in zip(selected, photos, strict=True):
        progress.check()
        for word in photo.keywords:
            found.keywords[word].append(position)
        if learnt:
            offered = learnt.of(position, photo, labelling.answer(photo), steady=True)
            suggested = [word for word, _ in offered]
        else:
            suggested = list(without(photo.suggestions, photo.keywords))
        for word in suggested:
            found.suggested[word].append(position)
    return found


def basis_keywords(
    workspace: Workspace, labelling: Labelling, found: Discovery, progress: Progress
) -> list[list[str]]:
    """Return the keywords that go with each basis, best first."""
    labels = workspace.labels(labelling, 1, progress).without_branches(labelling.never_suggested)
    names = suggest_names(found.bases.H[:, found.seen], labels.take(found.seen))
    return [[word for word, _ in each] for each in names]


def basis_as_keyword(
    workspace: Workspace,
    labelling: Labelling,
    found: Discovery,
    basis: int,
    words: Sequence[str],
    progress: Progress,
) -> BasisAsKeyword:
    labels = workspace.labels(labelling, 1, progress)
    columns = [column for column in map(labels.column, words) if column is not None]
    has_word = np.asarray(labels.confirmed[:, columns].any(axis=1))
    threshold = suggest_threshold(found.weights[basis], has_word, labels.tagged)
    names = basis_keywords(workspace, labelling, found, progress)[basis]
    return BasisAsKeyword(names, threshold)
