"""XMP sidecars: `photo.jpg.xmp` (digiKam, darktable) or `photo.xmp` (Lightroom)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nmfexplorer.formats.documents import xml_encoding
from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.metadata.reading import xmp_keywords
from nmfexplorer.runtime.cache import fingerprint

_VERSION = 2


def read_all(sidecars: Sequence[File], context: ReadContext) -> Iterator[LabelSet]:
    """All at once, so that they are read in parallel and share one entry in the cache."""
    key = fingerprint("sidecars", _VERSION, str(context.root), context.explicit)
    results = map_files_cached(
        _keywords_or_reason, sidecars, key, context.progress, "Reading sidecars"
    )
    source = LabelSet("sidecars", "XMP sidecar files", LabelKind.SIDECARS)
    for file, result in zip(sidecars, results, strict=True):
        if isinstance(result, str):
            context.refuse(file, result)
        elif result is not None:
            keywords, encoding = result
            context.decoder.record(file, encoding)
            names = _photos_of(file, context)
            source.entries += [
                LabelEntry((name,), file, keywords=tuple(keywords)) for name in names
            ]
    if source.entries:
        yield source


def _photos_of(file: File, context: ReadContext) -> Sequence[str]:
    """A sidecar without the photo's extension speaks for every photo of its name in the folder."""
    name = file.path[: -len(".xmp")]
    paths = () if names_an_image(name) else context.names.find(name).paths
    beside = [path for path in paths if path.rpartition("/")[0] == file.folder]
    return beside or [name]


def _keywords_or_reason(file: Path) -> tuple[tuple[str, ...], str] | str | None:
    """The keywords and the encoding; None if the file has no field of keywords."""
    try:
        packet = read_bytes(File(file.name, str(file)))
        keywords = xmp_keywords(packet)
        return None if keywords is None else (keywords, xml_encoding(packet))
    except (LabelError, OSError) as error:
        return str(error)


SIDECARS = LabelFormat(
    "sidecars",
    "XMP sidecars",
    "Keywords in an XMP file beside each photo.",
    patterns=("*.xmp",),
    read_all=read_all,
)
