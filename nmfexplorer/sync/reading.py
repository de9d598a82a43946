"""Merging a folder that has just been read into a project's tags."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from nmfexplorer.collection.labelling import aliased
from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.formats.metadata.snapshot import mentioned, stated
from nmfexplorer.keywords.keyword import Keyword, Renames, among, apply_edits, without
from nmfexplorer.keywords.renaming import RenameLog, combined
from nmfexplorer.keywords.tag_map import FileKey, TagMap
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.sync.base import MergeBase
from nmfexplorer.sync.merge import merge, merge_sources


class TakenIn(NamedTuple):
    """The outcome of a reading."""

    tags: TagMap
    bases: dict[FileKey, MergeBase]
    #: The tags before and after each change that another program made.
    changes: dict[FileKey, tuple[Tags, Tags]]


def take_in(
    collection: Collection,
    tags: TagMap,
    log: RenameLog,
    bases: Mapping[FileKey, MergeBase],
    progress: Progress,
    skipped: Container[FileKey] = (),
) -> TakenIn:
    """Merge each photo as it was read, except those that are `skipped`.

    A photo that has been neither edited nor exported needs no tags of its own: it has whatever its
    files say. With no `bases` at all, the files count as unchanged.
    """
    reader, edited = _Reader(collection.aliases, log, has_bases=bool(bases)), {}
    # An absent photo may come back, and is then compared with what it held.
    new_bases = {file: base for file, base in bases.items() if base.read or file in tags}
    for photo in collection.photos:
        progress.check()
        base, ours = bases.get(photo.key), tags.find(photo.key)
        if base and (photo.key in skipped or reader.is_unchanged(photo, base, ours)):
            new_bases[photo.key] = base
        else:
            new_bases[photo.key], edited[photo.key] = reader.read(photo, base, ours)
    return TakenIn(tags.updated(edited), new_bases, reader.changes)


class _Reader:
    def __init__(self, aliases: Renames, log: RenameLog, has_bases: bool) -> None:
        self._aliases, self._log, self._renames = aliases, log, combined(log)
        self._has_bases = has_bases
        self.changes: dict[FileKey, tuple[Tags, Tags]] = {}

    def is_unchanged(self, photo: Photo, base: MergeBase, ours: Tags | None) -> bool:
        awaits_rename = ours is None and among(photo.keywords, self._renames)
        return (base.snapshots, base.read) == (
            photo.snapshots,
            photo.keywords,
        ) and not awaits_rename

    def read(
        self, photo: Photo, base: MergeBase | None, ours: Tags | None
    ) -> tuple[MergeBase, Tags | None]:
        """Return the photo's new base, and its tags if it needs any of its own."""
        as_read = MergeBase(photo.snapshots, photo.keywords)
        if ours is None and not (base and (base.export or base.intents)):
            return as_read, self._follow_files(photo, base)
        base = base or MergeBase(photo.snapshots)
        before = ours or Tags().adding(base.read, self._log)
        base, after = merge(base, before, photo.snapshots, self._aliases)
        if not base.export:  # its keywords may come from a table, and not from these files
            after = after.without(without(after.keywords, before.keywords + photo.keywords))
        if (after.keywords, after.conflicts) != (before.keywords, before.conflicts):
            self.changes[photo.key] = before, after
        after = merge_sources(base, after, photo.keywords, self._log)
        needs_tags = ours or after != Tags(photo.keywords) or among(after.keywords, self._renames)
        return base._replace(read=photo.keywords), after if needs_tags else None

    def _follow_files(self, photo: Photo, base: MergeBase | None) -> Tags | None:
        """Return the tags of a photo that has never been edited or exported, if it needs any."""
        tags = Tags(photo.keywords)
        if base and base.snapshots != photo.snapshots:
            # The files disagree if a program has changed one field, or the photo behind a sidecar.
            merged = merge(base, tags, photo.snapshots, self._aliases).tags
            lingering = among(merged.rejected, photo.keywords + mentioned(photo.snapshots))
            from_files = not without(self._stated(photo), photo.keywords)
            if lingering or (from_files and merged.keywords != tags.keywords):
                tags = merged if from_files else tags.answered((), merged.rejected)
        if not among(tags.keywords, self._renames):
            return None if tags == Tags(photo.keywords) else tags
        # A rename is made once in a file, so a word that the file has gained since then stays.
        earlier = self._stated(base) if base else ()
        gained = without(self._stated(photo), earlier) if self._has_bases else ()
        due = without(among(tags.keywords, self._renames), gained)
        renamed = tags.without(due).adding(due, self._log)
        return renamed.ordered(
            apply_edits(tags.keywords, {w.key: self._renames[w.key] for w in due})
        )

    def _stated(self, files: Photo | MergeBase) -> tuple[Keyword, ...]:
        return aliased(stated(files.snapshots), self._aliases)
