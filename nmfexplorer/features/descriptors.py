"""Running a feature type on one photo: checked, and cached under all that decides the result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.model import Descriptors, FeatureType
from nmfexplorer.features.rounding import restored, rounded
from nmfexplorer.features.settings import FeatureSettings, feature_type
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.errors import Cancelled, InputError

Result = TypeVar("Result")


class UnreadablePhoto(InputError):
    """One photo is gone or damaged. Unlike a missing model, that need not stop the rest."""


@dataclass(frozen=True, eq=False)
class Extractor:
    """A feature type, with the values of its parameters and the checksums of its networks."""

    kind: FeatureType
    parameters: Mapping[str, object]
    checksums: Mapping[str, str]

    @classmethod
    def named(cls, name: str, settings: FeatureSettings | None = None) -> Self:
        """With the parameters in `settings`, or else their defaults, and the weights in use."""
        kind, settings = feature_type(name), settings or FeatureSettings()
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
        """All that decides the descriptors, beside the photo."""
        chosen = sorted(self.parameters.items()) + sorted(self.checksums.items())
        return self.name, self.kind.version, *chosen

    def describe(self, photo: Photo) -> Descriptors:
        """The photo's descriptors, as float32."""

        def compute() -> Arrays:
            found = self._extract(photo)
            if self._summarises_before_rounding:
                cache.store(self._summary_key(photo), self._summarised(found, photo))
            return self._packed(found)

        stored = cache.cached(self._descriptors_key(photo), compute)
        grid = stored.pop("grid").tolist()
        if self.kind.stored_step:
            stored["values"] = restored(stored)
        floats = {name: np.asarray(array, np.float32) for name, array in stored.items()}
        return Descriptors(**floats, grid=(grid[0], grid[1]) if grid else None)

    def vector(self, photo: Photo) -> Array:
        """The feature type's own vector for the whole photo, as float16; empty if it has none."""
        summary = self.kind.summary
        if summary is None:
            return np.zeros(0, np.float16)

        def compute() -> Arrays:
            if side := summary.longest_side:
                return self._summarised(_read_pixels(photo, side), photo)
            if not self._summarises_before_rounding:
                return self._summarised(self.describe(photo), photo)
            found = self._extract(photo)
            cache.store(self._descriptors_key(photo), self._packed(found))
            return self._summarised(found, photo)

        return cache.cached(self._summary_key(photo), compute)["row"]

    def check_weights(self) -> None:
        """Raise `InputError` if a network's weights are no longer those that were recorded."""
        for network in self.kind.networks:
            if network.checksum() != self.checksums[network.name]:
                raise InputError(
                    f"This model was made with other {network.title} weights than those in use. "
                    f"Set {network.folder_variable} as it was then, or fit the model again."
                )

    def fault(self, photo: Photo, cause: str) -> InputError:
        """The error for a feature type that breaks its contract."""
        return InputError(f"The feature type {self.name} failed on {photo.path}: {cause}.")

    @property
    def _summarises_before_rounding(self) -> bool:
        """Rounding would blur extremes, so one extraction then fills both cache entries."""
        summary = self.kind.summary
        return bool(self.kind.stored_step and summary and not summary.longest_side)

    def _descriptors_key(self, photo: Photo) -> str:
        return cache.fingerprint("descriptors", *self.key, photo.digest)

    def _summary_key(self, photo: Photo) -> str:
        (name, version, *chosen), summary = self.key, self.kind.summary
        assert summary
        return cache.fingerprint("summary", name, (version, summary.version), *chosen, photo.digest)

    def _summarised(self, source: Array | Descriptors, photo: Photo) -> Arrays:
        summary = self.kind.summary
        assert summary
        row = self._call(summary.compute, source, photo)
        if not _fits(row, np.float16) or row.shape != (summary.length,):
            raise self.fault(photo, f"its summary must be {summary.length} finite numbers")
        return {"row": row.astype(np.float16)}

    def _extract(self, photo: Photo) -> Descriptors:
        found = self._call(self.kind.extract, _read_pixels(photo, self.kind.longest_side), photo)
        if cause := _malformed(found, self.kind.stored_as):
            raise self.fault(photo, cause)
        return found

    def _packed(self, found: Descriptors) -> Arrays:
        values, step = found.values, self.kind.stored_step
        return {
            "positions": found.positions.astype(np.float16),
            "sizes": found.sizes.astype(np.float16),
            **(rounded(values, step) if step else {"values": values.astype(self.kind.stored_as)}),
            "grid": np.array(found.grid or (), np.int32),
            "whole": found.whole.astype(np.float16),
        }

    def _call(self, function: Callable[..., Result], source: object, photo: Photo) -> Result:
        self.check_weights()
        try:
            return function(source, **self.parameters)
        except (InputError, Cancelled, MemoryError):
            raise
        except Exception as error:  # it may be a plug-in's, and the user must learn whose
            raise self.fault(photo, f"{type(error).__name__}: {error}") from error


def _read_pixels(photo: Photo, longest_side: int) -> Array:
    try:
        return photo_pixels(photo, longest_side)
    except InputError as error:
        raise UnreadablePhoto(str(error)) from error


def _malformed(found: object, stored_as: type[np.generic]) -> str | None:
    """What is wrong with the result of `extract`, if anything."""
    if not isinstance(found, Descriptors):
        return f"it returned {type(found).__name__}, not Descriptors"
    kinds = dict.fromkeys(("positions", "sizes", "whole"), np.dtype(np.float16))
    for name, kind in (kinds | {"values": np.dtype(stored_as)}).items():
        if not _fits(getattr(found, name), kind.type):
            return f"{name} must be an array of finite numbers that {kind} can hold"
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
    """Whether this is an array of real numbers within the range of `kind`. NaN is not."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        return False
    limits: Any = np.iinfo(kind) if issubclass(kind, np.integer) else np.finfo(np.dtype(kind).name)
    lowest, highest = float(array.min(initial=0)), float(array.max(initial=0))
    return float(limits.min) <= lowest and highest <= float(limits.max)
