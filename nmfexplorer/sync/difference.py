"""What another program did to a photo's keywords between two looks at its files.

A photo manager edits only the fields that it knows, in the one file that it reads. So a keyword
that has left any of them was removed, though the others still hold it.
"""

from typing import NamedTuple

from nmfexplorer.collection.labelling import aliased
from nmfexplorer.formats.metadata.snapshot import (
    EMBEDDED,
    FLAT_FIELDS,
    HIERARCHY_FIELD,
    SUBJECT_FIELD,
    KeywordSnapshot,
    KeywordSnapshots,
    stated,
    stating_sidecars,
)
from nmfexplorer.keywords.keyword import Keyword, Renames, among, distinct, fold, without


class KeywordDifference(NamedTuple):
    added: tuple[Keyword, ...] = ()
    removed: tuple[Keyword, ...] = ()
    spread: tuple[Keyword, ...] = ()  # were there already, and have entered another field
    held: tuple[Keyword, ...] = ()  # all that are there now, but for the removed
    remnants: tuple[Keyword, ...] = ()  # levels of a removed path, left in fields such as IPTC's

    def aliased(self, aliases: Renames) -> "KeywordDifference":
        """Return it in the words under which the collection reads those of its files."""
        if not aliases:
            return self
        added, spread, held = (aliased(w, aliases) for w in (self.added, self.spread, self.held))
        removed = distinct(
            new
            for old in self.removed
            for new in aliased([old], aliases)
            if new.key == old.key or not among([new], held)
        )
        return KeywordDifference(added, removed, spread, held, self.remnants)


def difference(before: KeywordSnapshots, now: KeywordSnapshots) -> KeywordDifference:
    """Compare two looks at a photo's files. Deleting a file removes no keyword."""
    entered: list[Keyword] = []
    removed: list[Keyword] = []
    meant: list[str] = []
    for name, new in now.items():
        old = before.get(name, KeywordSnapshot())
        fields = old.fields_by_keyword()
        entered += (Keyword(word) for word, bits in new.listed if bits & ~fields.get(fold(word), 0))
        meant += (word for word, bits in new.listed if bits & (~FLAT_FIELDS | SUBJECT_FIELD))
        if name != EMBEDDED and new.fields and not stating_sidecars(before):
            removed += without(stated(before), new.keywords)
        elif name != EMBEDDED or new.fields or not stating_sidecars(now):  # not merely stripped
            removed += _removed(old, new)
    added = without(distinct(entered), stated(before))
    remnants = without(among(added, (name for word in removed for name in word.levels)), meant)
    added = without(added, remnants)
    gone = without(distinct(removed), added)
    spread = without(distinct(entered), added + gone + remnants)
    held = without(distinct(stated(now) + added), gone + remnants)
    return KeywordDifference(added, gone, spread, held, remnants)


def _removed(old: KeywordSnapshot, new: KeywordSnapshot) -> list[Keyword]:
    # A program may drop a whole field that it does not know, but each knows dc:subject.
    telling, now = new.fields | SUBJECT_FIELD, new.fields_by_keyword()
    left = {Keyword(word): bits & telling & ~now.get(fold(word), 0) for word, bits in old.listed}
    levels = {fold(name) for word in left if len(word.levels) > 1 for name in word.levels}
    if not any(len(w.levels) == 1 and now[w.key] & HIERARCHY_FIELD for w in new.keywords):
        for word in left:  # some programs keep only paths in the hierarchy
            if len(word.levels) == 1 and word.key not in levels:
                left[word] &= ~HIERARCHY_FIELD
    certain = [word for word in left if left[word] & ~FLAT_FIELDS or word.key not in now]
    # `Paris` may have left a flat field with `Places|Paris`, while `People|Paris` stays.
    explained = {fold(name) for word in certain for name in word.levels}
    return [
        word for word in left if word in certain or (left[word] and word.leaf.key not in explained)
    ]
