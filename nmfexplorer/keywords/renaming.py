"""The log of renames, merges and drops, which tells what has become of each keyword."""

import itertools
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from nmfexplorer.keywords.keyword import Keyword, Renames, apply_edits, distinct


class Renamed(NamedTuple):
    """One keyword that was renamed, merged, split or dropped."""

    order: int  # shared by the keywords that one edit changed
    old: Keyword
    new: tuple[Keyword, ...]  # in a photo's log, only those that the photo did not have already
    was_confirmed: bool = False


RenameLog: TypeAlias = tuple[Renamed, ...]


def edits_in(log: RenameLog) -> Iterator[tuple[int, Renames]]:
    """Yield the order and the renames of each edit, the earliest first."""
    by_order = attrgetter("order")
    for order, records in itertools.groupby(sorted(log, key=by_order), by_order):
        yield order, {each.old.key: each.new for each in records}


def present_names(log: RenameLog, records: Iterable[Renamed]) -> tuple[Keyword, ...]:
    """Return the keywords that these records' old ones have become, after all later edits."""
    names: list[Keyword] = []
    for record in records:
        words = record.new
        for order, renames in edits_in(log):
            if order > record.order:
                words = apply_edits(words, renames)
        names += words
    return distinct(names)


def combined(log: RenameLog) -> dict[str, tuple[Keyword, ...]]:
    """Return the renames that do all the log's edits at once."""
    total: dict[str, tuple[Keyword, ...]] = {}
    for _, renames in reversed(list(edits_in(log))):
        total |= {old: apply_edits(new, total) for old, new in renames.items()}
    return {each.old.key: total[each.old.key] for each in log}
