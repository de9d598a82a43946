"""Which fields of a photo and its sidecars list each keyword, and what changed between two looks.

A photo manager edits only the fields that it knows, in the one file that it reads. So a keyword
that has left any of them was removed, though the others still hold it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from nmfexplorer.formats.metadata.fields import (
    FIELDS,
    HIERARCHY,
    SUBJECT,
    Field,
    combine,
    listed_in,
)
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, among, distinct, fold, without

#: Among a photo's snapshots, the name of its own. A sidecar's is its ending, as `.jpg.xmp`.
EMBEDDED = ""

_BITS = {field: 1 << number for number, field in enumerate(FIELDS)}
_FLAT = sum(bit for field, bit in _BITS.items() if not field.separator)


class Snapshot(NamedTuple):
    """The keywords of one file. A set of fields is a number with a bit for each of `FIELDS`."""

    fields: int = 0  # those that the file has, even if empty
    listed: tuple[tuple[str, int], ...] = ()  # each keyword, and the fields that list it
    partial: bool = False  # a sidecar that leaves some keywords to the photo's IPTC
    darktable: bool = False  # a sidecar that darktable has written

    @classmethod
    def of(cls, items: Mapping[Field, Sequence[str]]) -> "Snapshot":
        paths = combine(items).paths
        found = {_BITS[field]: listed_in(field, texts, paths) for field, texts in items.items()}
        listed = ((path, sum(bit for bit in found if path in found[bit])) for path in paths)
        return cls(sum(found), tuple(listed))

    @classmethod
    def decode(cls, values: Sequence[Any]) -> "Snapshot":
        """From its JSON."""
        fields, listed, *flags = values
        words = tuple((str(word), int(bits)) for word, bits in listed)
        return cls(int(fields), words, *map(bool, flags))

    @property
    def keywords(self) -> tuple[Keyword, ...]:
        return distinct(word for word, _ in self.listed)

    def lists(self, word: str, field: Field) -> bool:
        return bool(_by_key(self).get(fold(word), 0) & _BITS[field])


Snapshots: TypeAlias = Mapping[str, Snapshot]

#: Of a photo with no keywords and no sidecar.
BLANK: Snapshots = {EMBEDDED: Snapshot()}


class Difference(NamedTuple):
    added: tuple[Keyword, ...] = ()
    removed: tuple[Keyword, ...] = ()
    spread: tuple[Keyword, ...] = ()  # were there already, and have entered another field
    held: tuple[Keyword, ...] = ()  # all that are there now, but for the removed
    remnants: tuple[Keyword, ...] = ()  # levels of a removed path, left in fields such as IPTC's
    undone: tuple[Keyword, ...] = ()  # of our last export, by a program that never read it

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.spread)


def stated(snapshots: Snapshots) -> tuple[Keyword, ...]:
    """The keywords of the sidecars; or the photo's own, if no sidecar has a field for them."""
    files = _stating_sidecars(snapshots) or snapshots.values()
    return distinct(word for each in files for word in each.keywords)


def mentioned(snapshots: Snapshots) -> tuple[Keyword, ...]:
    """The keywords of all the files, hidden or not."""
    return distinct(word for each in snapshots.values() for word in each.keywords)


def written(before: Snapshots, after: Snapshots, earlier: Answer) -> Answer:
    """The keywords that an export added and removed; if none, those of the `earlier` one."""
    old, new = stated(before), stated(after)
    found = Answer(without(new, old), without(old, new))
    return earlier if found == NO_ANSWER else found


def difference(before: Snapshots, now: Snapshots, latest: Answer = NO_ANSWER) -> Difference:
    """What was done to a photo's keywords. Deleting a file removes none.

    darktable writes from its database, and by default never reads a sidecar a second time. If it
    has left nothing of what our `latest` export added, the user may not have meant it.
    """
    entered: list[Keyword] = []
    removed: list[Keyword] = []
    meant: list[str] = []
    for name, new in now.items():
        old = before.get(name, Snapshot())
        fields = _by_key(old)
        entered += (Keyword(word) for word, bits in new.listed if bits & ~fields.get(fold(word), 0))
        meant += (word for word, bits in new.listed if bits & (~_FLAT | _BITS[SUBJECT]))
        if name != EMBEDDED and new.fields and not _stating_sidecars(before):
            removed += without(stated(before), new.keywords)
        elif name != EMBEDDED or new.fields or not _stating_sidecars(now):  # not merely stripped
            removed += _removed(old, new)
    added = without(distinct(entered), stated(before))
    remnants = without(among(added, (name for word in removed for name in word.levels)), meant)
    added = without(added, remnants)
    gone = without(distinct(removed), added)
    spread = without(distinct(entered), added + gone + remnants)
    held = without(distinct(stated(now) + added), gone + remnants)
    by_darktable = any(each.darktable and each != before.get(name) for name, each in now.items())
    undone = among(latest.confirmed, gone) + among(latest.rejected, added)
    unread = by_darktable and not among(latest.confirmed, held)
    return Difference(added, gone, spread, held, remnants, undone * unread)


def _stating_sidecars(snapshots: Snapshots) -> list[Snapshot]:
    return [each for name, each in snapshots.items() if name != EMBEDDED and each.fields]


def _by_key(snapshot: Snapshot) -> dict[str, int]:
    return {fold(word): bits for word, bits in snapshot.listed}


def _removed(old: Snapshot, new: Snapshot) -> list[Keyword]:
    # A program may drop a whole field that it does not know, but each knows dc:subject.
    telling, now = new.fields | _BITS[SUBJECT], _by_key(new)
    left = {Keyword(word): bits & telling & ~now.get(fold(word), 0) for word, bits in old.listed}
    levels = {fold(name) for word in left if len(word.levels) > 1 for name in word.levels}
    if not any(len(word.levels) == 1 and new.lists(word, HIERARCHY) for word in new.keywords):
        for word in left:  # some programs keep only paths in the hierarchy
            if len(word.levels) == 1 and word.key not in levels:
                left[word] &= ~_BITS[HIERARCHY]
    certain = [word for word in left if left[word] & ~_FLAT or word.key not in now]
    # `Paris` may have left a flat field with `Places|Paris`, while `People|Paris` stays.
    explained = {fold(name) for word in certain for name in word.levels}
    return [
        word for word in left if word in certain or (left[word] and word.leaf.key not in explained)
    ]
