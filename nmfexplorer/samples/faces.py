"""Painted faces that are lined up, so that NMF of their pixels can find eyes, brows and mouths."""

import cv2
import numpy as np

from nmfexplorer.runtime.arrays import Array

ROWS, COLUMNS = 48, 40
_FINENESS = 4  # they are painted this much larger, for smooth edges
_SUBPIXEL_BITS = 4


def paint_face(number: int) -> Array:
    """Return a grey face, as uint8 of `ROWS` × `COLUMNS`. The same number gives the same face."""
    between = np.random.default_rng(number).uniform
    canvas = np.full((ROWS * _FINENESS, COLUMNS * _FINENESS), between(10, 40), np.uint8)
    middle = COLUMNS / 2 + between(-0.4, 0.4)

    def oval(
        x: float,
        y: float,
        size: tuple[float, float],
        grey: float,
        *,
        tilt: float = 0,
        arc: tuple[int, int] = (0, 360),
        line: float = 0,
    ) -> None:
        """Paint an oval, or with a `line` width its outline. x is measured from the middle."""
        scale = _FINENESS << _SUBPIXEL_BITS
        centre = round((middle + x) * scale), round(y * scale)
        radii = round(size[0] * scale), round(size[1] * scale)
        width = round(line * _FINENESS) or cv2.FILLED
        cv2.ellipse(canvas, centre, radii, tilt, *arc, (grey,), width, cv2.LINE_AA, _SUBPIXEL_BITS)

    skin, hair, across = between(125, 215), between(25, 110), between(13.5, 16)
    oval(0, between(19, 25), (across + between(1, 3), 20), hair)
    oval(0, 46, (7, 8), 0.65 * skin)
    oval(0, 25, (across, between(18.5, 21)), skin)
    oval(between(-5, 5), 5, (13, between(3, 9)), hair, tilt=between(-18, 18))
    if between() < 0.25:
        oval(0, 34, (across - 3, 11), between(0.4, 0.7) * skin, arc=(0, 180))

    apart, level, opening = between(6, 7.2), between(21, 22.5), between(0.9, 2.2)
    gaze, has_glasses = between(-1, 1), between() < 0.2
    brow, slant, bushiness = between(3.2, 5), between(-14, 14), between(0.5, 1.4)
    for side in (-1, 1):
        x = side * apart
        oval(x, level, (3.1, opening), 245)
        oval(x + gaze, level, (1.4, min(opening, 1.5)), 20)
        oval(x, level - brow, (3.8, bushiness), 0.5 * hair, tilt=side * slant)
        if has_glasses:
            oval(x, level, (5, 3.8), 35, line=0.8)

    nose = between(28.5, 31)
    oval(0, nose - 3, (1.3, 4), min(1.15 * skin, 255))
    oval(0, nose, (between(2, 3.4), 1.4), 0.5 * skin, arc=(0, 180), line=0.9)

    mouth, lips = between(34.5, 36.5), (between(4, 7.5), between(0.3, 4))
    oval(0, mouth, lips, 0.25 * skin, arc=(0, 180), line=1.3)
    if between() < 0.4:
        oval(0, mouth, (lips[0] - 0.6, 0.8 * lips[1]), 240, arc=(0, 180))

    small = cv2.resize(canvas, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    # Without uneven light, all the skin would vary as one, and sparse bases would be speckles.
    patches = between(0.8, 1.2, (6, 5))
    light = cv2.resize(patches, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
    return np.clip(small * light, 0, 255).astype(np.uint8)
