"""Copies of the photos with their keywords inside, for programs that ignore sidecars."""

import os
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.export.formats import ExportFormat, ExportInput, ExportJob
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.model import FileChange, PhotoKeywords, Written
from nmfexplorer.export.transfer import Plan
from nmfexplorer.export.xmp import SidecarPlanner
from nmfexplorer.formats.images.identity import file_digest, file_stamp
from nmfexplorer.formats.metadata.embedding import with_embedded_keywords, without_removed_keywords
from nmfexplorer.formats.metadata.fields import DamagedMetadata
from nmfexplorer.formats.metadata.reading import embedded_keywords, embedded_snapshot, metadata_of
from nmfexplorer.formats.metadata.snapshot import KeywordSnapshot, mentioned, stated
from nmfexplorer.keywords.keyword import among, distinct, without
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.sync.base import CopyRecord, Destination, MergeBase


class _Tagged(NamedTuple):
    content: bytes
    holds_keywords: bool
    keywords: tuple[str, ...]  # inside it


def _check_photos(job: ExportJob) -> None:
    """Refuse the export if a file that is not our own has the name of any copy."""
    assert job.transfer
    folder = check_folder(job.request.target())
    job.progress.begin("Checking the folder", len(job.rows))
    for row in job.rows:
        target = folder / row.photo.path
        if job.guard.check_copy(target, row.photo.file) and not job.transfer.base_of(row.photo):
            raise InputError(f"{target} already exists, and was kept. Choose an empty folder.")
        job.progress.advance()
    if old := job.transfer.left_behind():
        job.progress.warn(
            f"The originals of {len(old):,} of the copies in {folder}, such as {old[0]}, "
            "have been moved or removed. Those copies are kept, with their old keywords."
        )


def _export(job: ExportJob) -> Written:
    """Copy each photo into the same tree of folders, or bring our earlier copy up to date."""
    folder = check_folder(job.request.target())
    sidecars, located = SidecarPlanner(job.guard, job.progress), list[str]()

    def plan(row: PhotoKeywords, base: MergeBase) -> Plan:
        target = folder / row.photo.path
        if not target.exists() and metadata_of(row.photo.file).has_position:
            located.append(row.photo.path)
        inside, holds_keywords = _plan(job.guard, row, target, base, job.progress)
        beside = sidecars.for_copy(row, target, needed=not holds_keywords)
        return inside._replace(steps=[*beside.steps, *inside.steps]) if beside else inside

    written = job.merge(plan, "Writing copies")
    if located:
        job.progress.warn(
            f"{len(located):,} of the new copies, such as {located[0]}, say where they were taken, "
            "as their originals do. Remove their GPS positions before you publish them."
        )
    return written


def _plan(
    guard: OutputGuard, row: PhotoKeywords, target: Path, base: MergeBase, progress: Progress
) -> tuple[Plan, bool]:
    """Return the plan for one copy, and whether its keywords fit inside it."""
    if _is_current(base, row, file_stamp(target)):
        return Plan(()), True
    source, before = row.photo.file, target.read_bytes() if target.is_file() else None
    # A copy that another program has rated or captioned is changed, and not made anew.
    record = base.copy or CopyRecord(row.photo.digest)
    untouched = not before or file_digest(target) in (record.content, row.photo.file_digest)
    if not untouched and record.digest != row.photo.digest:
        raise InputError(
            f"The original of {target} has a new picture, but another program has changed the "
            "copy too, so it was kept. Move it to get a new copy."
        )
    after, holds_keywords, keywords = _tagged(row, source if untouched else target, progress)
    held = embedded_keywords(metadata_of(target if before else source), row.encoding).keywords

    def write() -> None:
        status = source.stat()
        guard.update(target, before, after)
        if not before:  # later, a new time tells a photo manager to read it again
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    def as_left() -> tuple[KeywordSnapshot, CopyRecord]:
        content = file_digest(target) if untouched else ""
        left = CopyRecord(row.photo.digest, file_stamp(source), file_stamp(target), content)
        return embedded_snapshot(metadata_of(target)), left

    change = FileChange.between(row.photo.path, target, held.paths, keywords, new=not before)
    return Plan([] if after == before else [(change, write)], as_left), holds_keywords


def _is_current(base: MergeBase, row: PhotoKeywords, stamp: str) -> bool:
    """Return whether a copy is known, without reading it or its original, to need no change."""
    if not base.copy or not stamp or row.photo.legacy_keywords or row.photo.details.people:
        return False
    held = stated(base.snapshots)
    return (
        (base.copy.stamp, base.copy.original_stamp) == (stamp, file_stamp(row.photo.file))
        and not without(distinct(row.confirmed), held)
        and set(row.respelt) <= set(held)
        and not among(mentioned(base.snapshots), row.rejected)
    )


def _tagged(row: PhotoKeywords, file: Path, progress: Progress) -> _Tagged:
    original = file.read_bytes()
    metadata = metadata_of(file)
    held = embedded_keywords(metadata, row.encoding).keywords
    if not row.confirmed and not row.rejected:
        return _Tagged(original, True, held.paths)
    if row.guessed:
        progress.warn(
            f"In the copy of {row.photo.path}, “{', '.join(row.guessed)}” is only in the IPTC, "
            "whose encoding is unknown. To have it in the XMP too, give --encoding."
        )
    change = row.change([], held)
    try:
        tagged = with_embedded_keywords(original, file.suffix, change)
    except DamagedMetadata as error:
        progress.warn(f"The keywords of {row.photo.path} are in a sidecar, because {error}.")
        tagged = None
    if tagged is not None:
        return _Tagged(tagged, True, change.keywords + row.guessed)
    content, staying = without_removed_keywords(original, metadata, change)
    if staying:
        raise InputError(
            f"No copy was written, because “{', '.join(staying)}” cannot be taken out of this "
            "file. Remove it in a photo manager, or keep the keyword."
        )
    return _Tagged(content, False, without(held.paths, change.removed))


COPIES = ExportFormat(
    "copies",
    "Tagged copies",
    "Copies of the photos with their keywords inside, for programs that ignore sidecars. "
    "No quality is lost, and the originals are not touched. Earlier copies are brought up to date.",
    position=3,
    unit="copies",
    needs=ExportInput.KEYWORDS,
    write=_export,
    check=lambda guard, folder, _: guard.check_outside(folder),
    destination=lambda target, root: Destination(check_folder(target), embedded=True),
    check_photos=_check_photos,
)
