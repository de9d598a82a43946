"""Turning keywords into text vectors, so that words without examples can be suggested."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nmfexplorer.annotation.background import UNFAMILIAR
from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.facets import KEYWORDS_TO_DESCRIBE, split_facets
from nmfexplorer.annotation.suggestions.few_examples import FEW
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.zero_shot import with_asked_words, with_new_words
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summary_columns
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.features.words import word_vectors
from nmfexplorer.keywords.keyword import Keyword, distinct, is_within, without
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.keywords.tree import names
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_NESTING, MAX_WORDS
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.interpretation.word_space import WordSpace

_FEWEST_DESCRIBED, _SHARE_SORTED = 15, 1 / 3
# Suggestions are photos × words, so of a long list only the words that fit best are kept.
_MOST_CELLS, _FEWEST_WORDS, _MOST_WORDS = 25_000_000, 250, 2500


@dataclass(frozen=True, eq=False)
class Wording:
    """Turns keywords into lexicons for one collection."""

    space: "WordSpace"
    empty: Lexicon
    photos: Observations

    @classmethod
    def of(
        cls, space: "WordSpace", vocabulary: Vocabulary, seen: Sequence[Observations], regions: bool
    ) -> "Wording":
        """Return the wording for the last photos `seen`. All of them show what is usual."""
        columns = summary_columns(vocabulary).embedding
        assert columns
        vectors = np.vstack([e.summaries[:, columns] for e in seen if e.summaries is not None])
        scale = space.source.embedder.logit_scale
        empty = Lexicon.of(vectors[:0], columns, vectors, space.reference, scale)
        return cls(space, replace(empty, sample=space.sample if regions else None), seen[-1])

    def lexicon(self, words: Sequence[Keyword], progress: Progress) -> Lexicon:
        """Return the words' lexicon.

        `UNFAMILIAR` has no name, so it gets an average word's vector.
        """
        embedder = self.space.source.embedder
        named = np.array([word != UNFAMILIAR for word in words], bool)
        vectors = np.tile(self.empty.reference, (len(words), 1))
        vectors[named] = word_vectors(embedder, [word for word in words if word], progress)
        return replace(self.empty, vectors=vectors)

    def shortlist(
        self, words: Sequence[Keyword], photos: Observations, progress: Progress
    ) -> tuple[Keyword, ...]:
        most = int(np.clip(_MOST_CELLS // max(len(photos), 1), _FEWEST_WORDS, _MOST_WORDS))
        if len(words) <= most:
            return tuple(words)
        with single_threaded_blas():
            kept = self.lexicon(words, progress).shortlist(photos, most)
        return tuple(words[each] for each in kept)

    def told(self, examples: Examples, listed: Sequence[Keyword], progress: Progress) -> Examples:
        """Return the examples with a lexicon, which is open to any `listed` words."""
        labels = examples.labels
        new = self.shortlist(without(tuple(listed), labels.words), self.photos, progress)
        labels = labels.with_words(new)
        order = np.argsort([word == UNFAMILIAR for word in labels.words], kind="stable")
        labels = labels.take_words(order)
        lexicon = replace(self.lexicon(labels.words, progress), open=bool(listed))
        return Examples(examples.observations, labels, lexicon)

    def completed(
        self,
        found: Suggestions,
        photos: Observations,
        everyday: Sequence[Keyword],
        rejections: Iterable[Iterable[str]],
        decision: Decision,
        progress: Progress,
    ) -> Suggestions:
        """Add the `everyday` words, and apply the rejections of words that no photo has."""
        leaves = [word.leaf for word in found.labels.words]
        new = self.shortlist(without(tuple(everyday), leaves), photos, progress)
        labels = found.labels.with_words(new, rejections)
        if not (new or labels.rejected[:, found.learnt :].any()):
            return found
        lexicon = self.lexicon(labels.words, progress)
        with single_threaded_blas():
            unfamiliar = (
                self.space.unfamiliar(lexicon.vectors_of(photos), progress) if new else False
            )
            return with_new_words(found, labels, lexicon, photos, decision, unfamiliar)


def knows_words(workspace: Workspace, features: FeatureSettings) -> bool:
    """Return whether photos can be compared with text. It loads nothing."""
    return workspace.collection.matrix is None and features.knows_words


def uses_everyday_words(workspace: Workspace, labelling: Labelling) -> bool:
    """Return whether to suggest the built-in words.

    Unless the user has chosen, that is when they gave no list and the files' keywords are too few
    to be a vocabulary of their own.
    """
    if labelling.everyday is not None:
        return labelling.everyday
    return not labelling.listed and not _has_own_vocabulary(workspace.whole, Progress())


@stage(keep=1)
def _has_own_vocabulary(workspace: Workspace, progress: Progress) -> bool:
    return is_own_vocabulary(
        LabelMatrix.of([each.keywords for each in workspace.collection.photos])
    )


def is_own_vocabulary(labels: LabelMatrix) -> bool:
    """Return whether these keywords describe some photos, or sort many into classes.

    A person, a place or a year, which comes alone and often in a branch, does neither.
    """
    flat, *branches = split_facets(labels)
    subjects = [not word.isdecimal() for word in flat.labels.words]  # a year is no subject
    counts = flat.labels.confirmed[:, np.flatnonzero(subjects)].sum(axis=1)
    described = counts >= KEYWORDS_TO_DESCRIBE
    for branch in branches:
        described |= branch.lacking  # described in another branch
    is_sorted = sum(subjects) > 1 and np.count_nonzero(counts) >= _SHARE_SORTED * len(counts)
    return bool(is_sorted or described.sum() >= _FEWEST_DESCRIBED)


def checked_list(words: Iterable[str]) -> tuple[Keyword, ...]:
    """Return a user's list of words, without blanks or repeats.

    Raises `InputError` past the limits.
    """
    listed = distinct(words)
    if len(listed) > MAX_WORDS:
        raise InputError(f"{len(listed):,} words are past the limit of {MAX_WORDS:,}. Cut some.")
    if any(len(word.levels) > MAX_NESTING for word in listed):
        raise InputError(f"A keyword can have at most {MAX_NESTING} levels, separated by |.")
    return listed


@stage(keep=1)
def wording(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Wording:
    photos = workspace.observations(features, True, progress)
    space = workspace.word_space(features, progress)
    return Wording.of(space, workspace.index(features, progress).vocabulary, [photos], True)


@stage(keep=1)
def with_typed_words(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    found: Suggestions,
    typed: tuple[str, ...],
    progress: Progress,
) -> Suggestions:
    """Add suggestions for the `typed` words that few photos or none have."""
    labels, workspace = found.labels, workspace.within(found.subset)
    counts = dict(zip(labels.words, labels.confirmed.sum(axis=0).tolist(), strict=True))
    used = [word for word, count in counts.items() if count >= FEW]
    allowed = (word for word in typed if not is_within(word, labelling.never_suggested))
    unlearnt = without(distinct(allowed), (name for word in used for name in names(word)))
    if not unlearnt or not knows_words(workspace, features):
        return found
    scarce = [word for word, count in counts.items() if 0 < count < FEW]
    new = without(unlearnt, [*labels.words, *(name for word in scarce for name in names(word))])
    words, keys = wording(workspace, features, progress), {word.key for word in unlearnt}
    typed_words = [*unlearnt, *(word for word in scarce if not keys.isdisjoint(names(word)))]
    rejections = (labelling.answer(photo).rejected for photo in workspace.subset_photos)
    own = found.of_subset()
    labels = own.labels.with_words(new, rejections)
    asked = [column for word in typed_words if (column := labels.column(word)) is not None]
    with single_threaded_blas():
        own = with_asked_words(own, labels, words.lexicon(new, progress), words.photos, asked)
    return own.spread(workspace.subset)
