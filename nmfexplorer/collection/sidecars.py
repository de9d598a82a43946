"""What the files beside the photos say of them, apart from their keywords."""

from collections.abc import Sequence
from dataclasses import replace

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.metadata.dates import local_time
from nmfexplorer.formats.metadata.sidecar_names import SidecarNames


def apply_sidecars(
    photos: list[Photo], sources: Sequence[LabelSet], context: ReadContext
) -> tuple[list[Photo], list[LabelSet]]:
    """Return the photos as their sidecars describe them, and further sources of keywords.

    The sidecars' dates among `sources` are changed to the photos' local time.
    """
    names = SidecarNames([*context.names, *context.sidecars], context.root)

    def with_own(photo: Photo) -> Photo:
        own = {ending: context.sidecars[path] for ending, path in names.of(photo.path).items()}
        return replace(photo, snapshots={**photo.snapshots, **own}) if own else photo

    _localise_dates(sources, photos, context)
    return list(map(with_own, photos)), []


def _localise_dates(
    sources: Sequence[LabelSet], photos: Sequence[Photo], context: ReadContext
) -> None:
    own_dates = {photo.path: photo.taken for photo in photos}

    def localised(entry: LabelEntry) -> LabelEntry:
        if not entry.taken or not entry.taken.tzinfo:
            return entry
        paths = context.names.find(entry.names[0], entry.file.folder).paths
        own = own_dates.get(paths[0]) if paths else None
        return replace(entry, taken=local_time(entry.taken, own))

    for source in sources:
        if source.kind is LabelKind.SIDECARS:
            source.entries[:] = map(localised, source.entries)
