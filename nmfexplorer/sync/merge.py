"""The three-way merge of one photo's keywords. It reads and writes nothing."""

from typing import NamedTuple

from nmfexplorer.collection.labelling import aliased
from nmfexplorer.formats.metadata.snapshot import (
    EMBEDDED,
    SUBJECT_FIELD,
    TAGS_LIST_FIELD,
    KeywordSnapshot,
    KeywordSnapshots,
    mentioned,
    stated,
)
from nmfexplorer.keywords.answers import Answer
from nmfexplorer.keywords.keyword import Keyword, Renames, among, apply_edits, distinct, without
from nmfexplorer.keywords.renaming import RenameLog, combined
from nmfexplorer.keywords.tags import Conflict, Tags
from nmfexplorer.sync.base import Intent, MergeBase
from nmfexplorer.sync.difference import KeywordDifference, difference


class Merged(NamedTuple):
    base: MergeBase
    tags: Tags


def merge(base: MergeBase, ours: Tags, theirs: KeywordSnapshots, aliases: Renames) -> Merged:
    """Take what other programs have changed in a photo's files into the project's tags.

    Where a change goes against an edit that the files have not seen, the files' version holds and
    a conflict is noted. Afterwards the files can simply be given the project's keywords.

    Parameters
    ----------
    base
        What the files held when they were last read or written.
    ours
        The photo's tags in the project.
    theirs
        What the files hold now.
    aliases
        The collection's aliases, under which the files' words are read.
    """
    if theirs == base.snapshots:
        return Merged(base, ours)
    doubtful: tuple[Keyword, ...] = ()
    for intent in base.intents:
        base, unproven = _after_intent(base, intent, ours, theirs, aliases)
        doubtful += unproven
    change = difference(base.snapshots, theirs).aliased(aliases)
    if _is_written_over(base, theirs, change, aliases):
        doubtful += base.latest.rejected + base.gained + ours.confirmed + ours.removed

    # A keyword that a manager has taken from one field is back if it enters another.
    returned = among(among(change.spread, ours.rejected), base.settled.rejected)
    added = without(change.added, ours.keywords) + returned
    removed = among(change.removed, ours.keywords)
    unseen = Answer(
        without(ours.confirmed, base.settled.confirmed),
        without(ours.removed, base.settled.rejected),
    )
    disputed = among(added, unseen.rejected + doubtful)
    disputed += among(removed, unseen.confirmed + doubtful)
    conflicts = [Conflict(word) for word in disputed]
    for old in change.removed:
        new_names = without(ours.resting_on([old], change.held), removed)
        conflicts += [Conflict(word, old, change.added) for word in new_names]
        removed += new_names
    remnants = without(change.remnants, ours.keywords)
    taken = Answer().updated(added, removed + change.removed + remnants)
    tags = ours.answered(*taken)
    tags = tags._replace(conflicts=(*tags.conflicts, *conflicts))

    # The user's own rejection has not reached the files while some field still holds the word.
    unfinished = among(unseen.rejected, mentioned(theirs))
    settled = base.settled.updated(added + change.added, without(taken.rejected, unfinished))
    gained = distinct(base.gained + among(change.added, ours.keywords))
    return Merged(base._replace(settled=settled, gained=gained).seeing(theirs, aliases), tags)


def merge_sources(base: MergeBase, ours: Tags, read: tuple[Keyword, ...], log: RenameLog) -> Tags:
    """Take in a change to the collection's other sources: its tables, aliases or reading options.

    These are never rewritten, so the user's edits go on applying to them and never conflict.
    `read` is what all the sources give now, and `base` has seen the files as they are now.
    """
    came = without(read, base.read + ours.keywords + ours.removed)
    tags = ours.adding(came, log)
    if came:
        tags = tags.ordered(apply_edits(read, combined(log)))
    went = without(base.read, read)
    unsupported = without(went, tags.present_names(read)) + tags.resting_on(went, read)
    gone = among(without(unsupported, tags.confirmed), tags.keywords)
    # Their renames are made again if the source comes back.
    records = (each for each in tags.renamed if not among(tags.present_names([each.old]), gone))
    return tags.without(gone)._replace(renamed=tuple(records))


def _after_intent(
    base: MergeBase, intent: Intent, ours: Tags, theirs: KeywordSnapshots, aliases: Renames
) -> tuple[MergeBase, tuple[Keyword, ...]]:
    """Return the base with each file that shows our writing, and the keywords that do not show."""
    written: dict[str, KeywordSnapshot] = {}
    unproven: list[Keyword] = []
    for name in filter(intent.reaches, theirs):
        now, old = theirs[name], base.snapshots.get(name, KeywordSnapshot())
        if name != EMBEDDED and not old.fields:  # a new sidecar starts from the other files
            old = old.rewritten(stated(base.snapshots), ())
        adding = without(intent.keywords, old.keywords)
        removing = among(old.keywords, intent.unwanted)
        # Few programs write this field, and a keyword that they remove often stays in it.
        arrived = among(adding, now.keywords_in(TAGS_LIST_FIELD))
        left = without(removing, now.keywords)
        missing = without(adding, arrived) + without(removing, left)
        # Another program may have made one of our changes by chance, but hardly most of them.
        if (arrived or (left and not adding)) and len(arrived + left) >= len(missing):
            written[name] = old.rewritten(intent.keywords, intent.unwanted)
            unproven += missing
            if not among(arrived, now.keywords_in(SUBJECT_FIELD)):
                unproven += arrived  # Immich adds a keyword to that field alone
    if not written:
        return base, ()
    after = base.written(intent, {**base.snapshots, **written}, ours, aliases)
    return after, distinct(unproven)


def _is_written_over(
    base: MergeBase, theirs: KeywordSnapshots, change: KeywordDifference, aliases: Renames
) -> bool:
    """Return whether darktable has undone our last export, which it may never have read.

    It writes from its database, and by default never reads a sidecar a second time.
    """
    changed = (each for name, each in theirs.items() if each != base.snapshots.get(name))
    added, removed = (aliased(words, aliases) for words in base.latest)
    is_undone = among(added, change.removed) + among(removed, change.added)
    by_darktable = any(each.darktable for each in changed)
    return by_darktable and bool(is_undone) and not among(added, change.held)
