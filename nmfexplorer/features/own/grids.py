"""A photo's grid of patch features: its checks, its descriptors and its vector for the photo."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.model import Descriptors, Summary, on_grid
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit

MOST_VALUES = 8192
_MOST_CELLS = 4096  # a photo's regions are made of far fewer pieces
_COMPARED_CELLS = 600
# These four are logarithms of the ratio of two sides.
_FITS, _FITS_WORSE = 0.15, 0.25
_USUAL, _LONGEST = math.log(1.55), math.log(2)


def checked_grid(given: Any, photo: Photo) -> Array:
    """Return rows × columns × values as float32. Raises `InputError` for anything else."""
    grid = np.asarray(given)
    subject = f"The grid of {photo.path}"
    if grid.dtype.kind not in "biuf":
        raise InputError(f"{subject} holds {grid.dtype}, not numbers. Give an array of numbers.")
    if grid.ndim == 4 and len(grid) == 1:  # a batch of one
        grid = grid[0]
    if grid.ndim != 3 or not grid.size:
        raise InputError(
            f"{subject} has shape {grid.shape}, and needs rows × columns × values. For a list of "
            "tokens, leave out any class tokens and reshape the rest."
        )
    if grid.shape[2] > MOST_VALUES:
        raise InputError(
            f"{subject} has {grid.shape[2]:,} values a patch. Use at most {MOST_VALUES:,}."
        )
    with np.errstate(over="ignore"):
        grid = grid.astype(np.float32)
    if not np.isfinite(grid).all():
        raise InputError(f"{subject} holds NaN or infinite values. Compute it again without them.")
    return grid


def grid_descriptors(grid: Array) -> Descriptors:
    return on_grid(_coarse(grid), cells_across=2)


def described_grids(
    photos: Sequence[Photo], grids: Iterable[Any]
) -> Iterator[tuple[Photo, Descriptors]]:
    """Yield each photo with the descriptors of its grid, which is checked.

    One shape may mislead, so grids are refused as having their values first only if most look so.
    That is judged at the end, or at the first change of depth, which it would explain.
    """
    suspects: list[str] = []
    depths = set()
    for count, (photo, given) in enumerate(zip(photos, grids, strict=True), 1):
        grid = checked_grid(given, photo)
        depths.add(grid.shape[2])
        if _has_values_first(grid.shape, photo):
            suspects.append(f"The grid of {photo.path} has shape {grid.shape}")
        if (count == len(photos) or len(depths) > 1) and 2 * len(suspects) > count:
            raise InputError(
                f"{suspects[0]}, which looks like values × rows × columns. Put the values last, as "
                "np.moveaxis(grid, -3, -1) does."
            )
        yield photo, grid_descriptors(grid)


def grid_summary(depth: int) -> Summary:
    """Return the summary of grids with this many values a patch."""
    return Summary(4 * depth, _summarise)


def _summarise(found: Descriptors, **parameters: object) -> Array:
    """Return statistics of the patches, weighted as DINOv2's are."""
    patches = found.values
    directions = unit(patches)
    cosines = directions @ directions[:: math.ceil(len(patches) / _COMPARED_CELLS)].T
    # Patches with many like them count less, so that a small subject holds its own against sky.
    crowding = np.maximum(np.square(np.square(np.maximum(cosines, 0))).sum(axis=1), 1)
    extremes = np.concatenate([patches.max(axis=0), patches.min(axis=0)])
    parts = (0.65, (1 / crowding) @ patches), (2.2, extremes), (1.5, patches.std(axis=0))
    return np.concatenate([weight * unit(part) for weight, part in parts])


def _has_values_first(shape: tuple[int, ...], photo: Photo) -> bool:
    """Return whether the last two sides are likelier than the first two to be rows and columns.

    A grid has about the photo's proportions, or is square, or has another photo's proportions.
    """
    own = math.log(photo.height / photo.width)
    first, last = math.log(shape[0] / shape[1]), math.log(shape[1] / shape[2])
    first_misfit, last_misfit = (min(abs(each), abs(each - own)) for each in (first, last))
    if shape[2] == 1 or first_misfit < last_misfit + _FITS_WORSE:
        return False
    follows_photo = abs(last - own) < _FITS < abs(own)
    return follows_photo or (last_misfit < _LONGEST and first_misfit > _USUAL)


def _coarse(grid: Array) -> Array:
    """Return the grid, averaged down if it has very many cells."""
    scale = math.sqrt(_MOST_CELLS / math.prod(grid.shape[:2]))
    if scale >= 1:
        return grid
    from skimage.transform import resize_local_mean

    shape = tuple(max(int(side * scale), 1) for side in grid.shape[:2])
    return resize_local_mean(grid, shape, preserve_range=True, channel_axis=2).astype(np.float32)
