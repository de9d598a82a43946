"""What an export is to write to a photo's files, once they have been merged."""

from collections.abc import Sequence
from typing import NamedTuple

from nmfexplorer.formats.metadata.snapshot import mentioned, stated
from nmfexplorer.keywords.keyword import (
    Keyword,
    Renames,
    among,
    apply_edits,
    distinct,
    without,
)
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.sync.base import MergeBase


class Wanted(NamedTuple):
    keywords: tuple[Keyword, ...]
    unwanted: tuple[Keyword, ...]  # any other keyword in the files stays there


def wanted(
    tags: Tags,
    accepted: tuple[Keyword, ...],
    bases: Sequence[MergeBase],
    renames: Renames,
    aliases: Renames,
) -> Wanted:
    """Return the keywords that the files are to have, and those that are to leave them.

    Parameters
    ----------
    tags
        The photo's tags in the project.
    accepted
        Suggestions that are to be written as keywords.
    bases
        The base of the photo's own files, and that of the destination.
    renames, aliases
        The project's renames, and the collection's aliases.
    """
    gained = tuple(word for base in bases for word in base.gained)
    held = distinct(word for base in bases for word in mentioned(base.snapshots))
    # Where a table gives the keywords, the files may have others that the project never read.
    shown = distinct(word for base in bases for word in stated(base.snapshots))
    unread = without(shown, tags.keywords + tags.removed + gained)
    renamed = apply_edits(among(unread, renames), renames)
    keywords = distinct(tags.keywords + without(renamed + accepted, tags.rejected))
    unwanted = without(distinct(tags.removed + gained + among(held, renames)), keywords)
    their_aliases = (
        word
        for word in without(held, keywords + unwanted)
        if aliases.get(word.key) and not without(distinct(aliases[word.key]), unwanted)
    )
    return Wanted(keywords, (*unwanted, *their_aliases))
