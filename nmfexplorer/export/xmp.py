"""XMP sidecars. Only confirmed keywords go in, and only rejected ones come out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.export.formats import ExportFormat, ExportJob, Need
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.model import Naming, PhotoKeywords, Written, write_each
from nmfexplorer.formats.metadata.xmp import DamagedMetadata, with_keywords
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

_MAX_BYTES = 64_000_000


def write_sidecars(
    guard: OutputGuard,
    rows: Sequence[PhotoKeywords],
    folder: Path,
    naming: Naming,
    progress: Progress,
) -> Written:
    """Write the same tree of folders under `folder`, which may be the collection itself."""
    folder = check_folder(folder)
    stems = Counter(_stem(row) for row in rows)

    def write(row: PhotoKeywords) -> None:
        shared = naming == "stem" and stems[_stem(row)] > 1
        if shared:
            progress.warn(
                f"{row.photo.path} shares its name with another photo, "
                "so its sidecar keeps the photo's extension."
            )
        write_sidecar(guard, row, folder / row.photo.path, "full" if shared else naming)

    answered = [row for row in rows if row.confirmed or row.rejected]
    return write_each(answered, write, "Writing sidecars", progress)


def write_sidecar(guard: OutputGuard, row: PhotoKeywords, place: Path, naming: Naming) -> None:
    """Write the sidecar of a photo at `place`, starting from any that the photo already has."""
    names = _names(place, naming)
    target = _first_file(names) or names[0]
    source = target if target.is_file() else existing_sidecar(row.photo.file, naming)
    try:
        before = _read(source) if source else None
        after = with_keywords(before, row.confirmed, row.rejected)
    except DamagedMetadata as error:
        raise InputError(
            f"{source} was left as it is, because {error}. Repair or move it, and export again."
        ) from error
    if source != target or after != before:
        guard.update(target, before if source == target else None, after)


def existing_sidecar(file: Path, preferred: Naming) -> Path | None:
    return _first_file([*_names(file, preferred), *_names(file, "full"), *_names(file, "stem")])


def _stem(row: PhotoKeywords) -> str:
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


def _export(job: ExportJob) -> Written:
    request = job.request
    return write_sidecars(job.guard, job.rows, request.target(), request.naming, job.progress)


XMP = ExportFormat(
    "xmp",
    "XMP sidecars",
    "A small file for each photo, which digiKam, darktable and Lightroom read. "
    "All that an existing sidecar holds is kept, but for keywords that you removed.",
    position=2,
    unit="sidecars",
    needs=Need.KEYWORDS,
    write=_export,
    sidecars=True,
)
