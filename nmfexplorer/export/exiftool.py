"""A table with which ExifTool writes the keywords into the originals, as we never do."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from nmfexplorer.export.formats import ExportFormat, ExportInput, ExportJob
from nmfexplorer.export.model import FileChange, PhotoKeywords, Written
from nmfexplorer.export.signatures import is_exiftool_arguments, is_exiftool_table
from nmfexplorer.export.transfer import Plan
from nmfexplorer.formats.metadata import exiftool_table
from nmfexplorer.formats.metadata.reading import embedded_keywords, metadata_of
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.sync.base import Destination, MergeBase


def _export(job: ExportJob) -> Written:
    """Write the table, and beside it the file of arguments that the printed command reads."""
    table = job.request.target().absolute()
    arguments = table.with_name(f"{table.name}.args")
    job.guard.check(arguments, is_exiftool_arguments, confirmed=job.request.confirmed)
    edits: dict[str, exiftool_table.Edit] = {}

    def plan(row: PhotoKeywords, _: MergeBase) -> Plan | None:
        if not row.confirmed and not row.rejected:
            return None
        file = row.photo.file
        before = metadata_of(file)
        held = embedded_keywords(before, row.encoding).keywords
        change = row.change([], held)
        edit = exiftool_table.edit_for(before, change)
        if not edit:
            return Plan([])
        if reason := exiftool_table.refusal(file):
            raise InputError(reason)
        found = FileChange.between(row.photo.path, file, held.paths, change.keywords + row.guessed)
        return Plan([(found, lambda: edits.update({file.as_posix(): edit}))])

    written = job.merge(plan, "Making the table")
    listed = {each.path for each in written.changes}
    if hidden := sum(len(row.photo.snapshots) > 1 for row in job.rows if row.photo.path in listed):
        job.progress.warn(
            f"The table leaves sidecars as they are, and {hidden:,} of its photos have one. Export "
            "those too, since other programs read them first."
        )
    if job.request.dry_run:
        return written
    with job.writing() as stream:
        stream.write(exiftool_table.table(edits))
    confirmed = job.request.confirmed
    with job.guard.writing(arguments, is_exiftool_arguments, confirmed=confirmed) as stream:
        stream.write(exiftool_table.arguments(edits, table))
    return replace(written, command=_command(arguments) if edits else "")


def _command(arguments: Path) -> str:
    """Return the command as it would be typed.

    On Windows the quotes suit both the Command Prompt and PowerShell, which reads a bare @.
    """
    if os.name == "nt":
        return f'exiftool "-@" "{arguments}"'
    return shlex.join(["exiftool", "-@", str(arguments)])


EXIFTOOL = ExportFormat(
    "exiftool",
    "Table for ExifTool",
    "A table, and the ExifTool command that writes its keywords into your originals, where "
    "Lightroom finds them. Nothing changes until you run that command.",
    position=3,
    unit="photos",
    needs=ExportInput.KEYWORDS,
    write=_export,
    file=("exiftool.csv", is_exiftool_table),
    destination=lambda target, root: Destination(None, embedded=True),
)
