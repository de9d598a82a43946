"""Copies of the photos with their keywords inside, for programs that ignore sidecars."""

import os
from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.collection.model import Photo
from nmfexplorer.export.embed import embedded
from nmfexplorer.export.rows import Row, Written, write_each
from nmfexplorer.export.xmp import existing_sidecar, write_sidecar
from nmfexplorer.formats.metadata.xmp import DamagedMetadata
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.progress import Progress


def write_copies(rows: Sequence[Row], folder: Path, progress: Progress) -> Written:
    """Copy each photo into the same tree of folders under `folder`. No photo is overwritten."""
    if rows and folder.resolve().is_relative_to(_root(rows[0].photo)):
        raise InputError(
            f"{folder} is inside the collection, where the copies would mix with the originals. "
            "Choose a folder outside it."
        )
    return write_each(rows, lambda row: _copy(row, folder, progress), "Writing copies", progress)


def _root(photo: Photo) -> Path:
    return photo.file.absolute().parents[photo.path.count("/")].resolve()


def _copy(row: Row, folder: Path, progress: Progress) -> None:
    source, target = row.photo.file, folder / row.photo.path
    original = source.read_bytes()
    try:
        tagged = embedded(original, row) if row.confirmed or row.rejected else original
    except DamagedMetadata as error:
        progress.warn(f"The keywords of {row.photo.path} are in a sidecar, because {error}.")
        tagged = None
    _write_new(target, tagged or original, source.stat())
    sidecar = existing_sidecar(source, "full")
    if sidecar or tagged is None:
        write_sidecar(row, target, "stem" if sidecar and sidecar.stem == source.stem else "full")


def _write_new(target: Path, content: bytes, original: os.stat_result) -> None:
    if target.exists():
        if target.stat().st_size == len(content) and target.read_bytes() == content:
            return  # from an earlier export, perhaps one that was cancelled
        raise InputError(f"{target} already exists, and was kept. Choose an empty folder.")
    with replacing(target, durable=False) as stream:
        stream.write(content)
    os.utime(target, ns=(original.st_atime_ns, original.st_mtime_ns))
