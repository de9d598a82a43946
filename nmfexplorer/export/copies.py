"""Copies of the photos with their keywords inside, for programs that ignore sidecars."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.export.formats import ExportFormat, ExportJob, Need
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.merge import Plan
from nmfexplorer.export.model import FileChange, PhotoKeywords, Written
from nmfexplorer.export.receipts import Receipt, Receipts
from nmfexplorer.export.xmp import SidecarPlanner
from nmfexplorer.formats.images.identity import file_digest, file_stamp
from nmfexplorer.formats.metadata.embedding import with_embedded_keywords, without_removed_keywords
from nmfexplorer.formats.metadata.fields import DamagedMetadata
from nmfexplorer.formats.metadata.reading import embedded_keywords, embedded_snapshot, metadata_of
from nmfexplorer.formats.metadata.snapshot import EMBEDDED, Snapshot, mentioned, stated
from nmfexplorer.keywords.keyword import among, without
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


class _Tagged(NamedTuple):
    content: bytes
    holds_keywords: bool
    keywords: tuple[str, ...]  # inside it


def _export(job: ExportJob) -> Written:
    """Copy each photo into the same tree of folders, or bring our earlier copy up to date.

    Nothing is written if a file that is not our own has the name of any copy.
    """
    receipts = Receipts(check_folder(job.request.target()), COPIES.name)
    job.progress.begin("Checking the folder", len(job.rows))
    for row in job.rows:
        target = receipts.folder / row.photo.path
        if job.guard.check_copy(target, row.photo.file) and not receipts.of(row.photo):
            _refuse_stranger(job, row, target)
        job.progress.advance()
    if old := receipts.left_behind(job.collection):
        job.progress.warn(
            f"The originals of {len(old):,} of the copies in {receipts.folder}, such as {old[0]}, "
            "have been moved or removed. Those copies are kept, with their old keywords."
        )

    sidecars, located = SidecarPlanner(job.guard, job.progress), list[str]()

    def plan(row: PhotoKeywords, receipt: Receipt | None) -> Plan:
        target = receipts.folder / row.photo.path
        if not target.exists() and metadata_of(row.photo.file).has_position:
            located.append(row.photo.path)
        inside, holds_keywords = _plan(job.guard, row, target, receipt, job.progress)
        beside = sidecars.for_copy(row, target, needed=not holds_keywords)
        # The copy comes last, so that there is none without its receipt.
        return inside._replace(steps=[*beside.steps, *inside.steps]) if beside else inside

    written = job.merge.elsewhere(job.rows, plan, receipts, "Writing copies")
    if located:
        job.progress.warn(
            f"{len(located):,} of the new copies, such as {located[0]}, say where they were taken, "
            "as their originals do. Remove their GPS positions before you publish them."
        )
    return written


def _refuse_stranger(job: ExportJob, row: PhotoKeywords, target: Path) -> None:
    """One that is just what we would write is ours, from an export that was killed."""
    with suppress(OSError):  # a photo that has gone is reported later
        if target.read_bytes() != _tagged(job.merge.preview(row), row.photo.file, Progress())[0]:
            raise InputError(f"{target} already exists, and was kept. Choose an empty folder.")


def _plan(
    guard: OutputGuard,
    row: PhotoKeywords,
    target: Path,
    receipt: Receipt | None,
    progress: Progress,
) -> tuple[Plan, bool]:
    """Return the plan for one copy, and whether its keywords fit inside it."""
    if receipt and _is_current(receipt, row, file_stamp(target)):
        return Plan(
            (), copy=lambda: receipt.snapshots[EMBEDDED], untouched=bool(receipt.content)
        ), True
    source, before = row.photo.file, target.read_bytes() if target.is_file() else None
    # A copy that another program has rated or captioned is changed, and not made anew.
    untouched = not (before and receipt) or file_digest(target) == receipt.content
    if receipt and not untouched and receipt.digest != row.photo.digest:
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

    def inside() -> Snapshot:
        return embedded_snapshot(metadata_of(target))

    change = FileChange.between(row.photo.path, target, held.paths, keywords, new=not before)
    steps = [(change, write)] * (after != before)
    return Plan(steps, copy=inside, untouched=untouched), holds_keywords


def _is_current(receipt: Receipt, row: PhotoKeywords, stamp: str) -> bool:
    """Known without reading either file."""
    held = stated(receipt.snapshots)
    return (
        (receipt.stamp, receipt.source_stamp) == (stamp, file_stamp(row.photo.file))
        and receipt.keywords == row.confirmed
        and not without(receipt.keywords, held)
        and not among(mentioned(receipt.snapshots), row.rejected)
        and not row.photo.legacy_keywords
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
    needs=Need.KEYWORDS | Need.MERGE,
    write=_export,
    check=lambda guard, folder, _: guard.check_outside(folder),
)
