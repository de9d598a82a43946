"""Feature types that can describe every pixel, so that their maps are as fine as the picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nmfexplorer.features.model import FeatureType
from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.runtime.arrays import Array

#: What is suggested for pictures that the models do not know.
COLOUR_FEATURES = "colour"


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseFeatureType(FeatureType):
    """A feature type whose cached descriptors are a sample of those of all the pixels.

    `describe_pixels` takes RGB pixels and returns height × width × values.
    """

    describe_pixels: Callable[[Array], Array]


def dense_type(names: Sequence[str]) -> DenseFeatureType | None:
    """Return the named feature type if it is dense and joined with no other."""
    kind = FEATURE_TYPES.get(names[0]) if len(names) == 1 else None
    return kind if isinstance(kind, DenseFeatureType) else None


def sampled(values: Array, shape: tuple[int, ...]) -> Array:
    """Return the values at the middle of each cell of a grid of (rows, columns).

    An average over the cell would invent values that lie between two neighbours.
    """
    import cv2

    return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)
