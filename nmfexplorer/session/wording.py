"""Turning keywords into text vectors, so that words without examples can be suggested."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.annotation.background import UNFAMILIAR
from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import Examples
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.zero_shot import with_asked_words, with_new_words
from nmfexplorer.features.embeddings import Embedder, embedder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summary_columns
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.features.words import word_vectors
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.keywords.keyword import Keyword, distinct, is_within, without
from nmfexplorer.keywords.tree import names
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_NESTING, MAX_WORDS
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

_REFERENCE_STRIDE = 8
# Suggestions are photos × words, so of a long list only the words that fit best are kept.
_MOST_CELLS, _FEWEST_WORDS, _MOST_WORDS = 25_000_000, 250, 2500


@dataclass(frozen=True, eq=False)
class Wording:
    """Turns keywords into lexicons for one collection."""

    embedder: Embedder
    empty: Lexicon
    photos: Array  # their vectors

    @classmethod
    def of(
        cls, text: Embedder, vocabulary: Vocabulary, photos: Array, progress: Progress
    ) -> "Wording":
        columns = summary_columns(vocabulary).embedding
        assert columns
        common = word_vectors(text, everyday_words()[::_REFERENCE_STRIDE], progress)
        empty = Lexicon.of(common[:0], columns, photos, common.mean(axis=0), text.logit_scale)
        return cls(text, empty, photos)

    def lexicon(self, words: Sequence[Keyword], progress: Progress) -> Lexicon:
        """Return the words' lexicon.

        `UNFAMILIAR` has no name, so it gets an average word's vector.
        """
        named = np.array([word != UNFAMILIAR for word in words], bool)
        vectors = np.tile(self.empty.reference, (len(words), 1))
        vectors[named] = word_vectors(self.embedder, [word for word in words if word], progress)
        return replace(self.empty, vectors=vectors)

    def shortlist(
        self, words: Sequence[Keyword], photos: Array, progress: Progress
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
        photos: Array,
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
            return with_new_words(found, labels, lexicon, photos, decision)


def knows_words(workspace: Workspace, features: FeatureSettings) -> bool:
    """Return whether photos can be compared with text. It loads nothing."""
    return workspace.collection.matrix is None and features.knows_words


def uses_everyday_words(workspace: Workspace, labelling: Labelling) -> bool:
    """Return whether to suggest the built-in words.

    Unless the user has chosen, that is when they gave no list and the files hold no keywords.
    """
    if labelling.everyday is not None:
        return labelling.everyday
    return not labelling.listed and not any(
        each.original_keywords for each in workspace.collection.photos
    )


def checked_list(words: Iterable[str]) -> tuple[Keyword, ...]:
    """Return a user's list of words, without blanks or repeats.

    Raises `InputError` past the limits.
    """
    listed = distinct(words)
    if len(listed) > MAX_WORDS:
        raise InputError(f"{len(listed):,} words are past the limit of {MAX_WORDS:,}. Cut some.")
    if any(len(word.levels) > MAX_NESTING for word in listed):
        raise InputError(f"A keyword can have at most {MAX_NESTING} levels, parted by |.")
    return listed


@stage(keep=1)
def wording(workspace: Workspace, features: FeatureSettings, progress: Progress) -> Wording:
    text, summaries = embedder(features), workspace.summaries(features, progress)
    assert text
    vocabulary = workspace.index(features, progress).vocabulary
    photos = summaries[:, summary_columns(vocabulary).embedding]
    return Wording.of(text, vocabulary, np.ascontiguousarray(photos), progress)


@stage(keep=1)
def with_typed_words(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    found: Suggestions,
    typed: tuple[str, ...],
    progress: Progress,
) -> Suggestions:
    """Add suggestions for the `typed` words that no photo has, if the features know words."""
    labels, workspace = found.labels, workspace.within(found.subset)
    used = [labels.words[column] for column in np.flatnonzero(labels.confirmed.any(axis=0))]
    allowed = (word for word in typed if not is_within(word, labelling.never_suggested))
    unlearnt = without(distinct(allowed), (name for word in used for name in names(word)))
    if not unlearnt or not knows_words(workspace, features):
        return found
    new, words = without(unlearnt, labels.words), wording(workspace, features, progress)
    rejections = (labelling.answer(photo).rejected for photo in workspace.subset_photos)
    own = found.of_subset()
    labels = own.labels.with_words(new, rejections)
    asked = [column for word in unlearnt if (column := labels.column(word)) is not None]
    with single_threaded_blas():
        own = with_asked_words(own, labels, words.lexicon(new, progress), words.photos, asked)
    return own.spread(workspace.subset)
