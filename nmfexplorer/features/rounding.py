"""Lossy coding of one photo's vectors, as small integers that the cache compresses well."""

import numpy as np

from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.pool import single_threaded_blas

_LARGEST_CODE = 127
_ITERATIONS = 2
_RIDGE = 1e-4  # since two components may be rounded to the same
_WEAKEST = 1e-13  # of the largest eigenvalue; anything less is the rounding noise of float32


def rounded(values: Array, step: float) -> Arrays:
    """Round each value's distance from its column's mean to `step` standard deviations."""
    values = values.astype(np.float32)
    means = _column_means(values).astype(np.float16)
    centred = values - means
    codes, unit = _in_steps(centred, step * _spread(centred))
    # Neighbouring patches may be so alike that their differences compress better. They wrap round.
    changes = np.diff(codes, axis=0, prepend=np.int8(0))
    smaller = np.abs(changes).sum(dtype=int) < np.abs(codes).sum(dtype=int)
    stored = {"changes": changes} if smaller else {"codes": codes}
    return stored | {"means": means, "unit": unit}


def low_rank(values: Array, step: float, rank: int) -> Arrays:
    """Code the rows by up to `rank` of their own principal components.

    A photo shows few things, so its vectors lie near a small subspace. The components and each
    row's coordinates are both rounded to `step` standard deviations of the values.
    """
    values = values.astype(np.float32)
    mean_codes, mean_unit = _in_steps(_column_means(values))
    centred = values - mean_codes * mean_unit
    wanted = step * _spread(centred)
    with single_threaded_blas():
        scaled = _principal_components(centred, rank)
        steps = np.maximum(np.abs(scaled).max(axis=1, keepdims=True) / _LARGEST_CODE, wanted)
        components = np.rint(scaled / steps).astype(np.int8)
        components = components[components.any(axis=1)]
        # Fitting to the rounded components makes up for some of their error.
        directions = _directions(components)
        overlaps = directions @ directions.T + _RIDGE * np.eye(len(directions), dtype=np.float32)
        coordinates, unit = _in_steps(np.linalg.inv(overlaps) @ (directions @ centred.T), wanted)
    return {
        "coordinates": coordinates,
        "components": components,
        "means": mean_codes,
        "units": np.array([unit, mean_unit]),
    }


def restored(stored: Arrays) -> Array:
    """Return the float32 values of `rounded` or `low_rank`, and take their arrays from `stored`."""
    if "components" in stored:
        unit, mean_unit = stored.pop("units")
        coordinates = stored.pop("coordinates") * unit
        with single_threaded_blas():
            centred = coordinates.T @ _directions(stored.pop("components"))
        return centred + stored.pop("means") * mean_unit
    codes = stored.pop("codes") if "codes" in stored else stored.pop("changes").cumsum(0, np.int8)
    return codes * stored.pop("unit") + stored.pop("means")


def _in_steps(values: Array, step: float = 0.0) -> tuple[Array, Array]:
    """Return the values as int8 multiples of a unit, and that unit: `step`, or more if need be."""
    unit = np.float32(max(step, np.abs(values).max(initial=0) / _LARGEST_CODE) or 1)
    return np.rint(values / unit).astype(np.int8), np.array(unit)


def _column_means(values: Array) -> Array:
    return values.sum(axis=0) / max(len(values), 1)


def _spread(centred: Array) -> float:
    return float(np.linalg.norm(centred) / np.sqrt(max(centred.size, 1)))


def _directions(components: Array) -> Array:
    floats = components.astype(np.float32)
    return floats / np.sqrt(np.vecdot(floats, floats))[:, None]


def _principal_components(centred: Array, rank: int) -> Array:
    """Return the leading right singular vectors as rows, each times its singular value.

    Subspace iteration takes a tenth of the time of a whole decomposition.
    """
    spread = _spread(centred) or 1
    centred = centred / np.float32(spread)
    count = min(rank, *centred.shape)
    basis = (np.random.default_rng(0).random((count, len(centred)), np.float32) - 0.5) @ centred
    for _ in range(_ITERATIONS):
        stretched = (basis @ centred.T @ centred).astype(np.float64)
        powers, mixing = np.linalg.eigh(stretched @ stretched.T)
        kept = np.flatnonzero(powers > _WEAKEST * powers.max(initial=0))[::-1]
        basis = ((mixing[:, kept] / np.sqrt(powers[kept])).T @ stretched).astype(np.float32)
    return basis * (spread * powers[kept, None] ** 0.25)
