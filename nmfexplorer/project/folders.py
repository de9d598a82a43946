"""Recognising a project's folder by a sample of its photos."""

import base64
import itertools
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nmfexplorer.collection.model import Collection
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.images.identity import former_file_digests, without_orientation
from nmfexplorer.formats.images.signature import compare, is_featureless
from nmfexplorer.project.pictures import signatures_of
from nmfexplorer.project.schema import Landmark, Manifest
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable

_LANDMARKS = 24
_NEIGHBOURS_TRIED = 500


def landmarks_of(collection: Collection) -> tuple[Landmark, ...]:
    photos = collection.photos[:: max(len(collection.photos) // _LANDMARKS, 1)]
    return tuple(
        Landmark(photo.path, photo.digest, base64.b64encode(photo.signature).decode())
        for photo in photos[:_LANDMARKS]
    )


def recorded_folder(manifest: Manifest, project_file: Path) -> Path | None:
    """Return the folder at the project's path to it, absolute or relative, if there is one.

    The relative path serves when a project and its photos have moved together. An empty folder is
    what an unplugged drive leaves behind.
    """
    if holds_photos(manifest.folder, manifest):
        return manifest.folder
    beside = project_file.parent / (manifest.relative_folder or manifest.folder)
    if holds_photos(beside, manifest):
        return beside
    is_there = reachable(manifest.folder) and (
        any(_entries(manifest.folder)) or not manifest.landmarks
    )
    return manifest.folder if is_there else None


def likely_folder(manifest: Manifest, project_file: Path) -> Path | None:
    """Return a folder nearby that has the same photos. It may be an old copy, so only ask."""
    for parent in (manifest.folder.parent, project_file.parent):
        for folder in sorted(filter(os.path.isdir, _entries(parent)))[:_NEIGHBOURS_TRIED]:
            if holds_photos(folder, manifest):
                return folder
    return None


def _entries(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from folder.iterdir()


def holds_photos(folder: Path, manifest: Manifest) -> bool:
    """Return whether at least half the landmarks are in `folder`, as the same pictures."""
    needed = (len(manifest.landmarks) + 1) // 2
    found = (landmark for landmark in manifest.landmarks if _is_in(folder, landmark))
    return needed > 0 and len(list(itertools.islice(found, needed))) == needed


def _is_in(folder: Path, landmark: Landmark) -> bool:
    try:
        if not (folder / landmark.path).is_file():
            return False
        photo = read_photo(folder / landmark.path)
        old, new = signatures_of([base64.b64decode(landmark.signature), photo.signature])[:, None]
    except (InputError, OSError, ValueError):
        return False
    if without_orientation(landmark.digest) in (
        without_orientation(photo.digest),
        photo.file_digest,
    ):
        return True
    if not landmark.signature:  # of a version 1 project
        return landmark.digest in former_file_digests(photo.file)
    return math.isfinite(compare(old, new).distance[0]) and not is_featureless(old)[0]
