"""The three-way merge of the project, a photo's files as they are now, and their baseline.

Each photo is read again just before it is written. What another program has changed is taken into
the project first, so that the files can then simply be given the project's keywords.
"""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.export.model import Dispute, FileChange, PhotoKeywords, Side, Written
from nmfexplorer.export.receipts import Receipt, Receipts
from nmfexplorer.formats.files import File, LabelError, Problem, read_bytes
from nmfexplorer.formats.images.identity import file_stamp, without_orientation
from nmfexplorer.formats.metadata.reading import xmp_properties, xmp_snapshot
from nmfexplorer.formats.metadata.sidecar_names import SidecarNames
from nmfexplorer.formats.metadata.snapshot import (
    EMBEDDED,
    Difference,
    Snapshot,
    Snapshots,
    difference,
    mentioned,
    stated,
    written,
)
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, among, apply_edits, distinct, without
from nmfexplorer.keywords.overrides import Override
from nmfexplorer.project.baseline import UNTOUCHED, FileState, Record, take_in, with_aliases
from nmfexplorer.project.journal import Journal
from nmfexplorer.project.model import Project
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


class Plan(NamedTuple):
    """What is to be done for one photo."""

    #: Each change, and the call that makes it.
    steps: Sequence[tuple[FileChange, Callable[[], None]]]
    offered: Snapshot | None = None  # what the photo will hold, if the user applies the changes
    copy: Callable[[], Snapshot] | None = None  # what its copy holds, once written
    untouched: bool = False  # the copy will hold nothing that another program put there

    @property
    def changes(self) -> list[FileChange]:
        return [change for change, _ in self.steps]


@dataclass
class _Merged:
    """One photo, as far as the merge has got."""

    photo: Photo
    state: FileState
    override: Override


class Merge:
    """Runs one export. The project is not changed: what it is to keep goes into `journal`.

    Parameters
    ----------
    decide
        For a photo's path and a keyword in conflict, the side that wins, if any is chosen.
    """

    def __init__(
        self,
        project: Project,
        collection: Collection,
        journal: Journal,
        progress: Progress,
        decide: Callable[[str, str], Side | None],
        dry_run: bool,
    ) -> None:
        self._project, self._labelling = project, project.edits.labelling
        self._collection, self._journal, self._progress = collection, journal, progress
        self._decide, self._dry_run = decide, dry_run
        self._photos = {photo.path: photo for photo in collection.photos}
        self._sidecars = functools.cache(_sidecars_in)
        self._spellings = {word for new in self._labelling.renames.values() for word in new}
        self._disputes: list[Dispute] = []
        self._taken_in: list[FileChange] = []

    def in_place(
        self,
        rows: Sequence[PhotoKeywords],
        plan: Callable[[PhotoKeywords], Plan | None],
        label: str,
    ) -> Written:
        """For the collection's own files."""

        def merge(row: PhotoKeywords, merged: _Merged) -> Plan | None:
            self._settle_conflicts(merged)
            wanted = self._wanted(row, merged)
            planned = plan(wanted)
            if planned and not self._dry_run:
                self._write_in_place(merged, wanted, planned)
            return planned

        return self._each(rows, merge, label)

    def elsewhere(
        self,
        rows: Sequence[PhotoKeywords],
        plan: Callable[[PhotoKeywords, Receipt | None], Plan | None],
        receipts: Receipts,
        label: str,
    ) -> Written:
        """For copies or sidecars in another folder, whose baseline is in its `receipts`."""

        def merge(row: PhotoKeywords, merged: _Merged) -> Plan | None:
            photo, place = merged.photo, receipts.folder / row.photo.path
            receipt = receipts.of(photo)
            now = self._snapshots(place, _embedded_in_copy(photo, place, receipt))
            if receipt:
                self._take_in_from(receipt, now, merged, place)
            self._settle_conflicts(merged)
            known = receipt.keywords + receipt.removed if receipt else ()
            wanted = self._wanted(row, merged, known, now)
            planned = plan(wanted, receipt)
            if planned and not self._dry_run:
                for _, write in planned.steps:
                    write()
                self._record(merged)  # before the receipt says that it was taken in
                receipts.add(self._receipt(merged, wanted, planned, place, now, receipt))
            return planned

        outcome = self._each(rows, merge, label)
        if not self._dry_run:
            receipts.compact()
        return outcome

    def preview(self, row: PhotoKeywords) -> PhotoKeywords:
        """What a photo's files are to hold, if no other program has changed them."""
        photo = self._photos[row.photo.path]
        stored = self._stored(photo)
        return self._wanted(row, _Merged(photo, stored.state, stored.override))

    def _each(
        self,
        rows: Sequence[PhotoKeywords],
        merge: Callable[[PhotoKeywords, _Merged], Plan | None],
        label: str,
    ) -> Written:
        count, changes, problems = 0, list[FileChange](), []
        self._progress.begin("Comparing with the files" if self._dry_run else label, len(rows))
        for row in rows:
            try:
                with self._read_again(self._photos[row.photo.path]) as merged:
                    if planned := merge(row, merged):
                        count += 1
                        changes += planned.changes
            except InputError as error:
                problems.append(Problem(row.photo.path, str(error)))
            except OSError as error:
                problems.append(Problem(row.photo.path, f"{error.filename}: {error.strerror}."))
            self._progress.advance()
        found = tuple(changes), tuple(self._taken_in), tuple(self._disputes)
        return Written(count, tuple(problems), *found)

    @contextmanager
    def _read_again(self, photo: Photo) -> Iterator[_Merged]:
        now = self._snapshots(photo.file, _embedded_in(photo))
        baseline = self._project.baseline
        if baseline and (found := baseline.changed.get((photo.digest, photo.path))):
            self._taken_in.append(FileChange(photo.path, photo.file, *found))
        state, change = self._stored(photo).state.changes(now)
        merged = _Merged(photo, state, self._labelling.override(photo))
        change = with_aliases(change, self._collection.aliases)
        self._take_in(merged, state.settled, change, photo.file)
        state = state.after(change, self._labelling.answers.of(photo.digest))
        merged.state = state.relative_to(photo.original_keywords)
        try:
            yield merged
        finally:
            self._record(merged)

    def _take_in(self, merged: _Merged, settled: Answer, change: Difference, source: Path) -> None:
        if not change:
            return
        photo, before = merged.photo, self._keywords(merged)
        labelling = self._labelling.overriding({(photo.digest, photo.path): merged.override})
        merged.override = take_in(labelling, photo, settled, change)
        after = self._keywords(merged)
        if set(before) != set(after):
            self._taken_in.append(FileChange.between(photo.path, source, before, after))

    def _take_in_from(self, receipt: Receipt, now: Snapshots, merged: _Merged, place: Path) -> None:
        if receipt.project != self._project.id:  # so this one knows nothing of the edits there
            held = stated(now)
            added = apply_edits(among(receipt.edits.confirmed, held), self._labelling.renames)
            removed = among(without(receipt.edits.rejected, held), self._keywords(merged))
            edits = Difference(added, removed * bool(now), held=held)
            self._take_in(merged, NO_ANSWER, edits, place)
        change = difference(receipt.snapshots, now, receipt.latest)
        change = with_aliases(change, self._collection.aliases)
        self._take_in(merged, receipt.settled, change, place)

    def _wanted(
        self,
        row: PhotoKeywords,
        merged: _Merged,
        exported: tuple[Keyword, ...] = (),
        there: Snapshots | None = None,
    ) -> PhotoKeywords:
        """The row as the merge leaves it. Only a keyword that the project knows of is removed."""
        photo, state, renames = merged.photo, merged.state, self._labelling.renames
        answer = self._labelling.answer(photo, merged.override)
        current = self._keywords(merged)
        known = photo.original_keywords + state.gained + exported + answer.rejected
        # In the files, but not the project's, as when its keywords come from a table.
        strange = without(stated(state.snapshots) + stated(there or {}), known + current)
        renamed = apply_edits((word for word in strange if word.key in renames), renames)
        accepted = without(distinct(row.confirmed), row.photo.keywords)
        keywords = distinct(current + without(renamed + accepted, answer.rejected))
        held = mentioned(state.snapshots) + mentioned(there or {})
        unwanted = without(distinct([*known, *(w for w in held if w.key in renames)]), keywords)
        aliases = self._collection.aliases
        unwanted += tuple(
            word
            for word in without(held, keywords + unwanted)
            if aliases.get(word.key) and not without(distinct(aliases[word.key]), unwanted)
        )
        encoding = self._project.reading.encoding
        guessed = () if encoding else without(photo.legacy_keywords, answer.confirmed + unwanted)
        return replace(
            row,
            photo=photo,
            confirmed=without(keywords, guessed),
            rejected=unwanted,
            respelt=tuple(word for word in keywords if word in self._spellings),
            guessed=guessed,
            encoding=encoding,
        )

    def _settle_conflicts(self, merged: _Merged) -> None:
        path = merged.photo.path
        for conflict in merged.override.conflicts:
            side = self._decide(path, conflict.keyword)
            here, there = merged.override.describe(conflict)
            self._disputes.append(Dispute(path, conflict.keyword, here, there, side))
            if not side:
                continue
            word = distinct([conflict.keyword])
            added = among(word, merged.override.answer.confirmed)
            merged.override = merged.override.decided(conflict, side == "project")
            if side == "project" and among(word, self._keywords(merged)) == added:
                # Such as an accepted suggestion, which no answer of the user's stands behind.
                merged.override = merged.override.updated(without(word, added), added)

    def _write_in_place(self, merged: _Merged, wanted: PhotoKeywords, planned: Plan) -> None:
        """The baseline follows each file, in case the next one fails."""
        photo, before = merged.photo, merged.state.snapshots
        # Such as accepted suggestions, which are keywords from now on.
        added = without(distinct(wanted.confirmed), self._keywords(merged))
        for change, write in planned.steps:
            write()
            new = _read_sidecars(photo.file, SidecarNames([change.file.name]))
            merged.override = merged.override.updated(added, ())
            state = merged.state._replace(snapshots={**merged.state.snapshots, **new})
            merged.state = state.relative_to(photo.original_keywords, self._keywords(merged))
        latest = written(before, merged.state.snapshots, merged.state.latest)
        state = merged.state._replace(exported=True, latest=latest)
        answer = self._labelling.answers.of(photo.digest)
        if planned.offered:  # the other answers are settled once the table is applied
            held = state.snapshots[EMBEDDED].keywords
            agreed = among(answer.confirmed, held), without(answer.rejected, held)
            answer = state.settled.updated(*agreed)
            state = state._replace(offered=planned.offered if planned.steps else None)
        state = state._replace(settled=answer)
        merged.state = state.relative_to(photo.original_keywords, self._keywords(merged))

    def _receipt(
        self,
        merged: _Merged,
        wanted: PhotoKeywords,
        planned: Plan,
        place: Path,
        before: Snapshots,
        earlier: Receipt | None,
    ) -> Receipt:
        photo, current = merged.photo, self._keywords(merged)
        embedded = planned.copy() if planned.copy else None
        snapshots = self._snapshots(place, embedded, planned.changes)
        return Receipt(
            path=photo.path,
            source=str(photo.file),
            digest=photo.digest,
            project=self._project.id,
            snapshots=snapshots,
            keywords=distinct(wanted.confirmed),
            removed=among(mentioned(merged.state.snapshots), wanted.rejected),
            settled=self._labelling.answers.of(photo.digest),
            edits=Answer(without(current, photo.keywords), without(photo.keywords, current)),
            latest=written(before, snapshots, earlier.latest if earlier else NO_ANSWER),
        ).stamped(photo.file, place if planned.copy else None, planned.untouched)

    def _keywords(self, merged: _Merged) -> tuple[Keyword, ...]:
        return self._labelling.keywords(merged.photo, merged.override)

    def _stored(self, photo: Photo) -> Record:
        baseline = self._project.baseline
        return Record(
            baseline.of(photo) if baseline else UNTOUCHED, self._labelling.override(photo)
        )

    def _record(self, merged: _Merged) -> None:
        photo, record = merged.photo, Record(merged.state, merged.override)
        file = photo.digest, photo.path
        if not self._dry_run and record != self._journal.records.get(file, self._stored(photo)):
            self._journal.add(file, record)

    def _snapshots(
        self, file: Path, embedded: Snapshot | None, changes: Sequence[FileChange] = ()
    ) -> Snapshots:
        """Of a photo, or of its place in another folder."""
        found = {} if embedded is None else {EMBEDDED: embedded}
        found |= _read_sidecars(file, self._sidecars(file.parent))
        return found | _read_sidecars(file, SidecarNames(each.file.name for each in changes))


def _read_sidecars(file: Path, names: SidecarNames) -> dict[str, Snapshot]:
    found = {}
    for ending, name in names.of(file.name).items():
        with suppress(LabelError, OSError):  # a damaged one says nothing
            packet = read_bytes(File(name, str(file.with_name(name))))
            found[ending] = xmp_snapshot(xmp_properties(packet))
    return found


def _sidecars_in(folder: Path) -> SidecarNames:
    return SidecarNames(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208


def _embedded_in(photo: Photo) -> Snapshot:
    stamp = file_stamp(photo.file)
    if stamp == photo.stamp:
        return photo.snapshots[EMBEDDED]
    now = read_photo(photo.file) if stamp else None
    if not now or without_orientation(now.digest) != without_orientation(photo.digest):
        raise InputError(
            f"{photo.file} has been moved or edited since the folder was read. Read the folder "
            "again, and export again."
        )
    return now.snapshots[EMBEDDED]


def _embedded_in_copy(photo: Photo, place: Path, receipt: Receipt | None) -> Snapshot | None:
    """None if there is no copy of ours."""
    stamp = file_stamp(place)
    if not receipt or not receipt.stamp or not stamp:
        return None
    if stamp == receipt.stamp:
        return receipt.snapshots[EMBEDDED]
    copy = read_photo(place)
    if copy.file_digest == photo.file_digest:  # copied over ours, which removes no keyword
        return None
    if without_orientation(copy.digest) != without_orientation(receipt.digest):
        raise InputError(
            f"The picture in {place} has been edited since it was copied, so it was kept. Move it "
            "to get a new copy."
        )
    return copy.snapshots[EMBEDDED]
