"""Checking features of the user's own against a collection, and making settings that use them."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.model import Descriptors, FeatureType
from nmfexplorer.features.own import grid_file
from nmfexplorer.features.own.grids import described_grids
from nmfexplorer.features.own.reference import OWN, REFERENCE, Reference, ScriptStore
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_LABEL = "Reading your features"
_LARGEST_EXPONENT = 14  # of what float16 holds
_SAME_GRID = 0.01  # copies' means may differ by this share of their length


def names_file(features: object) -> bool:
    """Return whether a value of `features` is a file's name, perhaps with other types after it."""
    if not isinstance(features, str | os.PathLike):
        return False
    file = Path(_file_and_others(features)[0])
    return isinstance(features, os.PathLike) or file.suffix.lower() in (grid_file.SUFFIX, ".npy")


def reference_in(features: FeatureSettings) -> Reference | None:
    """Return the reference to the user's own features, if these settings use any."""
    return Reference.among(dict(features)) if OWN in features.names else None


def from_file(
    features: str | os.PathLike[str],
    collection: Collection,
    settings: FeatureSettings,
    progress: Progress,
    like: Reference | None = None,
) -> FeatureSettings:
    """Return the settings with a file of grids, given as in "tokens.npz" or "tokens.npz+siglip2".

    With `like`, the grids are to be used with terms that were learnt from those.
    """
    name, others = _file_and_others(features)
    file = Path(name).expanduser().resolve()
    grids = grid_file.open_grid_file(file)
    prefix = grid_file.matching_prefix(grids, collection, str(file))

    def read(photo: Photo) -> Array:
        progress.advance()
        return grids[prefix + grid_file.plain_path(photo.path)]

    progress.begin(f"Reading {file.name}", len(collection.photos))
    described = described_grids(collection.photos, map(read, collection.photos))
    place = {"file": str(file), "folder": str(collection.root), "prefix": prefix}
    reference = _surveyed(described, None, like, progress)
    reference = reference.model_copy(update={**place, "file_checksum": grids.checksum})
    return _using(settings, reference.model_dump_json(), others)


def from_grids(
    grids: Iterable[Any],
    collection: Collection,
    settings: FeatureSettings,
    progress: Progress,
    like: Reference | None = None,
    source: object = None,
) -> FeatureSettings:
    """Return the settings with a script's grids, one for each photo in turn or by its path.

    `source` is the function that gave them, if one did.
    """
    photos = collection.photos
    if isinstance(grids, Mapping):
        places = grid_file.places_of(map(str, grids), "The dictionary")
        prefix = grid_file.matching_prefix(places, collection, "The dictionary")
        listed = list(grids.values())
        grids = [listed[places[prefix + grid_file.plain_path(each.path)]] for each in photos]
    described = described_grids(photos, grids)
    store = ScriptStore(source)
    return _using(settings, store.held(_surveyed(described, store, like, progress)))


def from_type(
    kind: FeatureType,
    collection: Collection,
    settings: FeatureSettings,
    progress: Progress,
    like: Reference | None = None,
) -> FeatureSettings:
    """Return the settings with a feature type that is not installed.

    It is run on every photo, since its name and version may have stayed while its code changed.
    """
    values = {parameter.name: settings[parameter] for parameter in kind.parameters}
    checksums = {network.name: network.checksum() for network in kind.networks}
    # With a stored rank, it would look in the cache first.
    extractor, summaries = Extractor(replace(kind, stored_rank=None), values, checksums), {}

    def read(photo: Photo) -> tuple[Photo, Descriptors]:
        (found,) = extractor.extract_all([photo])
        if summary := kind.summary:
            seen = photo_pixels(photo, summary.longest_side) if summary.longest_side else found
            summaries[photo.pixels_key] = fingerprint(summary.compute(seen, **values))
        return photo, found

    own = replace(kind, networks=(), extract_batch=None, batch_size=lambda: 1)
    if kind.summary:
        compute = partial(_call_with, kind.summary.compute, values)
        own = replace(own, summary=replace(kind.summary, compute=compute))
    store = ScriptStore(kind, own)
    described = parallel_map(read, collection.photos, progress, _LABEL)
    reference = _surveyed(described, store, like, progress)
    stored = kind.stored_as, kind.stored_step, kind.stored_rank, kind.default_terms
    checksum = fingerprint(reference.checksum, sorted(summaries.items()), stored, kind.name)
    return _using(settings, store.held(reference.model_copy(update={"checksum": checksum})))


def _call_with(
    function: Callable[..., Array], values: Mapping[str, object], source: object, **others: object
) -> Array:
    return function(source, **values)


def _file_and_others(features: str | os.PathLike[str]) -> tuple[str, list[str]]:
    """Return the file's name, in which a + may stand, and the types that are joined with it."""
    pieces, others = os.fspath(features).split("+"), []
    for end in (-1, 0):
        while len(pieces) > 1 and pieces[end].strip().lower() in FEATURE_TYPES:
            others.append(pieces.pop(end))
    return "+".join(pieces), others


def _using(
    settings: FeatureSettings, reference: str, others: Iterable[str] = ()
) -> FeatureSettings:
    chosen = settings.using(features="+".join([OWN, *others]), **{REFERENCE.name: reference})
    chosen.types  # noqa: B018  (refuses what cannot be joined)
    return chosen


def _surveyed(
    described: Iterable[tuple[Photo, Descriptors]],
    store: ScriptStore | None,
    like: Reference | None,
    progress: Progress,
) -> Reference:
    """Check that all descriptors are equally deep, add them to any store, and take a checksum."""
    checksums: dict[str, str] = {}
    firsts: dict[str, tuple[str, Array]] = {}  # for each picture, its path and its mean value
    depth, other = (like.depth, "those that the bases were fitted to") if like else (0, "")
    largest, varies, some = 0.0, False, None
    for photo, found in described:
        values = found.values
        if not depth:
            depth, other = values.shape[1], f"those of {photo.path}"
        if values.shape[1] != depth:
            raise InputError(
                f"The patches of {photo.path} have {values.shape[1]:,} values, and {other} have "
                f"{depth:,}. Give rows × columns × values, with the same values for all."
            )
        mean = values.sum(axis=0, dtype=float) / max(len(values), 1)
        first, first_mean = firsts.setdefault(photo.pixels_key, (photo.path, mean))
        if first != photo.path:
            if np.linalg.norm(mean - first_mean) > _SAME_GRID * np.linalg.norm(first_mean):
                progress.warn(f"{photo.path} is a copy of {first}, so both get one of their grids.")
            continue
        checksums[photo.pixels_key] = fingerprint(*vars(found).values())
        if len(values):
            largest = max(largest, float(np.abs(values).max()))
            some = values[0] if some is None else some
            varies = varies or bool((values != some).any())
        if store:
            store.add(photo, found)
    if not (varies or like):
        raise InputError("The features are the same for every patch, so they tell nothing apart.")
    exponent = math.frexp(largest)[1]
    if like and exponent - like.exponent > _LARGEST_EXPONENT:
        raise InputError(
            "These features are far larger than those that the bases were fitted to. Compute both "
            "in the same way."
        )
    checksum = fingerprint(sorted(checksums.items()))
    return Reference(checksum=checksum, depth=depth, exponent=like.exponent if like else exponent)
