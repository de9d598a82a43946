"""XMP sidecars: `photo.jpg.xmp` (digiKam, darktable) or `photo.xmp` (Lightroom)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nmfexplorer.formats.documents import LabelError, read_bytes
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.sources import Context, Entry, Kind, Source
from nmfexplorer.formats.listing import File
from nmfexplorer.formats.metadata.reading import xmp_keywords
from nmfexplorer.formats.remembered import examine_files
from nmfexplorer.runtime.cache import fingerprint

_VERSION = 1


def find(files: Sequence[File], context: Context) -> Iterator[Source]:
    sidecars = [file for file in files if file.suffix == ".xmp"]
    if not sidecars:
        return
    key = fingerprint("sidecars", _VERSION, str(context.root), context.asked_for)
    results = examine_files(
        _keywords_or_reason, sidecars, key, context.progress, "Reading sidecars"
    )
    source = Source("sidecars", "XMP sidecar files", Kind.SIDECARS)
    for file, result in zip(sidecars, results, strict=True):
        if isinstance(result, str):
            context.refuse(file, result)
        elif result is not None:
            names = _photos_of(file, context)
            source.entries += [Entry((name,), file, keywords=tuple(result)) for name in names]
    if source.entries:
        yield source


def _photos_of(file: File, context: Context) -> Sequence[str]:
    """A sidecar without the photo's extension speaks for every photo of its name in the folder."""
    name = file.path[: -len(".xmp")]
    paths = () if names_an_image(name) else context.names.find(name).paths
    beside = [path for path in paths if path.rpartition("/")[0] == file.folder]
    return beside or [name]


def _keywords_or_reason(file: Path) -> tuple[str, ...] | str | None:
    try:
        return xmp_keywords(read_bytes(File(file.name, str(file))))
    except (LabelError, OSError) as error:
        return str(error)
