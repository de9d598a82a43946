"""The one rule that takes samples of any depth and range, grey or colour, to 8 bits."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from nmfexplorer.runtime.arrays import Array

_SAMPLES_AT_ONCE = 1 << 20
_MOST_STRAYS = 0.005  # the share of samples at either end that can be hot or dead pixels
_OVERSHOOT = 0.1  # resampling and subtracting a dark frame leave values just outside the range
_LEAST_REACH, _LEAST_SPAN = 0.25, 0.1  # the shares of a usual range that a picture in it takes up
_NO_DATA = np.float64(1e30)


def eight_bit_picture(
    colours: Array, alpha: Array | None = None, highest: int | None = None
) -> Image.Image:
    """Return rows × columns × 1, 3 or 4 samples as L, RGB or CMYK, or with alpha as LA or RGBA.

    `highest` is the largest value that the file can hold, if its type does not say.
    """
    levels = eight_bits(colours, highest)
    grey = levels.shape[2] == 1
    mode = "L" if grey else "RGB" if levels.shape[2] == 3 else "CMYK"
    picture = Image.frombytes(mode, levels.shape[1::-1], np.ascontiguousarray(levels).data)
    if alpha is not None:
        picture = picture.convert("RGB") if mode == "CMYK" else picture
        opaque = _white(float(np.nanmax(alpha)), alpha.dtype, highest)
        picture.putalpha(Image.fromarray(_scaled(alpha, 0, opaque)))
    return picture


def eight_bits(samples: Array, highest: int | None = None) -> Array:
    """Return the samples as uint8. All channels are scaled alike, so that colours keep their hue.

    Samples of up to 8 bits keep their scale. Deeper ones take the usual range that they fit, such
    as 0 to 1 or 0 to 4,095, or else are stretched from their darkest to their brightest.
    """
    if samples.dtype.kind in "ub" and samples.itemsize == 1:
        return _scaled(samples, 0, min(highest or 255, 255))
    darkest, brightest = _extremes(samples)
    usual: list[tuple[float, float]] = [(0, _white(brightest, samples.dtype, highest))]
    if samples.dtype.kind == "i":
        usual.append((np.iinfo(samples.dtype).min, np.iinfo(samples.dtype).max))
    for black, white in usual:
        low, high = ((value - black) / (white - black) for value in (darkest, brightest))
        if low >= -_OVERSHOOT and high >= _LEAST_REACH and high - low >= _LEAST_SPAN:
            return _scaled(samples, black, white)
    return _scaled(samples, *((darkest, brightest) if darkest < brightest else usual[0]))


def _white(brightest: float, dtype: np.dtype, highest: int | None) -> float:
    """Return the top of the depth in use: a 12-bit sensor fills little of a 16-bit file."""
    if dtype.kind == "f":
        brightest /= 1 + _OVERSHOOT
        if brightest <= 1:
            return 1.0
    bits = max(8, int(max(brightest, 0)).bit_length())
    top = np.iinfo(dtype).max if dtype.kind in "iu" else math.inf
    return min(2.0 ** (bits + bits % 2) - 1, highest or top)


def _scaled(samples: Array, black: float, white: float) -> Array:
    if samples.dtype == np.uint8 and (black, white) == (0, 255):
        return samples
    levels = np.empty(samples.shape, np.uint8)
    for rows in _bands(samples):
        with np.errstate(over="ignore", invalid="ignore"):
            values = (_floats(samples[rows]) - black) * (255 / (white - black))
        levels[rows] = np.fmax(values, 0).clip(max=255).round()  # NaN becomes black
    return levels


def _extremes(samples: Array) -> tuple[float, float]:
    """Return the darkest and the brightest value, leaving out gaps and stray pixels.

    A value counts if a square of four pixels reaches it, or more than a few lone pixels do. The
    top of the type marks faulty pixels, even in clusters: a real highlight has a bright rim too.
    """
    step = math.ceil(math.sqrt(samples.size / _SAMPLES_AT_ONCE))
    some = _without_gaps(samples[::step, ::step])
    if np.isnan(some).all():
        return 0.0, 0.0
    darkest = np.nanquantile(some, _MOST_STRAYS, method="higher")
    brightest = np.nanquantile(some, 1 - _MOST_STRAYS, method="lower")
    for rows in _bands(samples):
        band = _without_gaps(samples[rows.start : rows.stop + 1])
        darkest = np.fmin.reduce(_of_squares(np.maximum, band), None, initial=darkest)
        if samples.dtype.kind != "f":
            band = np.where(band == np.iinfo(samples.dtype).max, darkest, band)
        brightest = np.fmax.reduce(_of_squares(np.minimum, band), None, initial=brightest)
    return float(darkest), float(brightest)


def _of_squares(choose: np.ufunc, values: Array) -> Array:
    pairs = choose(values[1:], values[:-1])
    return np.asarray(choose(pairs[:, 1:], pairs[:, :-1]))


def _without_gaps(samples: Array) -> Array:
    """Return the samples with NaN for the extreme values by which maps mark their gaps."""
    if samples.dtype.kind == "u":
        return samples
    if samples.dtype.kind == "i":
        return np.where(samples > np.iinfo(samples.dtype).min, _floats(samples), np.nan)
    return np.where(np.abs(samples) < _NO_DATA, _floats(samples), np.nan)


def _floats(samples: Array) -> Array:
    return samples.astype(np.result_type(samples.dtype, np.float32))


def _bands(samples: Array) -> Iterator[slice]:
    """Yield a few rows at a time, so that a huge picture is never held as floats."""
    count = max(_SAMPLES_AT_ONCE // samples[0].size, 1)
    return (slice(start, start + count) for start in range(0, len(samples), count))
