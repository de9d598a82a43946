"""What the annotator thinks of every photo, having learnt from the keywords and rejections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nmfexplorer.annotation.background import UNFAMILIAR, background_photos, choose_words
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.training import train
from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import Tags
from nmfexplorer.keywords.keyword import fold, keyword_table
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

#: A keyword and its confidence. One read from a table has none.
Suggested: TypeAlias = tuple[str, float | None]

_FOLDS = 3
_MOST_ASKED, _WORTH_ASKING = 9, 0.1
_WORTH_ADDING = 0.5  # to a photo that already has keywords


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The answers so far. Each matrix is bool, photos × words; False in both is unknown."""

    words: tuple[str, ...]
    keywords: Array
    rejected: Array

    @classmethod
    def of(cls, photos: Sequence[Photo], tags: Tags, min_count: int = 1) -> "Knowledge":
        table = keyword_table([tags.keywords(photo) for photo in photos], min_count)
        columns = {fold(word): column for column, word in enumerate(table.words)}
        rejected = np.zeros_like(table.matrix)
        for row, photo in enumerate(photos):
            for word in map(fold, tags.rejected(photo)):
                if word in columns:
                    rejected[row, columns[word]] = True
        return cls(table.words, table.matrix, rejected)

    def with_background(self, observations: Observations, method: str) -> "Knowledge":
        """With one more word, `UNFAMILIAR`, on any counter-examples that are needed.

        The papers' methods get none, so that they stay as printed.
        """
        photos = background_photos(observations, self.answered) if method == "auto" else ()
        if not len(photos):
            return self
        keywords, rejected = (
            np.pad(each, [(0, 0), (0, 1)]) for each in (self.keywords, self.rejected)
        )
        keywords[photos, -1] = True
        return Knowledge((*self.words, UNFAMILIAR), keywords, rejected)

    @property
    def tagged(self) -> Array:
        return np.asarray(self.keywords.any(axis=1))

    @property
    def answered(self) -> Array:
        return self.tagged | self.rejected.any(axis=1)


@dataclass(frozen=True, eq=False)
class Suggestions:
    knowledge: Knowledge  # what they were learnt from
    confidences: Array  # photos × words, each from a model that never saw that photo
    offered: Array  # bool, photos × words

    def plausible(self, position: int) -> Array:
        """The words worth asking about: those offered, and the runners-up."""
        chances = self.confidences[position]
        likeliest = np.argsort(-chances, kind="stable")[:_MOST_ASKED]
        runners_up = likeliest[chances[likeliest] >= _WORTH_ASKING]
        return np.union1d(np.flatnonzero(self.offered[position]), runners_up)

    def of(
        self, position: int, photo: Photo, tags: Tags, runners_up: bool = False
    ) -> tuple[Suggested, ...]:
        """A photo's open suggestions, best first. `tags` may be newer than the suggestions."""
        chances = self.confidences[position]
        columns = self.plausible(position) if runners_up else np.flatnonzero(self.offered[position])
        ranked = columns[np.argsort(-chances[columns], kind="stable")]
        learnt = [(self.knowledge.words[column], float(chances[column])) for column in ranked]
        seen = set(map(fold, tags.keywords(photo) + tags.rejected(photo)))
        unanswered: list[Suggested] = []
        for word, chance in [*learnt, *((word, None) for word in photo.suggestions)]:
            if fold(word) not in seen:
                seen.add(fold(word))
                unanswered.append((word, chance))
        return tuple(unanswered)


def suggest(
    observations: Observations,
    knowledge: Knowledge,
    settings: AnnotationSettings,
    decision: Decision,
    progress: Progress,
    second_opinions: bool = True,
) -> Suggestions:
    """Suggest keywords for the photos that have none.

    `second_opinions` also judges each answered photo from the others, which finds keywords
    that are missing or wrong. With no keyword anywhere there is nothing to suggest.
    """
    taught = knowledge.with_background(observations, settings.method)
    confidences = np.zeros(taught.keywords.shape, np.float32)
    offered = np.zeros(taught.keywords.shape, bool)
    tagged, quiet = knowledge.tagged, progress.quiet()
    rounds = _rounds(knowledge, second_opinions)
    progress.begin("Learning from your keywords", len(rounds))
    for queries in rounds:
        left_out = queries[knowledge.answered[queries]]
        examples = np.setdiff1d(np.flatnonzero(taught.answered), left_out)
        if len(queries) and tagged[examples].any():
            keywords, rejected = taught.keywords[examples], taught.rejected[examples]
            model = train(observations.take(examples), keywords, settings, quiet, rejected)
            response = model.respond(observations.take(queries), quiet)
            found = choose_words(response, taught.words, keywords, decision)
            confidences[queries] = found.confidences
            sure = found.confidences >= _WORTH_ADDING
            offered[queries] = found.chosen & (sure | ~tagged[queries, None])
        progress.advance()
    offered &= ~taught.keywords & ~taught.rejected
    real = slice(len(knowledge.words))
    return Suggestions(knowledge, confidences[:, real], offered[:, real])


def _rounds(knowledge: Knowledge, second_opinions: bool) -> list[Array]:
    """The photos that each model is asked about, and so must not learn from."""
    answered, unanswered = np.flatnonzero(knowledge.answered), np.flatnonzero(~knowledge.answered)
    if not second_opinions:
        return [unanswered]
    # In turn, so that a run of similar photos is spread over the folds.
    return [unanswered, *(answered[start::_FOLDS] for start in range(_FOLDS))]
