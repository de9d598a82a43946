"""The merge base: what one photo's files held when the project last read or wrote them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.collection.labelling import aliased
from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.metadata.snapshot import (
    BLANK,
    EMBEDDED,
    KeywordSnapshots,
    mentioned,
    stated,
)
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, Renames, among, distinct, without
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.keywords.tags import Tags


class Destination(NamedTuple):
    """Where an export puts keywords."""

    folder: Path | None  # None for the collection's own files
    embedded: bool  # whether they go inside the photos, or only into sidecars

    @property
    def name(self) -> str:
        """The key of its bases in a project. Sidecars and originals share those of `HOME`."""
        if self.folder is None:
            return HOME
        return f"{'copies' if self.embedded else 'xmp'} {self.folder}"

    @classmethod
    def named(cls, name: str) -> "Destination":
        kind, _, folder = name.partition(" ")
        return cls(Path(folder) if folder else None, kind == "copies")


HOME = ""


class Intent(NamedTuple):
    """What an export is about to write to one photo's files.

    It is saved before the files are touched, so that the next merge knows our own writing even if
    the export is killed, or if ExifTool does the writing later.
    """

    export: int  # the export's number
    keywords: tuple[Keyword, ...]
    unwanted: tuple[Keyword, ...]
    embedded: bool
    sidecars: bool

    def reaches(self, name: str) -> bool:
        """Return whether it is meant for the file whose snapshot has this name."""
        return self.embedded if name == EMBEDDED else self.sidecars


class CopyRecord(NamedTuple):
    """How a tagged copy was left, which tells whether another program has changed it."""

    digest: str  # of its picture
    original_stamp: str = ""
    stamp: str = ""
    content: str = ""  # the digest of the whole file, if no other program has had a hand in it


class MergeBase(NamedTuple):
    """The base of one photo at one destination."""

    snapshots: KeywordSnapshots = BLANK
    read: tuple[Keyword, ...] = ()  # what the collection's sources give, tables included
    gained: tuple[Keyword, ...] = ()  # in the files because the project had them
    settled: Answer = NO_ANSWER  # the confirmations and removals that have reached the files
    latest: Answer = NO_ANSWER  # what the last export to change the keywords added and removed
    export: int = 0  # the number of that export, or of the first; 0 if there has been none
    intents: tuple[Intent, ...] = ()
    copy: CopyRecord | None = None

    def seeing(self, snapshots: KeywordSnapshots, aliases: Renames) -> "MergeBase":
        """Return the base of files that now have these snapshots."""
        if snapshots == self.snapshots:
            return self
        before, after = (aliased(stated(each), aliases) for each in (self.snapshots, snapshots))
        came, went = without(after, before), without(before, after)
        return self._replace(
            snapshots=snapshots,
            read=distinct(without(self.read, went) + came),
            gained=among(self.gained, mentioned(snapshots)),
        )

    def intending(self, intent: Intent) -> "MergeBase":
        """Add an intent, in place of an earlier one for the same files."""
        return self._replace(intents=(*self._other_intents(intent), intent))

    def written(
        self, intent: Intent, snapshots: KeywordSnapshots, tags: Tags, aliases: Renames
    ) -> "MergeBase":
        """Return the base after an intent has been carried out."""
        before, after = (_reached(each, intent) for each in (self.snapshots, snapshots))
        change = Answer(without(after, before), without(before, after))
        new_words = without(intent.keywords, stated(self.snapshots))
        base = self.seeing(snapshots, aliases)
        base = base._replace(
            read=without(base.read, intent.unwanted),
            gained=among(distinct(self.gained + new_words), mentioned(snapshots)),
            settled=Answer(
                among(tags.confirmed, intent.keywords), among(tags.removed, intent.unwanted)
            ),
            intents=self._other_intents(intent),
        )
        if change == NO_ANSWER and self.export:
            return base
        return base._replace(latest=change, export=intent.export)

    def _other_intents(self, intent: Intent) -> tuple[Intent, ...]:
        return tuple(each for each in self.intents if each.embedded != intent.embedded)


@dataclass(frozen=True, eq=False)
class MergeBases:
    """Every base of a project, by the name of its destination and then by `base_key`."""

    destinations: Mapping[str, Mapping[FileKey, MergeBase]] = field(default_factory=dict)

    def at(self, name: str) -> Mapping[FileKey, MergeBase]:
        return self.destinations.get(name, {})

    def updated(self, changes: Mapping[str, Mapping[FileKey, MergeBase]]) -> "MergeBases":
        merged = {name: {**self.at(name), **bases} for name, bases in changes.items() if bases}
        return MergeBases({**self.destinations, **merged}) if merged else self

    def next_export(self) -> int:
        """Return a number above that of every export so far."""
        bases = [base for each in self.destinations.values() for base in each.values()]
        planned = (intent.export for base in bases for intent in base.intents)
        return 1 + max([0, *planned, *(base.export for base in bases)])


def base_key(destination: str, photo: Photo) -> FileKey:
    """Return the key of a photo's base. A copy keeps its place when its original is edited."""
    return photo.key if destination == HOME else ("", photo.path)


def _reached(snapshots: KeywordSnapshots, intent: Intent) -> tuple[Keyword, ...]:
    """Return the keywords that the files of an intent state."""
    return stated(snapshots) if intent.sidecars else snapshots[EMBEDDED].keywords
