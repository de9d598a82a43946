"""Scalar quantisation of a photo's descriptors, to a few levels that the cache compresses well."""

import numpy as np

from nmfexplorer.runtime.arrays import Array, Arrays

_LARGEST_CODE = 127


def rounded(values: Array, step: float) -> Arrays:
    """Round each value's distance from its column's mean to `step` standard deviations."""
    values = values.astype(np.float32)
    means = (values.sum(axis=0) / max(len(values), 1)).astype(np.float16)
    centred = values - means
    spread = np.linalg.norm(centred) / np.sqrt(max(centred.size, 1))
    unit = np.float32(max(step * spread, np.abs(centred).max(initial=0) / _LARGEST_CODE) or 1)
    codes = np.rint(centred / unit).astype(np.int8)
    # Neighbouring patches may be so alike that their differences compress better. They wrap round.
    changes = np.diff(codes, axis=0, prepend=np.int8(0))
    smaller = np.abs(changes).sum(dtype=int) < np.abs(codes).sum(dtype=int)
    stored = {"changes": changes} if smaller else {"codes": codes}
    return stored | {"means": means, "unit": np.array(unit)}


def restored(stored: Arrays) -> Array:
    """Return the float32 values of `rounded`, whose arrays it takes out of `stored`."""
    codes = stored.pop("codes") if "codes" in stored else stored.pop("changes").cumsum(0, np.int8)
    return codes * stored.pop("unit") + stored.pop("means")
