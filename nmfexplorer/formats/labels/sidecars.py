"""XMP sidecars: `photo.jpg.xmp` (digiKam, darktable) or `photo.xmp` (Lightroom)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import File, LabelError, Problem, read_bytes
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.metadata.details import Details
from nmfexplorer.formats.metadata.reading import (
    list_warnings,
    xmp_keywords,
    xmp_properties,
    xmp_snapshot,
)
from nmfexplorer.formats.metadata.sidecar_names import SidecarNames
from nmfexplorer.formats.metadata.snapshot import KeywordSnapshot
from nmfexplorer.formats.text import detect_encoding
from nmfexplorer.runtime.cache import fingerprint

_VERSION = 8
_RENAME = "give it the whole name of its photo, followed by .xmp"


def read_all(sidecars: Sequence[File], context: ReadContext) -> Iterator[LabelSet]:
    """Read all at once, so that they are read in parallel and share one entry in the cache."""
    if not sidecars:
        return
    key = fingerprint("sidecars", _VERSION, str(context.root), context.explicit)
    results = map_files_cached(
        _content_or_reason, sidecars, key, context.progress, "Reading sidecars"
    )
    names = SidecarNames([*context.names, *(file.path for file in sidecars)], context.root)
    source = LabelSet("sidecars", "XMP sidecar files", LabelKind.SIDECARS)
    shared = []
    for file, result in zip(sidecars, results, strict=True):
        context.progress.check()
        if isinstance(result, str):
            context.refuse(file, result)
        if result is None or isinstance(result, str):
            continue
        keywords, flat, details, encoding, snapshot = result
        context.sidecars[file.path] = KeywordSnapshot.decode(snapshot)
        context.once(details_by_path)[file.path] = details = Details.decode(details)
        context.decoder.record(file, encoding)
        if keywords is None and not details.date:
            continue
        entry = LabelEntry(
            (),
            file,
            keywords=None if keywords is None else tuple(keywords),
            flat_keywords=tuple(flat),
            taken=details.taken,
        )
        photos = names.photos_of(file.path)
        if len(photos) > 1:
            shared.append(f"{file.path} fits {' and '.join(photos)}, so it was read for each")
        elif not photos and len(names.claimants(file.path)) > 1:
            continue  # each of its photos has a sidecar of its own
        elif not photos and (alike := names.namesakes(file.path)):
            reason = f"it may belong to {' or '.join(alike)}, but was not read; {_RENAME}"
            source.problems.append(Problem(file.path, reason))
        elif not photos:  # it may lie in a tree of sidecars, apart from its photo
            name = file.path[: -len(".xmp")]
            # A date alone is no label, so it is not missed.
            if keywords is not None or context.names.find(name, file.folder).paths:
                photos = [name]
        source.entries += [replace(entry, names=(photo,)) for photo in photos]
    if shared:
        others = f", like {len(shared) - 1:,} other sidecar(s)" if shared[1:] else ""
        source.warnings.append(f"{shared[0]}{others}. If it is meant for one, {_RENAME}.")
    source.warnings += list_warnings((e.file.path, e.keywords or ()) for e in source.entries)
    if source.entries or source.problems:
        yield source


def details_by_path(_: ReadContext) -> dict[str, Details]:
    """Return the store, for `ReadContext.once`, of what the sidecars say beside keywords."""
    return {}


def _content_or_reason(file: Path) -> tuple[object, ...] | str:
    """Return the keywords, their flat names, the details, the encoding and the snapshot."""
    try:
        packet = read_bytes(File(file.name, str(file)))
        properties = xmp_properties(packet)
    except (LabelError, OSError) as error:
        return str(error)
    paths, flat, _ = xmp_keywords(properties) or (None, (), ())
    details = Details.of_sidecar(packet, properties)
    return paths, flat, details, detect_encoding(packet), xmp_snapshot(properties)


SIDECARS = LabelFormat(
    "sidecars",
    "XMP sidecars",
    "Keywords in an XMP file beside each photo.",
    patterns=("*.xmp",),
    read_all=read_all,
)
