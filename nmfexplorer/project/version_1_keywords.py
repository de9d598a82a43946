"""The keywords of a version 1 project → paths.

Release 1 knew a path in XMP only by the bare names that its file lists, such as `Kyoto` for
`Japan|Kyoto`. Its answers and renames can be translated once the photos have been read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, Renames, apply_edits, distinct, fold, without
from nmfexplorer.keywords.renaming import Renamed
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.edits import Labelling


def with_paths(old: Labelling, photos: Sequence[Photo]) -> Labelling:
    """Return release 1's answers and renames in terms of the keywords as they are now read."""
    names = _BareNames(photos)
    renames = {word: distinct(map(names.meaning, new)) for word, new in old.renames.items()}
    renames = {p.key: new for word, new in renames.items() for p in names.paths(word)} | renames
    answers = {
        file: NO_ANSWER.updated(map(names.meaning, each.confirmed), names.with_paths(each.rejected))
        for file, each in old.tags.items()
    }
    lists = {_pieces(word): word for word in old.renames if re.search("[,;]", word)}
    for photo in photos:
        said = {_pieces(w): w for words in old.answer(photo) for w in words if re.search("[,;]", w)}
        own = tuple(map(fold, photo.keywords))
        if len(own) > 1 and (joined := said.get(own) or lists.get(own)):
            answers[photo.key] = _about_pieces(photo, Keyword(joined), old)
        elif photo.flat_keywords:
            answers[photo.key] = _about_paths(photo, names, old, renames)
    new = old.with_tags(
        {
            file: None if each == NO_ANSWER else Tags().answered(*each)
            for file, each in answers.items()
        }
    )
    if renames == old.renames:
        return new
    return replace(new, renamed=tuple(Renamed(1, Keyword(k), v) for k, v in renames.items()))


class _BareNames:
    """Finds the paths in a collection's files that a bare name stands for."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self._keywords = {fold(word) for photo in photos for word in photo.keywords}
        self._paths: dict[str, dict[str, Keyword]] = defaultdict(dict)  # by name, then by key
        for photo in photos:
            for path in _named_paths(photo):
                self._paths[path.leaf.key].setdefault(path.key, path)

    def paths(self, word: str) -> tuple[Keyword, ...]:
        return tuple(self._paths.get(fold(word), {}).values())

    def meaning(self, word: str) -> Keyword:
        """Return the path that a word names if there is no doubt, or else the word."""
        paths = () if fold(word) in self._keywords else self.paths(word)
        return paths[0] if len(paths) == 1 else Keyword(word)

    def with_paths(self, words: Iterable[str]) -> tuple[Keyword, ...]:
        return distinct(each for word in words for each in (word, *self.paths(word)))


def _about_paths(photo: Photo, names: _BareNames, old: Labelling, renames: Renames) -> Answer:
    """Translate an answer about bare names into one about paths.

    A parent that was listed stays when its child goes, since it was a keyword of its own.
    """
    answer = old.answer(photo)
    rejected = names.with_paths(answer.rejected)
    kept = without(apply_edits(photo.keywords, renames), rejected)
    listed = answer.applied(apply_edits(photo.flat_keywords, old.renames))
    wanted = distinct(
        path for name in listed for path in _paths_listed_as(photo, name) or [names.meaning(name)]
    )
    parents = [parent for path in (*kept, *wanted) for parent in path.lineage[:-1]]
    said = set(map(fold, answer.confirmed))
    unsaid = [path for path in kept if not {path.key, path.leaf.key} & said]
    return NO_ANSWER.updated(without(wanted, [*parents, *unsaid]), rejected)


def _about_pieces(photo: Photo, joined: Keyword, old: Labelling) -> Answer:
    """Translate the answer about a list in one IPTC keyword, which release 1 did not split."""
    answer = old.answer(photo)
    words = answer.applied(apply_edits([joined], old.renames))
    words = apply_edits(words, {joined.key: without(photo.keywords, answer.rejected)})
    return NO_ANSWER.updated(words, answer.rejected + photo.keywords)


def _paths_listed_as(photo: Photo, word: str) -> tuple[Keyword, ...]:
    plain = (path for path in photo.keywords if fold(path) == fold(word))
    return distinct([*plain, *(p for p in _named_paths(photo) if p.leaf.key == fold(word))])


def _named_paths(photo: Photo) -> list[Keyword]:
    """Return the photo's paths and their parents, where its file lists them by their last level."""
    names = set(map(fold, photo.flat_keywords))
    paths = (each for path in photo.keywords for each in path.lineage[1:]) if names else ()
    return [path for path in paths if path.leaf.key in names]


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(map(fold, distinct(text.split(";" if ";" in text else ","))))
