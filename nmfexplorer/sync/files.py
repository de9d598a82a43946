"""Looking at a photo's files again, just before they are written."""

import functools
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.formats.images.identity import file_stamp, without_orientation
from nmfexplorer.formats.metadata.reading import xmp_properties, xmp_snapshot
from nmfexplorer.formats.metadata.sidecar_names import SidecarNames
from nmfexplorer.formats.metadata.snapshot import EMBEDDED, KeywordSnapshot
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.sync.base import MergeBase


class FileReader:
    """Takes snapshots for one export. It lists each folder once, and parses each sidecar once."""

    def __init__(self) -> None:
        self._names = functools.cache(SidecarNames.in_folder)
        self._parsed: dict[bytes, KeywordSnapshot] = {}

    def list_again(self) -> None:
        self._names.cache_clear()

    def originals(self, photo: Photo) -> dict[str, KeywordSnapshot]:
        """Return the snapshots of a photo and its sidecars. Raises `InputError` if it has gone."""
        embedded = photo.snapshots[EMBEDDED]
        if (stamp := file_stamp(photo.file)) != photo.stamp:
            now = read_photo(photo.file) if stamp else None
            if not now or not _same_picture(now.digest, photo.digest):
                raise InputError(
                    f"{photo.file} has been moved or edited since the folder was read. Read the "
                    "folder again, and export again."
                )
            embedded = now.snapshots[EMBEDDED]
        return {EMBEDDED: embedded, **self._sidecars(photo, photo.file.parent)}

    def exported(
        self, photo: Photo, place: Path, base: MergeBase | None
    ) -> dict[str, KeywordSnapshot]:
        """Return the snapshots of our copy of a photo at `place`, and of the sidecars there."""
        found, stamp = self._sidecars(photo, place.parent), file_stamp(place)
        if not (base and base.copy and stamp):
            return found
        if stamp == base.copy.stamp and EMBEDDED in base.snapshots:
            return {EMBEDDED: base.snapshots[EMBEDDED], **found}
        copy = read_photo(place)
        if copy.file_digest == photo.file_digest:  # copied over ours, which removes no keyword
            return found
        if not any(_same_picture(copy.digest, each) for each in (base.copy.digest, photo.digest)):
            raise InputError(
                f"The picture in {place} has been edited since it was copied, so it was kept. Move "
                "it to get a new copy."
            )
        return {EMBEDDED: copy.snapshots[EMBEDDED], **found}

    def written(self, photo: Photo, files: Iterable[Path]) -> dict[str, KeywordSnapshot]:
        """Return the snapshots of the sidecars among files that we have just written."""
        by_name = {file.name: file for file in files}
        folder = next(iter(by_name.values()), photo.file).parent
        names = SidecarNames([photo.file.name, *by_name], folder)
        return self._read(folder, names.of(photo.file.name))

    def _sidecars(self, photo: Photo, folder: Path) -> dict[str, KeywordSnapshot]:
        return self._read(folder, self._names(photo.file.parent, folder).of(photo.file.name))

    def _read(self, folder: Path, names: dict[str, str]) -> dict[str, KeywordSnapshot]:
        found = {}
        for ending, name in names.items():
            with suppress(LabelError, OSError):  # a damaged one says nothing
                packet = read_bytes(File(name, str(folder / name)))
                if (key := hashlib.sha256(packet).digest()) not in self._parsed:
                    self._parsed[key] = xmp_snapshot(xmp_properties(packet))
                found[ending] = self._parsed[key]
        return found


def _same_picture(first: str, second: str) -> bool:
    return without_orientation(first) == without_orientation(second)
