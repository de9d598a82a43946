"""What the user has said about each photo: keywords confirmed, and keywords rejected.

A keyword that is neither is unknown. Suggestions are never kept here.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.keyword import Edits, apply_edits, distinct, fold
from nmfexplorer.runtime.errors import InputError

# A change copies only the shards that it touches, so that a long undo stack stays small.
_SHARDS = 256


class Answer(NamedTuple):
    confirmed: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()


_NO_ANSWER = Answer()


@dataclass(frozen=True, repr=False)
class Tags:
    """Immutable. Keyed by content, so answers follow a renamed photo and its exact copies."""

    _shards: tuple[Mapping[str, Answer], ...] = ({},) * _SHARDS

    def __len__(self) -> int:
        """The number of photos with an answer."""
        return sum(map(len, self._shards))

    def answer(self, photo: Photo) -> Answer:
        return self._shards[_shard_of(photo.digest)].get(photo.digest, _NO_ANSWER)

    def keywords(self, photo: Photo) -> tuple[str, ...]:
        """The photo's own keywords, less those rejected, and then those confirmed."""
        answer = self.answer(photo)
        if answer is _NO_ANSWER:
            return photo.keywords
        return distinct(_without(photo.keywords, answer.rejected) + answer.confirmed)

    def rejected(self, photo: Photo) -> tuple[str, ...]:
        return self.answer(photo).rejected

    def applied(self, photos: Iterable[Photo]) -> tuple[Photo, ...]:
        """The photos with their keywords as they now stand, and answered suggestions gone."""
        return tuple(self._applied(photo) for photo in photos)

    def confirm(self, photos: Iterable[Photo], words: Iterable[str]) -> "Tags":
        return self.record(photos, confirmed=words)

    def reject(self, photos: Iterable[Photo], words: Iterable[str]) -> "Tags":
        """Also how a keyword is removed, since the file that it came from is never changed."""
        return self.record(photos, rejected=words)

    def record(
        self, photos: Iterable[Photo], confirmed: Iterable[str] = (), rejected: Iterable[str] = ()
    ) -> "Tags":
        """Give each photo the same answer, which overrides earlier ones about the same words."""
        yes = distinct(confirmed)
        no = _without(distinct(rejected), yes)
        return self._changed(
            (photo.digest for photo in photos),
            lambda old: Answer(
                distinct(_without(old.confirmed, no) + yes),
                distinct(_without(old.rejected, yes) + no),
            ),
        )

    def edited(self, edits: Edits) -> "Tags":
        """After vocabulary edits. Where a merge joins a yes and a no, the yes stands."""

        def edit(old: Answer) -> Answer:
            confirmed = apply_edits(old.confirmed, edits)
            return Answer(confirmed, _without(apply_edits(old.rejected, edits), confirmed))

        return self._changed((digest for digest, _ in self._items()), edit) if edits else self

    def to_json(self) -> dict[str, dict[str, list[str]]]:
        """`{digest: {"confirmed": [...], "rejected": [...]}}`, sorted by digest."""
        return {
            digest: {"confirmed": list(answer.confirmed), "rejected": list(answer.rejected)}
            for digest, answer in sorted(self._items())
        }

    @classmethod
    def from_json(cls, document: Any) -> "Tags":
        shards: list[dict[str, Answer]] = [{} for _ in range(_SHARDS)]
        try:
            for digest, entry in document.items():
                answer = Answer(_words(entry["confirmed"]), _words(entry["rejected"]))
                if answer != _NO_ANSWER:
                    shards[_shard_of(digest)][digest] = answer
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError("The project's tags are damaged. Open a backup of it.") from error
        return cls(tuple(shards))

    def _items(self) -> Iterator[tuple[str, Answer]]:
        for shard in self._shards:
            yield from shard.items()

    def _applied(self, photo: Photo) -> Photo:
        answer = self.answer(photo)
        if answer is _NO_ANSWER:
            return photo
        suggestions = _without(photo.suggestions, answer.confirmed + answer.rejected)
        return replace(photo, keywords=self.keywords(photo), suggestions=suggestions)

    def _changed(self, digests: Iterable[str], change: Callable[[Answer], Answer]) -> "Tags":
        copies: dict[int, dict[str, Answer]] = {}
        outcomes: dict[Answer, Answer] = {}  # in a bulk edit most photos start out alike
        for digest in digests:
            number = _shard_of(digest)
            if number not in copies:
                copies[number] = dict(self._shards[number])
            old = copies[number].pop(digest, _NO_ANSWER)
            if old not in outcomes:
                outcomes[old] = change(old)
            if outcomes[old] != _NO_ANSWER:
                copies[number][digest] = outcomes[old]
        return Tags(tuple(copies.get(number, shard) for number, shard in enumerate(self._shards)))


def _shard_of(digest: str) -> int:
    return zlib.crc32(digest.encode()) % _SHARDS


def _without(words: tuple[str, ...], unwanted: tuple[str, ...]) -> tuple[str, ...]:
    if not words or not unwanted:
        return words
    folded = set(map(fold, unwanted))
    return tuple(word for word in words if fold(word) not in folded)


def _words(written: object) -> tuple[str, ...]:
    if not isinstance(written, list) or not all(isinstance(word, str) for word in written):
        raise TypeError("not a list of keywords")
    return tuple(written)
