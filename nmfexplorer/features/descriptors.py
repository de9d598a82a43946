"""Running a feature type on photos, checking its results, and caching them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.model import Descriptors, FeatureType, grid_positions
from nmfexplorer.features.rounding import low_rank, restored, rounded
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.steps import CacheStep, UnreadablePhoto
from nmfexplorer.runtime import cache, recent
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.cache import Entries
from nmfexplorer.runtime.errors import Cancelled, InputError

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Extractor:
    """A feature type, with the values of its parameters and the checksums of its networks."""

    kind: FeatureType
    parameters: Mapping[str, object]
    checksums: Mapping[str, str]

    @classmethod
    def named(cls, name: str, settings: FeatureSettings | None = None) -> Self:
        """Return the named feature type with the parameters in `settings` or their defaults."""
        settings = settings or FeatureSettings()
        kind = settings.type_named(name)
        return cls(
            kind,
            {parameter.name: settings[parameter] for parameter in kind.parameters},
            {network.name: network.checksum() for network in kind.networks},
        )

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def key(self) -> tuple[object, ...]:
        """Everything but the photo that the descriptors depend on."""
        chosen = sorted(self.parameters.items()) + sorted(self.checksums.items())
        return self.name, self.kind.version, *chosen

    @property
    def stores_low_rank(self) -> bool:
        return bool(self.kind.stored_step and self.kind.stored_rank)

    @property
    def stored_key(self) -> tuple[object, ...]:
        """The `key` for what is made from `describe`, which also depends on how that is coded."""
        coding = (self.kind.stored_step, self.kind.stored_rank) if self.stores_low_rank else ()
        return *self.key, *coding

    @property
    def descriptors_step(self) -> CacheStep:
        return CacheStep(self._descriptors_key, self._extracted_entries, self.kind.batch_size)

    @property
    def summary_step(self) -> CacheStep:
        """The step for the whole-photo vector, which has no work for a type without a `Summary`."""
        if self._summarises_before_rounding:
            return CacheStep(self._summary_key, self._extracted_entries, self.kind.batch_size)
        return CacheStep.one_by_one(self._summary_key, self._summary_entry)

    def describe(self, photo: Photo) -> Descriptors:
        """Return the photo's descriptors as the cache holds them, in float32."""
        return _unpacked(self.descriptors_step.entry(photo))

    def extract(self, photo: Photo) -> Descriptors:
        """Return the photo's descriptors in full, where the cache holds only a low-rank copy.

        This runs the feature type again, unless this thread is taking the photo through its steps.
        """
        if not self.stores_low_rank:
            return self.describe(photo)
        found = recent.recall(self.key, photo.pixels_key)
        return found or self.extract_all([photo])[0]

    def vector(self, photo: Photo) -> Array:
        """Return the feature type's float16 vector for the whole photo, empty if it has none."""
        if self.kind.summary is None:
            return np.zeros(0, np.float16)
        return self.summary_step.entry(photo)["row"]

    def check_weights(self) -> None:
        """Raise `InputError` if a network's weights are no longer those that were recorded."""
        for network in self.kind.networks:
            if network.checksum() != self.checksums[network.name]:
                raise InputError(
                    f"This model was made with other {network.title} weights than those in use. "
                    f"Set {network.folder_variable} as it was then, or fit the model again."
                )

    def fault(self, photo: Photo, cause: str) -> InputError:
        """Return the error for a feature type that breaks its contract."""
        return InputError(f"The feature type {self.name} failed on {photo.path}: {cause}.")

    @property
    def _summarises_before_rounding(self) -> bool:
        """Rounding would blur extremes, so one extraction then fills both cache entries."""
        summary = self.kind.summary
        return bool(self.kind.stored_step and summary and not summary.longest_side)

    def _descriptors_key(self, photo: Photo) -> str:
        return cache.fingerprint("descriptors", *self.stored_key, photo.pixels_key)

    def _summary_key(self, photo: Photo) -> str | None:
        (name, version, *chosen), summary = self.key, self.kind.summary
        if summary is None:
            return None
        versions = version, summary.version
        return cache.fingerprint("summary", name, versions, *chosen, photo.pixels_key)

    def _extracted_entries(self, photos: Sequence[Photo]) -> Entries:
        entries = {}
        for photo, found in zip(photos, self.extract_all(photos), strict=True):
            entries[self._descriptors_key(photo)] = self._packed(found)
            if self._summarises_before_rounding and (key := self._summary_key(photo)):
                entries[key] = cache.load(key) or self._summarised(found, photo)
        return entries

    def _summary_entry(self, photo: Photo) -> Arrays:
        assert self.kind.summary
        side = self.kind.summary.longest_side
        return self._summarised(_read_pixels(photo, side) if side else self.describe(photo), photo)

    def _summarised(self, source: Array | Descriptors, photo: Photo) -> Arrays:
        summary = self.kind.summary
        assert summary
        row = self._call(summary.compute, source, photo)
        if not _fits(row, np.float16) or row.shape != (summary.length,):
            raise self.fault(photo, f"its summary must be {summary.length} finite numbers")
        return {"row": row.astype(np.float16)}

    def extract_all(self, photos: Sequence[Photo]) -> Sequence[Descriptors]:
        """Return the checked descriptors of a batch of photos, without storing them."""
        extracted = self._cached_in_full(photos) or self._run(photos)
        for photo, found in zip(photos, extracted, strict=True):
            if cause := _malformed(found, self.kind.stored_as):
                raise self.fault(photo, cause)
            if self.stores_low_rank:
                recent.remember(self.key, photo.pixels_key, found)
        return extracted

    def _cached_in_full(self, photos: Sequence[Photo]) -> list[Descriptors]:
        """Return the entries that release 2 cached, which spare an archive hours of reading."""
        if not self.stores_low_rank:
            return []
        keys = (cache.fingerprint("descriptors", *self.key, photo.pixels_key) for photo in photos)
        entries = list(map(cache.load, keys))
        return [_unpacked(entry) for entry in entries if entry] if all(entries) else []

    def _run(self, photos: Sequence[Photo]) -> Sequence[Descriptors]:
        kind = self.kind
        if kind.store:
            return [kind.store.describe(photo) for photo in photos]
        pictures = [_read_pixels(photo, kind.longest_side) for photo in photos]
        if kind.extract_batch is None:
            pairs = zip(pictures, photos, strict=True)
            return [self._call(kind.extract, pixels, photo) for pixels, photo in pairs]
        found = self._call(kind.extract_batch, pictures, photos[0])
        if not isinstance(found, Sequence) or len(found) != len(photos):
            raise self.fault(photos[0], f"a batch of {len(photos)} needs as many Descriptors")
        return found

    def _packed(self, found: Descriptors) -> Arrays:
        values, step, rank = found.values, self.kind.stored_step, self.kind.stored_rank
        stored: Arrays = {
            "positions": found.positions.astype(np.float16),
            "sizes": found.sizes.astype(np.float16),
            "grid": np.array(found.grid or (), np.int32),
            "whole": found.whole.astype(np.float16),
        }
        if not step:
            return stored | {"values": values.astype(self.kind.stored_as)}
        if not rank:
            return stored | rounded(values, step)
        # Beside so few bytes of values, the rest is worth saving too.
        if found.grid and np.allclose(found.positions, grid_positions(*found.grid), atol=1e-3):
            del stored["positions"]
        if len(np.unique(stored["sizes"])) == 1:
            stored["sizes"] = stored["sizes"][:1]
        stored["whole"] = np.zeros(0, np.float16)  # only the summary needed it
        return stored | low_rank(values, step, rank)

    def _call(self, function: Callable[..., Result], source: object, photo: Photo) -> Result:
        self.check_weights()
        try:
            return function(source, **self.parameters)
        except (InputError, Cancelled, MemoryError):
            raise
        except Exception as error:  # it may be a plug-in's, and the user must learn whose
            raise self.fault(photo, f"{type(error).__name__}: {error}") from error


def _unpacked(stored: Arrays) -> Descriptors:
    values = stored["values"] if "values" in stored else restored(stored)
    grid = tuple(stored["grid"].tolist())
    positions = stored["positions"] if "positions" in stored else grid_positions(*grid)
    return Descriptors(
        positions.astype(np.float32),
        np.resize(stored["sizes"], len(values)).astype(np.float32),
        np.asarray(values, np.float32),
        grid or None,
        stored["whole"].astype(np.float32),
    )


def _read_pixels(photo: Photo, longest_side: int) -> Array:
    try:
        return photo_pixels(photo, longest_side)
    except InputError as error:
        raise UnreadablePhoto(str(error)) from error


def _malformed(found: object, stored_as: type[np.generic]) -> str | None:
    """Return what is wrong with the result of `extract`, if anything."""
    if not isinstance(found, Descriptors):
        return f"it returned {type(found).__name__}, not Descriptors"
    for name, array, kind in (
        ("positions", found.positions, np.float16),
        ("sizes", found.sizes, np.float16),
        ("whole", found.whole, np.float16),
        ("values", found.values, stored_as),
    ):
        if not _fits(array, np.dtype(kind).type):
            return f"{name} must be an array of finite numbers that {np.dtype(kind)} can hold"
    if found.values.ndim != 2 or not found.values.shape[1]:
        return f"values must have shape (n, d), not {found.values.shape}"
    count = len(found.values)
    if found.positions.shape != (count, 2) or found.sizes.shape != (count,):
        return f"{count} descriptors need positions of shape ({count}, 2) and {count} sizes"
    if ((found.positions < 0) | (found.positions > 1)).any() or (found.sizes < 0).any():
        return "positions and sizes must be fractions of the photo, from 0 to 1"
    if found.grid is not None and (np.shape(found.grid) != (2,) or np.prod(found.grid) != count):
        return f"a grid of {found.grid} does not hold {count} descriptors"
    return None


def _fits(array: object, kind: type[np.generic]) -> bool:
    """Return whether this is an array of real numbers within the range of `kind`. NaN is not."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        return False
    limits: Any = np.iinfo(kind) if issubclass(kind, np.integer) else np.finfo(np.dtype(kind).name)
    lowest, highest = float(array.min(initial=0)), float(array.max(initial=0))
    return float(limits.min) <= lowest and highest <= float(limits.max)
