"""XMP sidecars. Only confirmed keywords go in, and only rejected ones come out."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.export.formats import ExportFormat, ExportJob, Need
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.model import Naming, PhotoKeywords, Written, write_each
from nmfexplorer.formats.files import LabelError
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES, RAW_SUFFIXES
from nmfexplorer.formats.metadata.fields import DamagedMetadata, FileKeywords, KeywordChange
from nmfexplorer.formats.metadata.reading import (
    embedded_keywords,
    guessed_keywords,
    metadata_of,
    xmp_keywords,
    xmp_properties,
)
from nmfexplorer.formats.metadata.sidecar import new_sidecar
from nmfexplorer.formats.metadata.xmp import with_keywords
from nmfexplorer.keywords.keyword import distinct, without
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

_MAX_BYTES = 64_000_000


class _Start(NamedTuple):
    """What a sidecar is written from."""

    source: Path  # a sidecar, or the photo
    packet: bytes
    own: FileKeywords | None  # None if no sidecar gives any
    embedded: FileKeywords  # in the photo, and about to be overridden


def write_sidecars(
    guard: OutputGuard,
    rows: Sequence[PhotoKeywords],
    folder: Path,
    naming: Naming,
    progress: Progress,
) -> Written:
    """Write the same tree of folders under `folder`, which may be the collection itself."""
    folder, by_stem = check_folder(folder), functools.cache(_photos_by_stem)

    def write(row: PhotoKeywords) -> None:
        file, place = row.photo.file, folder / row.photo.path
        others = [each for each in by_stem(file.parent)[file.stem.casefold()] if each != file]
        raws = [each for each in others if each.suffix.lower() in RAW_SUFFIXES]
        shared = others != raws or (bool(others) and file.suffix.lower() in RAW_SUFFIXES)
        if shared and naming == "stem":
            progress.warn(
                f"{row.photo.path} shares its name with another photo, "
                "so its sidecar keeps the photo's extension."
            )
        if shared:
            targets = {_sidecar(place, "full"): file}
        else:
            targets = _targets([*raws, file], place.parent, naming)
        _write_in_step(guard, row, targets, progress)

    answered = [row for row in rows if row.confirmed or row.rejected]
    return write_each(answered, write, "Writing sidecars", progress)


def write_sidecar(
    guard: OutputGuard, row: PhotoKeywords, place: Path, naming: Naming, progress: Progress
) -> None:
    """Write one sidecar for the photo's copy at `place`."""
    _write_in_step(guard, row, {_sidecar(place, naming): row.photo.file}, progress)


def existing_sidecar(file: Path) -> Path | None:
    return next(filter(Path.is_file, (_sidecar(file, "full"), _sidecar(file, "stem"))), None)


def _targets(files: Sequence[Path], folder: Path, naming: Naming) -> dict[Path, Path]:
    """Sidecar → photo. One left behind under the other naming would bring rejected words back."""
    targets: dict[Path, Path] = {}
    for file in files:  # RAW first, since Lightroom takes `photo.xmp` to be the RAW file's
        for each in ("full", "stem"):
            sidecar = _sidecar(folder / file.name, each)
            if each == naming or sidecar.is_file():
                targets.setdefault(sidecar, file)
    return targets


def _write_in_step(
    guard: OutputGuard, row: PhotoKeywords, targets: Mapping[Path, Path], progress: Progress
) -> None:
    """Give all the sidecars the same keywords. If one is damaged, none is written."""
    starts = {
        target: _start(target, file, row.encoding, progress) for target, file in targets.items()
    }
    own = [start.own for start in starts.values() if start.own]
    embedded = [start.embedded for start in starts.values()]
    # The sidecars take over the keywords inside the photo, which they would hide.
    taken_over = without(
        distinct(word for each in embedded for word in each.paths),
        (word for each in own for word in each.paths),
    )
    stale = [word for word in taken_over if word.key in row.replaced]
    change = KeywordChange([*own, *embedded], row.confirmed, [*row.rejected, *stale])
    packets = {}
    for target, start in starts.items():
        with _reporting(start.source):
            packets[target] = with_keywords(start.packet, change)
    for target, start in starts.items():
        before = start.packet if start.source == target else None
        if packets[target] != before:
            guard.update(target, before, packets[target])


def _start(target: Path, photo: Path, encoding: str | None, progress: Progress) -> _Start:
    candidates = (target, photo.with_name(target.name), existing_sidecar(photo))
    source = next((each for each in candidates if each and each.is_file()), photo)
    with _reporting(source):
        packet = b"" if source == photo else _read(source)
        own = xmp_keywords(xmp_properties(packet)) if packet.strip() else None
        if own:
            return _Start(source, packet, own, FileKeywords())
        metadata = metadata_of(photo)
        if source == photo:
            packet, left_out = new_sidecar(metadata, encoding)
            if left_out:
                progress.warn(
                    f"The sidecar of {photo.name} lacks {', '.join(left_out)}, whose text in the "
                    "photo is in an unknown encoding. To include it, give --encoding."
                )
        if guessed := guessed_keywords(metadata, encoding):
            progress.warn(
                f"The encoding of “{', '.join(guessed)}” in {photo.name} was guessed. If it looks "
                "wrong, correct it in the sidecar, which would hide the keyword if it lacked it."
            )
        return _Start(source, packet, None, embedded_keywords(metadata, encoding).keywords)


@contextmanager
def _reporting(file: Path) -> Iterator[None]:
    try:
        yield
    except (DamagedMetadata, LabelError) as error:
        raise InputError(
            f"{file} was left as it is, because {error}. Repair or move it, and export again."
        ) from error


def _photos_by_stem(folder: Path) -> dict[str, list[Path]]:
    photos = defaultdict(list)
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() in PHOTO_SUFFIXES:
            photos[file.stem.casefold()].append(file)
    return photos


def _sidecar(file: Path, naming: Naming) -> Path:
    """The one that is there, or else the one to make."""
    base = file.name if naming == "full" else file.stem
    names = [file.with_name(base + extension) for extension in (".xmp", ".XMP")]
    return next(filter(Path.is_file, names), names[0])


def _read(sidecar: Path) -> bytes:
    if sidecar.stat().st_size > _MAX_BYTES:
        raise DamagedMetadata("it is far too large for a sidecar")
    return sidecar.read_bytes()


def _export(job: ExportJob) -> Written:
    request = job.request
    return write_sidecars(job.guard, job.rows, request.target(), request.naming, job.progress)


XMP = ExportFormat(
    "xmp",
    "XMP sidecars",
    "A small file for each photo, which digiKam, darktable, Immich and Lightroom read. "
    "All that an existing sidecar holds is kept, but for keywords that you removed.",
    position=2,
    unit="sidecars",
    needs=Need.KEYWORDS,
    write=_export,
    sidecars=True,
)
