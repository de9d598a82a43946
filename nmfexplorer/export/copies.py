"""Copies of the photos with their keywords inside, for programs that ignore sidecars."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nmfexplorer.export.formats import ExportFormat, Need
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.model import PhotoKeywords, Written, write_each
from nmfexplorer.export.xmp import existing_sidecar, write_sidecar
from nmfexplorer.formats.metadata.embedding import with_embedded_keywords
from nmfexplorer.formats.metadata.fields import DamagedMetadata, KeywordChange
from nmfexplorer.formats.metadata.reading import embedded_keywords, guessed_keywords, metadata_of
from nmfexplorer.keywords.keyword import distinct, without
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


def write_copies(
    guard: OutputGuard, rows: Sequence[PhotoKeywords], folder: Path, progress: Progress
) -> Written:
    """Copy each photo into the same tree of folders under `folder`.

    Nothing is written if a different file has the name of any copy.
    """
    folder = check_folder(folder)
    finished = set()  # by an earlier export, perhaps one that was cancelled
    progress.begin("Checking the folder", len(rows))
    for row in rows:
        target = folder / row.photo.path
        if guard.check_copy(target, row.photo.file):
            with suppress(OSError):  # a photo that has gone is reported below
                if target.read_bytes() != _tagged(row, Progress())[0]:
                    raise InputError(
                        f"{target} already exists, and was kept. Choose an empty folder."
                    )
                finished.add(row.photo.path)
        progress.advance()

    def copy(row: PhotoKeywords) -> None:
        source, target = row.photo.file, folder / row.photo.path
        content, holds_keywords = _tagged(row, progress)
        if row.photo.path not in finished:
            status = source.stat()
            guard.update(target, None, content)
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        sidecar = existing_sidecar(source)
        if sidecar or not holds_keywords:
            by_stem = sidecar and sidecar.stem == source.stem
            write_sidecar(guard, row, target, "stem" if by_stem else "full", progress)

    return write_each(rows, copy, "Writing copies", progress)


def _tagged(row: PhotoKeywords, progress: Progress) -> tuple[bytes, bool]:
    """The content of the copy, and whether its keywords are inside it."""
    file = row.photo.file
    original = file.read_bytes()
    if not row.confirmed and not row.rejected:
        return original, True
    metadata = metadata_of(file)
    held = embedded_keywords(metadata, row.encoding).keywords
    guessed = guessed_keywords(metadata, row.encoding)
    if staying := without(guessed, row.rejected):
        progress.warn(
            f"In the copy of {row.photo.path}, “{', '.join(staying)}” is only in the IPTC, whose "
            "encoding is unknown. To have it in the XMP too, give --encoding."
        )
    held = held._replace(paths=without(held.paths, guessed))
    change = KeywordChange([held], without(distinct(row.confirmed), guessed), row.rejected)
    try:
        tagged = with_embedded_keywords(original, file.suffix, change)
    except DamagedMetadata as error:
        progress.warn(f"The keywords of {row.photo.path} are in a sidecar, because {error}.")
        tagged = None
    return tagged or original, tagged is not None


COPIES = ExportFormat(
    "copies",
    "Tagged copies",
    "Copies of the photos with their keywords inside, for programs that ignore sidecars. "
    "No quality is lost, and the originals are not touched.",
    position=3,
    unit="copies",
    needs=Need.KEYWORDS,
    write=lambda job: write_copies(job.guard, job.rows, job.request.target(), job.progress),
    check=lambda guard, folder, _: guard.check_outside(folder),
)
