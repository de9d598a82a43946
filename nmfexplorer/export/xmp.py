"""XMP sidecars. Only confirmed keywords go in, and only rejected ones come out."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from nmfexplorer.export.rows import Row, Written, write_each
from nmfexplorer.formats.metadata.xmp import DamagedMetadata, with_keywords
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.progress import Progress

#: "full" is photo.jpg.xmp (digiKam, darktable); "stem" is photo.xmp (Lightroom, Bridge).
Naming = Literal["full", "stem"]

_MAX_BYTES = 64_000_000


def write_sidecars(
    rows: Sequence[Row], folder: Path, naming: Naming, progress: Progress
) -> Written:
    """Write the same tree of folders under `folder`, which may be the collection itself."""
    stems = Counter(_stem(row) for row in rows)

    def write(row: Row) -> None:
        shared = naming == "stem" and stems[_stem(row)] > 1
        if shared:
            progress.warn(
                f"{row.photo.path} shares its name with another photo, "
                "so its sidecar keeps the photo's extension."
            )
        write_sidecar(row, folder / row.photo.path, "full" if shared else naming)

    answered = [row for row in rows if row.confirmed or row.rejected]
    return write_each(answered, write, "Writing sidecars", progress)


def write_sidecar(row: Row, place: Path, naming: Naming) -> None:
    """Write the sidecar of a photo at `place`, starting from any that the photo already has."""
    names = _names(place, naming)
    target = _first_file(names) or names[0]
    source = target if target.is_file() else existing_sidecar(row.photo.file, naming)
    if target.is_file() and not os.access(target, os.W_OK):
        raise InputError(f"{target} is read-only. Make it writable or export to another folder.")
    try:
        before = _read(source) if source else None
        after = with_keywords(before, row.confirmed, row.rejected)
    except DamagedMetadata as error:
        raise InputError(
            f"{source} was left as it is, because {error}. Repair or move it, and export again."
        ) from error
    if source != target or after != before:
        with replacing(target, durable=source == target) as stream:
            stream.write(after)


def existing_sidecar(file: Path, preferred: Naming) -> Path | None:
    return _first_file([*_names(file, preferred), *_names(file, "full"), *_names(file, "stem")])


def _stem(row: Row) -> str:
    return row.photo.path.rpartition(".")[0].casefold()


def _names(file: Path, naming: Naming) -> list[Path]:
    base = file.name if naming == "full" else file.stem
    return [file.with_name(base + extension) for extension in (".xmp", ".XMP")]


def _first_file(paths: Sequence[Path]) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


def _read(sidecar: Path) -> bytes:
    if sidecar.stat().st_size > _MAX_BYTES:
        raise DamagedMetadata("it is far too large for a sidecar")
    return sidecar.read_bytes()
