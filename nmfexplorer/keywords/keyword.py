"""When two keywords are the same, and keywords as a matrix."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nmfexplorer.runtime.arrays import Array

#: Folded keyword → what takes its place; nothing drops it.
Edits: TypeAlias = Mapping[str, tuple[str, ...]]

_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class KeywordTable:
    words: tuple[str, ...]  # in alphabetical order
    matrix: Array  # bool, photos × words


@functools.lru_cache(maxsize=1 << 16)
def tidy(word: str) -> str:
    """The keyword as shown: composed accents, single spaces, no control characters."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", word).split()))


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The identity of a keyword: case, spacing and the encoding of accents do not count."""
    return unicodedata.normalize("NFC", tidy(word).casefold())


def distinct(words: Iterable[str]) -> tuple[str, ...]:
    """Tidied, in order, without blanks or repeats."""
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(fold(word), tidy(word))
    return tuple(word for word in first.values() if word)


def apply_edits(words: Iterable[str], edits: Edits) -> tuple[str, ...]:
    """Replace each keyword once: the result of an edit is not edited again."""
    return distinct(new for word in words for new in edits.get(fold(word), (word,)))


def common_spellings(keyword_lists: Iterable[Iterable[str]]) -> dict[str, str]:
    """Folded keyword → its most frequent spelling, lower case winning a tie."""
    counts = Counter(word for words in keyword_lists for word in words)
    return {fold(word): tidy(word) for word in sorted(counts, key=lambda w: (counts[w], w))}


def keyword_table(keyword_lists: Sequence[Iterable[str]], min_count: int = 1) -> KeywordTable:
    """A row for each list, and a column for each keyword in at least `min_count` of them."""
    lists = [distinct(words) for words in keyword_lists]
    counts = Counter(fold(word) for words in lists for word in words)
    kept = sorted(word for word, count in counts.items() if count >= min_count)
    columns = {word: column for column, word in enumerate(kept)}
    matrix = np.zeros((len(lists), len(kept)), bool)
    for row, words in enumerate(lists):
        for word in map(fold, words):
            if word in columns:
                matrix[row, columns[word]] = True
    spellings = common_spellings(lists)
    return KeywordTable(tuple(spellings[word] for word in kept), matrix)
