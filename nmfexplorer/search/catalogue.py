"""Finding photos by their words, folder and date."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from nmfexplorer.annotation.prediction import Suggestions
from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import Answers
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.arrays import Array


@dataclass(frozen=True)
class Query:
    """`text` is terms parted by commas, all of which must match.

    A term is a keyword, or else parts of keywords and paths. `-sky` leaves out, and `?sky`
    finds photos for which it is only suggested.
    """

    text: str = ""
    folder: str | None = None  # with the folders inside it
    since: date | None = None
    until: date | None = None
    tagged: bool | None = None

    @property
    def asks_for_suggestions(self) -> bool:
        return "?" in self.text


class Catalogue:
    """An index of the photos, with edits applied. It is slow to build and quick to search."""

    def __init__(
        self, photos: Sequence[Photo], answers: Answers, suggestions: Suggestions | None
    ) -> None:
        self._paths = [fold(photo.path) for photo in photos]
        self._folders = _inverted([photo.folder] for photo in photos)
        self._days = np.array([p.taken.toordinal() if p.taken else 0 for p in photos], np.int64)
        keywords = [photo.keywords for photo in photos]
        self._tagged = np.array([bool(words) for words in keywords], bool)
        self._confirmed = _inverted(map(fold, words) for words in keywords)
        self._photos, self._answers, self._suggestions = photos, answers, suggestions
        spellings = {fold(word): word for words in keywords for word in words}
        #: Confirmed keywords, the most used first.
        self.words = sorted(spellings.values(), key=lambda w: (-len(self._confirmed[fold(w)]), w))

    @property
    def tagged_count(self) -> int:
        return int(self._tagged.sum())

    @cached_property
    def folders(self) -> list[str]:
        """Every folder that leads to a photo."""
        paths = [folder.split("/") for folder in self._folders if folder]
        found = {"/".join(path[: end + 1]) for path in paths for end in range(len(path))}
        return sorted(found, key=lambda folder: fold(folder).split("/"))

    @property
    def dates(self) -> tuple[date, date] | None:
        """When the first and the last photo were taken, of those that say."""
        days = self._days[self._days > 0]
        return (date.fromordinal(days.min()), date.fromordinal(days.max())) if len(days) else None

    def matching(self, query: Query) -> Array:
        """A mask over the photos. A date filter leaves out those with no date."""
        found = np.ones(len(self._paths), bool)
        whole = fold(query.text)
        for term in [whole] if self._is_keyword(whole) else whole.split(","):
            found &= self._term(term.strip())
        if query.folder:
            inside = [f for f in self._folders if f"{f}/".startswith(f"{query.folder}/")]
            found &= self._mask(self._folders[folder] for folder in inside)
        if query.since or query.until:
            found &= self._days >= (query.since or date.min).toordinal()
            found &= self._days <= (query.until or date.max).toordinal()
        if query.tagged is not None:
            found &= self._tagged == query.tagged
        return found

    def scores(self, query: Query) -> Array:
        """For each photo, the confidence in the query's suggested keywords; 1 if it names none."""
        if not self._suggestions:
            return np.ones(len(self._paths))
        terms = (term.strip() for term in query.text.split(","))
        columns = {self._suggestions.labels.column(t[1:]) for t in terms if t.startswith("?")}
        return self._suggestions.confidences[:, [c for c in columns if c is not None]].prod(axis=1)

    @cached_property
    def _suggested(self) -> dict[str, Array]:
        learnt, answers = self._suggestions, self._answers
        if learnt is None:
            return _inverted(map(fold, photo.suggestions) for photo in self._photos)
        found = (
            learnt.of(position, photo, answers.of(photo.digest))
            for position, photo in enumerate(self._photos)
        )
        return _inverted((fold(word) for word, _ in each) for each in found)

    def _is_keyword(self, term: str) -> bool:
        return term in self._confirmed or (term.startswith("?") and term[1:] in self._suggested)

    def _term(self, term: str) -> Array:
        if term in self._confirmed:
            return self._mask([self._confirmed[term]])
        if term.startswith("?"):
            word = term[1:].strip()
            words = [word] if word in self._suggested else [w for w in self._suggested if word in w]
            return self._mask(self._suggested[word] for word in words)
        if term.startswith("-") and (unwanted := term.lstrip("- ")):
            return ~self._term(unwanted)
        parts = term.lstrip("-").split()
        if len(parts) == 1:
            in_paths = np.array([parts[0] in path for path in self._paths], bool)
            return in_paths | self._mask(p for w, p in self._confirmed.items() if parts[0] in w)
        return np.all([np.ones(len(self._paths), bool), *map(self._term, parts)], axis=0)

    def _mask(self, groups: Iterable[Array]) -> Array:
        mask = np.zeros(len(self._paths), bool)
        for photos in groups:
            mask[photos] = True
        return mask


def _inverted(lists: Iterable[Iterable[str]]) -> dict[str, Array]:
    positions = defaultdict(list)
    for position, words in enumerate(lists):
        for word in words:
            positions[word].append(position)
    return {word: np.array(photos) for word, photos in positions.items()}
