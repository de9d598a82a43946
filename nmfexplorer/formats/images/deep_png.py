"""A fast decoder for masks in 16-bit RGBA PNG, as ImageMagick writes them.

Pillow undoes PNG's row filters a byte at a time, which makes these eight-byte pixels by far the
slowest part of opening a collection. In a mask nearly every pixel repeats a neighbour, and can
be copied whole.
"""

import struct

import numba
import numpy as np
from zlib_ng import zlib_ng

from nmfexplorer.runtime.arrays import Array

_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4
_SIGNATURE_BYTES = 8


def decode(png: bytes, width: int, height: int) -> Array:
    """Rows × columns int64, each holding a pixel's eight bytes. The file is not interlaced."""
    stride = 1 + 8 * width
    lines = zlib_ng.decompressobj().decompress(_image_data(png), stride * height)
    if len(lines) < stride * height:
        raise ValueError("the file is truncated")
    filters = np.frombuffer(lines, np.uint8)[::stride].copy()
    if filters.max() > _PAETH:
        raise ValueError("unknown row filter")
    pixels = np.ndarray((height, width), np.int64, lines, 1, (stride, 8)).copy()
    _unfilter(pixels, filters)
    return pixels


def to_rgb(pixels: Array) -> Array:
    """The high byte of each colour channel, which is what Pillow keeps."""
    return np.ascontiguousarray(pixels)[..., None].view(np.uint8)[..., 0:6:2]


def _image_data(png: bytes) -> bytes:
    pieces, offset = [], _SIGNATURE_BYTES
    while offset + 8 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, offset)
        if kind == b"IDAT":
            pieces.append(png[offset + 8 : offset + 8 + length])
        offset += length + 12
    return b"".join(pieces)


@numba.njit(nogil=True, cache=True)
def _unfilter(pixels: Array, filters: Array) -> None:
    for y in range(pixels.shape[0]):
        kind = filters[y]
        left = corner = 0
        for x in range(pixels.shape[1] if kind else 0):
            residual = pixels[y, x]
            up = pixels[y - 1, x] if y else 0
            if kind == _SUB or (kind == _PAETH and up == corner):
                pixel = left
            elif kind == _UP or (kind == _PAETH and left == corner):
                pixel = up
            else:
                pixel = _predicted(kind, left, up, corner)
            if residual:  # add byte to byte, with no carry between them
                low = 0x7F7F7F7F7F7F7F7F
                pixel = ((pixel & low) + (residual & low)) ^ ((pixel ^ residual) & ~low)
            pixels[y, x] = pixel
            left, corner = pixel, up


@numba.njit(nogil=True, cache=True)
def _predicted(kind: int, left: int, up: int, corner: int) -> int:
    pixel = 0
    for shift in range(0, 64, 8):
        a, b, c = left >> shift & 255, up >> shift & 255, corner >> shift & 255
        from_a, from_b, from_c = abs(b - c), abs(a - c), abs(a + b - 2 * c)
        if kind == _AVERAGE:
            byte = (a + b) >> 1
        elif from_a <= from_b and from_a <= from_c:
            byte = a
        else:
            byte = b if from_b <= from_c else c
        pixel |= byte << shift
    return pixel
