"""Predicting keywords for real use. The window, the commands and the exports all read this."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from nmfexplorer.annotation.background import UNFAMILIAR
from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Examples, Observations, Prediction
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.training import Model, train
from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, fold
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.subset import Subset

#: A keyword and its confidence. One read from a table has none, nor has one that no photo has.
Suggested: TypeAlias = tuple[Keyword, float | None]

_FOLDS = 3
_MOST_AT_ONCE = 4000  # photos, whose features are copied to be predicted
_MOST_ASKED, _WORTH_ASKING = 9, 0.1
_WORTH_ADDING = 0.5  # to a photo that already has keywords


class NameScore(float):
    """How well a word's name fits a photo, from 0 to 1. It ranks, but is no probability.

    With no example of a word, nothing tells how readily this user would give it.
    """


def probability(confidence: float | None) -> float | None:
    return None if isinstance(confidence, NameScore) else confidence


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The predicted keywords of some photos. Each matrix is photos × words.

    Attributes
    ----------
    labels
        What was already known of those photos.
    prediction
        The words chosen for each. A photo unlike all the training photos gets none.
    guesses
        For such a photo the column of its likeliest word, and otherwise -1.
    unlearnt
        How many of the last words no photo has. Their confidences are `NameScore`s.
    everyday
        How many of the last words are from the built-in list. A synonym's strength is near 0.
    asked
        The columns of words that the user has just typed, which are offered on tagged photos too.
    settled
        With several facets, True where the photo is tagged in that of the word.
    reviewed
        With several facets, True for the photos that have more than, say, a place.
    subset
        The photos that were learnt from and predicted for, if not all. Other rows are blank.
    """

    labels: LabelMatrix
    prediction: Prediction
    guesses: Array
    unlearnt: int = 0
    everyday: int = 0
    asked: tuple[int, ...] = ()
    settled: Array | None = None
    reviewed: Array | None = None
    subset: Subset | None = None

    @classmethod
    def none(cls, labels: LabelMatrix, unlearnt: int = 0) -> "Suggestions":
        shape = labels.confirmed.shape
        strengths, confidences = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        prediction = Prediction(np.zeros(shape, bool), strengths, confidences, None)
        return cls(labels, prediction, np.full(shape[0], -1), unlearnt)

    def spread(self, subset: Subset) -> "Suggestions":
        """Return these suggestions for a subset's photos as suggestions for their collection."""
        if subset.is_whole:
            return self
        guesses = subset.spread(self.guesses, blank=-1)
        return replace(self._with_rows(subset.spread), guesses=guesses, subset=subset)

    def of_subset(self) -> "Suggestions":
        """Undo `spread`: return just the rows of the subset's photos."""
        return replace(self._with_rows(self.subset.take), subset=None) if self.subset else self

    @property
    def confidences(self) -> Array:
        return self.prediction.confidences

    @property
    def learnt(self) -> int:
        """How many of the first words have examples."""
        return len(self.labels.words) - self.unlearnt

    def confidence(self, position: int, column: int) -> float:
        return (float if column < self.learnt else NameScore)(self.confidences[position, column])

    @property
    def answered(self) -> Array:
        """For each photo, whether the user has dealt with it."""
        return self.labels.answered if self.reviewed is None else self.reviewed

    @property
    def tagged(self) -> Array:
        """Photos × words: whether the photo already has keywords of the word's kind."""
        tagged = self.labels.tagged[:, None] if self.settled is None else self.settled
        return np.broadcast_to(tagged, self.labels.confirmed.shape)

    @cached_property
    def offered(self) -> Array:
        """The chosen words that are new, and on a tagged photo also likely."""
        labels = self.labels
        worthwhile = (self.confidences >= _WORTH_ADDING) | ~self.tagged
        worthwhile[:, self.asked] = True
        return self.prediction.chosen & worthwhile & ~labels.confirmed & ~labels.rejected

    def predicted(self, position: int, answer: Answer = NO_ANSWER) -> list[tuple[Keyword, float]]:
        """Return a photo's words or else its guess, best first, without rejected ones."""
        columns = [column for column, _ in self.prediction.ranked(position)]
        pairs = self._pairs(position, columns or self._guess(position))
        rejected = set(map(fold, answer.rejected))
        return [pair for pair in pairs if pair[0].key not in rejected]

    def of(
        self,
        position: int,
        photo: Photo,
        answer: Answer,
        *,
        guess: bool = False,
        runners_up: bool = False,
        steady: bool = False,
    ) -> tuple[Suggested, ...]:
        """Return a photo's open suggestions, best first. `answer` may be newer than the prediction.

        Ask for a `guess` only where its low confidence is shown beside it. With `steady`,
        accepting one of a photo's suggestions does not take the less sure ones away.
        """
        columns = self.plausible(position) if runners_up else np.flatnonzero(self.offered[position])
        if steady and answer.confirmed:
            columns = np.flatnonzero(self.prediction.chosen[position])
        ranked = self.prediction.in_order(position, columns).tolist()
        if guess and not ranked:
            ranked = [each for each in self._guess(position) if not self.tagged[position, each]]
        listed: list[Suggested] = [(word, None) for word in photo.suggestions]
        seen = set(map(fold, photo.keywords + answer.confirmed + answer.rejected))
        unanswered: list[Suggested] = []
        for word, confidence in [*self._pairs(position, ranked), *listed]:
            if fold(word) not in seen:
                seen.add(fold(word))
                unanswered.append((word, probability(confidence)))
        return tuple(unanswered)

    def plausible(self, position: int) -> Array:
        """Return the words worth asking about: those offered, and the runners-up."""
        own = len(self.labels.words) - self.everyday
        chances = np.append(
            self.confidences[position, :own], self.prediction.strengths[position, own:]
        )
        likeliest = np.argsort(-chances, kind="stable")[:_MOST_ASKED]
        runners_up = likeliest[chances[likeliest] >= _WORTH_ASKING]
        return np.union1d(np.flatnonzero(self.offered[position]), runners_up)

    def _with_rows(self, change: Callable[[Array], Array]) -> "Suggestions":
        labels, found = self.labels, self.prediction
        chosen, strengths = change(found.chosen), change(found.strengths)
        return replace(
            self,
            labels=LabelMatrix(labels.words, change(labels.confirmed), change(labels.rejected)),
            prediction=Prediction(chosen, strengths, change(found.confidences), found.neighbours),
            guesses=change(self.guesses),
            settled=None if self.settled is None else change(self.settled),
            reviewed=None if self.reviewed is None else change(self.reviewed),
        )

    def _guess(self, position: int) -> list[int]:
        return [int(self.guesses[position])] if self.guesses[position] >= 0 else []

    def _pairs(self, position: int, columns: list[int]) -> list[tuple[Keyword, float]]:
        return [(self.labels.words[c], self.confidence(position, c)) for c in columns]


@dataclass(frozen=True, eq=False)
class Tagger:
    """A trained model with its examples. It tags photos from any collection."""

    examples: Examples
    model: Model

    @classmethod
    def fit(cls, examples: Examples, settings: AnnotationSettings, progress: Progress) -> "Tagger":
        return cls(examples, train(examples, settings, progress))

    @property
    def words(self) -> tuple[Keyword, ...]:
        """Those of the examples, and then any others that it was told."""
        return tuple(word for word in self.examples.labels.words if word != UNFAMILIAR)

    def predict(self, queries: Observations, decision: Decision, progress: Progress) -> Suggestions:
        """Predict keywords for photos that are not among the examples. A blank photo gets none."""
        labels, words = self.examples.labels, self.words
        real = slice(len(words))
        response, described = self.model.respond(queries, progress), ~queries.blank[:, None]

        def choose(decision: Decision) -> Prediction:
            asked = response
            # Whoever asks for a number of words gets that many real ones.
            if decision.words and response.scores is not None:
                is_real = np.arange(len(labels.words)) < len(words)
                asked = replace(response, scores=np.where(is_real, response.scores, -np.inf))
            found = decide(asked, labels.confirmed, decision)
            matrices = found.chosen, found.strengths, found.confidences
            chosen, strengths, confidences = (matrix[:, real] for matrix in matrices)
            return Prediction(
                chosen & described, strengths, confidences * described, found.neighbours
            )

        prediction, guesses = choose(decision), np.full(len(queries), -1)
        wordless = ~prediction.chosen.any(axis=1)
        if decision.threshold is None and wordless.any():
            best = choose(Decision(words=1)).chosen
            guesses = np.where(wordless & best.any(axis=1), best.argmax(axis=1), -1)
        unknown = np.zeros(prediction.chosen.shape, bool)
        unlearnt = int(np.count_nonzero(~labels.confirmed[:, real].any(axis=0)))
        return Suggestions(LabelMatrix(words, unknown, unknown), prediction, guesses, unlearnt)


def suggest(
    photos: Examples,
    tagger: Tagger | None,
    positions: Array,
    decision: Decision,
    progress: Progress,
    tagged_too: bool = True,
    lacking: Array | bool = False,
) -> Suggestions:
    """Predict for a collection's own photos, each by a model that never saw its answers.

    `tagger` has learnt from the photos at `positions`; with None there is nothing to suggest.
    The answered photos are predicted by cross-validation, which finds keywords that are missing
    or wrong. Without `tagged_too`, only the folds that hold an untagged photo are. The photos
    known to be `lacking` all these words count as answered.
    """
    labels = photos.labels
    listed = tagger.words[len(labels.words) :] if tagger else ()
    whole = Suggestions.none(labels.with_words(listed), len(listed))
    pictures = photos.observations.pictures
    rounds = (
        _rounds(labels, lacking, pictures, tagger, positions, tagged_too, progress)
        if tagger
        else ()
    )
    for queries, model in rounds:
        found = model.predict(photos.observations.take(queries), decision, progress.quiet())
        whole.prediction.chosen[queries] = found.prediction.chosen
        whole.prediction.strengths[queries] = found.prediction.strengths
        whole.confidences[queries], whole.guesses[queries] = found.confidences, found.guesses
    return whole


def _rounds(
    labels: LabelMatrix,
    lacking: Array | bool,
    pictures: Array,
    tagger: Tagger,
    positions: Array,
    tagged_too: bool,
    progress: Progress,
) -> Iterator[tuple[Array, Tagger]]:
    """Yield groups of photos, each with a model that did not learn from their answers."""
    known, tagged = labels.answered | lacking, labels.tagged | lacking
    unanswered = np.flatnonzero(~known)
    wanted = [each for each in folds(known, pictures) if tagged_too or not tagged[each].all()]
    starts = range(0, len(unanswered), _MOST_AT_ONCE)
    progress.begin("Predicting keywords", len(starts) + len(wanted))
    for start in starts:
        yield unanswered[start : start + _MOST_AT_ONCE], tagger
        progress.advance()
    for queries in wanted:
        kept = np.flatnonzero(~np.isin(positions, queries))
        if model := retrained(tagger, kept, labels.tagged[positions], progress.quiet()):
            yield queries, model
        progress.advance()


def folds(known: Array, pictures: Array) -> list[Array]:
    """Deal the `known` photos (a mask) into folds in turn, which parts similar neighbours.

    Copies, which share a number in `pictures`, go into one fold. The numbers ascend in the order
    of each picture's first photo.
    """
    answered = np.flatnonzero(known)
    different, turns = np.unique(pictures[answered], return_inverse=True)
    return [answered[turns % _FOLDS == fold] for fold in range(min(_FOLDS, len(different)))]


def retrained(tagger: Tagger, kept: Array, tagged: Array, progress: Progress) -> Tagger | None:
    """Train on the `kept` examples alone, or return None if they leave nothing to predict.

    `tagged` says which of all the examples have a real keyword.
    """
    lexicon, settings = tagger.examples.lexicon, tagger.model.settings
    if not (tagged[kept].any() or (lexicon and lexicon.open)):
        return None
    settings = settings.using(rank=settings.rank and min(settings.rank, len(kept)))
    return Tagger.fit(tagger.examples.take(kept), settings, progress)
