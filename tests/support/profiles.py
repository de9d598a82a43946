"""Small ICC profiles, written from the specification (ICC.1:2001-04)."""

import itertools
import struct

import numpy as np

_D50 = (0.9642, 1.0, 0.8249)
# Linear RGB → XYZ under D50; each row is a primary.
SRGB = np.array([[0.4361, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]])
ADOBE = np.array([[0.6097, 0.3111, 0.0195], [0.2053, 0.6257, 0.0609], [0.1492, 0.0632, 0.7446]])


def rgb_profile(primaries=ADOBE, gamma=2.2):
    tags = {f"{name}XYZ": _xyz(row) for name, row in zip("rgb", primaries, strict=True)}
    return _profile(b"mntrRGB XYZ ", tags | {f"{name}TRC": _curve(gamma) for name in "rgb"})


def grey_profile(gamma):
    return _profile(b"mntrGRAYXYZ ", {"kTRC": _curve(gamma)})


def cmyk_profile():
    """Of inks that are all grey: any one of them at full strength gives L* = 50 or less."""
    corners = itertools.product((0, 1), repeat=4)
    table = bytes(n for inks in corners for n in (255 >> sum(inks), 128, 128))
    ramp = bytes(range(256))
    lut = b"mft1\0\0\0\0\4\3\2\0" + _fixed(np.eye(3).ravel()) + ramp * 4 + table + ramp * 3
    return _profile(b"prtrCMYKLab ", {"A2B0": lut})


def srgb_encoded(linear):
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def adobe_to_srgb(pixels):
    return srgb_encoded((pixels / 255) ** 2.2 @ ADOBE @ np.linalg.inv(SRGB))


def _fixed(numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def _xyz(numbers):
    return b"XYZ \0\0\0\0" + _fixed(numbers)


def _curve(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH2x", 1, round(gamma * 256))


def _profile(kind, tags):
    tags = tags | {"wtpt": _xyz(_D50)}
    table, body = struct.pack(">I", len(tags)), b""
    start = 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name.encode(), start + len(body), len(content))
        body += content
    header = struct.pack(">I4xI12s12x4s28x", start + len(body), 0x02100000, kind, b"acsp")
    return (header + _fixed(_D50)).ljust(128, b"\0") + table + body
