"""What a picture's pixels say of it: whether it could be a mask, and which values it holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from nmfexplorer.formats.images.pixels import (
    SOFTWARE,
    UnreadableImage,
    open_image,
    orientation_of,
    oriented_size,
)
from nmfexplorer.formats.images.samples import SampleFile
from nmfexplorer.formats.images.signature import SIGNATURE, signatures_in
from nmfexplorer.runtime.arrays import Array

_MOST_VALUES = 4096
_FEW_VALUES = 16  # no photo has so few, however they are scattered
_LEAST_BLENDS = 4
_LEAST_FLAT = 0.6  # the share of a mask's pixels that equal their neighbours
_LEAST_SOLID = 0.2  # the same share among the pixels of one class; a square of four has 0.25
_MOST_BLENDED = 0.25  # the share of a mask that smoothed edges can take up
_WIDEST_EDGE = 8  # in pixels, between several classes
_MOST_IN_PATCHES = 0.02  # the share of blends that can lie deeper, where edges meet
_LEAST_LIKENESS_OF_A_COPY = 0.8  # the correlation of two pictures' brightness
_DARK, _LIGHT = 32, 224
_WHITE, _GREY_STEP = 0xFFFFFF, 0x010101


class Survey(NamedTuple):
    """A picture's content as a mask. It is cached as JSON, so its sequences are lists."""

    size: list[int]  # upright
    #: For each pixel value: itself, then the index and the colour that it stands for, or None.
    values: list[list[Any]]
    solid: list[int]  # if edges are smoothed, the values of the classes; the others are blends
    is_mask: bool
    is_flat: bool  # most pixels equal their neighbours
    on_white: bool  # as a drawing or a page is
    is_ours: bool  # this app wrote it

    def solid_values(self) -> list[list[Any]]:
        """Return the rows of `values` for the classes. A small blurred spot may lack pure white."""
        rows = {row[0]: row for row in self.values}
        return [rows.get(value) or _described(value, value > 255, None) for value in self.solid]


def survey_picture(file: Path) -> Survey | str:
    """Return what the picture holds, or the reason why it cannot be read."""
    try:
        with open_image(file) as image:
            return _survey(image)
    except UnreadableImage as error:
        return error.reason


def _survey(image: Image.Image) -> Survey:
    values, is_colour = pixel_values(image)
    size = list(oriented_size(image.size, orientation_of(image)))
    palette = image.getpalette() if image.mode == "P" else None
    is_lossy, is_ours = image.format == "JPEG", image.info.get("Software") == SOFTWARE
    counts = _counts(values)
    flat = _flat(values)
    is_flat = bool(flat.sum() >= _LEAST_FLAT * flat.size)
    described = {value: _described(value, is_colour, palette) for value in counts}
    in_palette = bool(palette) and any(rgb != n * _GREY_STEP for n, _, rgb in described.values())
    solid = _classes(values, flat, counts, is_lossy, in_palette) if is_flat and counts else None
    if solid is None and 0 < len(counts) <= _FEW_VALUES and not is_lossy:
        solid = []
    ground = described[max(counts, key=counts.__getitem__)][2] if counts else None
    on_white = ground is not None and min(ground.to_bytes(3)) >= _LIGHT
    kept = [] if solid is None else list(described.values())
    return Survey(size, kept, solid or [], solid is not None, is_flat, on_white, is_ours)


def pixel_values(image: Image.Image) -> tuple[Array, bool]:
    """Return a number for each pixel as stored, and whether it is 0xRRGGBB and not an index."""
    if isinstance(image, SampleFile) and (image.format == "PPM" or (image.highest or 256) > 255):
        samples = image.samples()  # loading would scale them
        if samples.dtype == np.uint16 and samples.shape[2] > 1:
            image = Image.fromarray((samples[..., :4] >> 8).astype(np.uint8))
        elif samples.shape[2] == 1 and (samples == np.floor(samples)).all():
            return samples[..., 0].astype(np.int32), False
    image.load()
    if image.mode.startswith("I"):
        return np.asarray(image, np.int32), False
    if image.has_transparency_data and (values := _painted_on_nothing(image)) is not None:
        return values, True
    if Image.getmodebase(image.mode) in ("L", "P"):
        return np.asarray(image if image.mode == "P" else image.convert("L")), False
    return _colour_codes(image), True


def sharpened(values: Array, solid: Sequence[int]) -> Array:
    """Return the values with each blend replaced by the class that it is nearest to."""
    from scipy.ndimage import distance_transform_edt

    if list(solid) in ([0, 255], [0, _WHITE]):
        return np.where(values > solid[1] // 2, solid[1], 0)
    blended = ~np.isin(values, solid)
    nearest = distance_transform_edt(blended, return_distances=False, return_indices=True)
    return np.asarray(values[tuple(nearest)])


def _painted_on_nothing(image: Image.Image) -> Array | None:
    """Return the values with 0 where the picture is transparent, or None if that adds nothing."""
    rgba = image.convert("RGBA")
    alpha = np.asarray(rgba.getchannel("A"))
    if alpha.min() == alpha.max():
        return None
    if image.mode == "P" and not alpha[np.asarray(image) == 0].any():
        return None  # its indices already give the background 0
    codes = _colour_codes(rgba)
    visible = codes[alpha > 0]
    if visible.min() != visible.max():
        return None if image.mode == "P" else np.where(alpha > 0, codes, 0)
    paint = int(visible[0]) or _WHITE  # black would be the background
    return np.where(alpha > alpha.max() // 2, np.int32(paint), np.int32(0))


def _colour_codes(image: Image.Image) -> Array:
    packed = (image if image.mode == "RGB" else image.convert("RGB")).tobytes("raw", "BGRX")
    return np.frombuffer(packed, "<i4").reshape(image.height, image.width) & _WHITE


def _counts(values: Array) -> dict[int, int]:
    """Return the number of pixels of each value, or nothing if a mask cannot have so many."""
    if not values.size:
        return {}
    counted = Image.fromarray(np.atleast_2d(values)).getcolors(_MOST_VALUES) or ()
    return {value: count for count, value in counted}  # type: ignore[misc]


def _flat(values: Array) -> Array:
    """Return which pixels are the corner of a square of four equal ones."""
    corner = values[:-1, :-1]
    return np.asarray(
        (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    )


def _classes(
    values: Array, flat: Array, counts: dict[int, int], is_lossy: bool, in_palette: bool
) -> list[int] | None:
    """Return the classes of a smoothed mask, nothing for a sharp one, and None for a photo.

    A class fills areas. The blends that smoothing leaves are many, and lie only in thin lines.
    """
    flat_counts = _counts(values[:-1, :-1][flat])
    solid = {value for value, count in flat_counts.items() if count >= _LEAST_SOLID * counts[value]}
    few_blends = len(counts) - len(solid) < max(_LEAST_BLENDS, 1.5 * len(solid))
    if len(counts) <= 2 or (few_blends and not is_lossy):
        return []
    white = _WHITE if max(counts) > 255 else 255
    if not in_palette and _is_black_and_white(counts, solid, white):
        return [0, white]
    if is_lossy or len(solid) < 2:
        return None
    from scipy.ndimage import minimum_filter

    blended = ~np.isin(values, list(solid))
    in_patches = minimum_filter(blended, _WIDEST_EDGE + 1).sum()
    is_thin = in_patches <= _MOST_IN_PATCHES * blended.sum() and blended.mean() <= _MOST_BLENDED
    return sorted(solid) if is_thin else None


def _is_black_and_white(counts: dict[int, int], solid: set[int], white: int) -> bool:
    """Return whether the values are greys, and those between black and white only form edges."""
    dark = light = between = solid_between = 0
    for value, count in counts.items():
        grey, tint = divmod(value, white // 255)
        if tint or grey < 0:
            return False
        if grey < _DARK:
            dark += count
        elif grey >= _LIGHT:
            light += count
        else:
            between += count
            solid_between += count if value in solid else 0
    only_edges = between <= min(3 * dark, 3 * light, _MOST_BLENDED * (dark + between + light))
    return light > 0 and only_edges and 10 * solid_between <= between


def _described(value: int, is_colour: bool, palette: list[int] | None) -> list[Any]:
    if is_colour:
        grey, tint = divmod(value, _GREY_STEP)
        return [value, None if tint else grey, value]
    if palette and value < 256:
        return [value, value, int.from_bytes(palette[3 * value : 3 * value + 3])]
    return [value, value, value * _GREY_STEP if 0 <= value < 256 else None]


def likeness_of(file: Path) -> list[Any] | str:
    """Return a picture's sides, whether it has a mask's content, and its brightness in a grid."""
    try:
        with open_image(file) as image:
            signature = np.frombuffer(signatures_in(image)[0], SIGNATURE)[0]
    except UnreadableImage as error:
        return error.reason
    survey = survey_picture(file)
    is_mask = isinstance(survey, Survey) and survey.is_mask
    return [sorted(signature["size"].tolist()), is_mask, signature["brightness"].ravel().tolist()]


def could_outline(mask: object, photo: object) -> bool:
    """Return whether two results of `likeness_of` can be those of a mask and of its photo."""
    if not isinstance(mask, list) or not isinstance(photo, list):
        return False
    (mask_sides, _, mask_grid), (photo_sides, photo_is_drawn, photo_grid) = mask, photo
    with np.errstate(invalid="ignore"):  # an empty mask is like nothing
        is_copy = np.corrcoef(mask_grid, photo_grid)[0, 1] >= _LEAST_LIKENESS_OF_A_COPY
    return mask_sides == photo_sides and not photo_is_drawn and not is_copy
