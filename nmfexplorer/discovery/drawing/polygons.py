"""The connected regions of a mask, as polygons."""

from collections.abc import Iterator

import cv2
import numpy as np

from nmfexplorer.runtime.arrays import Array

#: A region, or a hole in one, that covers less of the photo than this is a speck.
LEAST_AREA = 0.001
_TOLERANCE = 0.75  # pixels


def polygons(mask: Array) -> Iterator[Array]:
    """Return a polygon for each connected region, leaving out specks.

    Each is points × (x, y), as fractions of the width and height.

    Neither COCO nor YOLO has holes, so each is joined to its border by a seam of no width.
    """
    least = LEAST_AREA * mask.size
    # Contours pass through the centres of pixels. Those of half-pixels round to the corners.
    doubled = cv2.resize(mask.astype(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    corners = [(contour + 1) // 2 for contour in contours]
    rings = {n: _simplified(c) for n, c in enumerate(corners) if cv2.contourArea(c) >= least}
    for number, ring in rings.items():
        if tree[0, number, 3] < 0:
            for hole in (rings[other] for other in rings if tree[0, other, 3] == number):
                ring = _joined(ring, hole)
            yield ring / mask.shape[::-1]


def _simplified(contour: Array) -> Array:
    fewer = cv2.approxPolyDP(contour, _TOLERANCE, closed=True)
    return (fewer if len(fewer) >= 3 else contour)[:, 0]


def _joined(ring: Array, hole: Array) -> Array:
    gaps = np.square(ring[:, None] - hole).sum(axis=2)
    outer, inner = np.unravel_index(gaps.argmin(), gaps.shape)
    return np.vstack([ring[: outer + 1], hole[inner:], hole[: inner + 1], ring[outer:]])
