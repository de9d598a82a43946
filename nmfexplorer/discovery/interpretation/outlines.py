"""Where in a photo some words lie."""

from typing import NamedTuple

import numpy as np

from nmfexplorer.features.region_vectors import PARTS, SHOWN, RegionVectors
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas

#: Left, top, right and bottom, as fractions of a photo's width and height.
Box = tuple[float, float, float, float]

_SPECIFICITY = 0.3  # a vague word such as "solid" lies near the average word, and so fits anything
_KIND_HANDICAP, _FAINTEST = 1.0, -6.0  # in logits
# The water round a boat says "boat" too, so an outline keeps only the parts that are near the best.
_NEAR_BEST, _HEART = 1.5, 0.4
_BACKDROP_HANDICAP = 10.0  # for a thing, on a part that is surely stuff and has the whole frame
_CONTRAST = 0.1  # how much more a thing counts where it stands out from the rest of its photo
_WHOLE_PHOTO = 0.85


class WordFamilies(NamedTuple):
    """Some words, each followed by its kinds.

    A face and a shirt are parts of a person, though neither is best called one.
    """

    rows: Array
    starts: Array  # the row of each word itself

    def fits(self, parts: RegionVectors) -> Array:
        """Return photos × parts × words: how well each word, or any kind of it, fits each part."""
        handicaps = np.full(len(self.rows), _KIND_HANDICAP, np.float32)
        handicaps[self.starts] = 0
        fits = np.empty((*parts.areas.shape, len(self.starts)), np.float32)
        with single_threaded_blas():
            for block in parts.blocks(self.rows):
                members = parts.take(block).fits(self.rows) - handicaps
                fits[block] = np.maximum.reduceat(members, self.starts, axis=2)
        return fits


def favouring_specific(words: Array) -> Array:
    """Return the rows of rival words, with those of vague ones shortened."""
    lengths = np.linalg.norm(words, axis=1, keepdims=True)
    return words * (lengths / (lengths.mean() or 1)) ** _SPECIFICITY


def backdrop_handicaps(stuff: Array, part_map: Array) -> Array:
    """Return what to take from the fit of a thing in each part of one photo.

    `stuff` is parts × words: the fits of the words for water, sky and the like. A part that they
    explain and that reaches the frame is what lies round a thing.
    """
    rim = np.concatenate([part_map[0], part_map[-1], part_map[:, 0], part_map[:, -1]])
    framed = np.bincount(rim, minlength=PARTS) / len(rim)
    return _BACKDROP_HANDICAP * np.exp(stuff).sum(axis=1) * np.sqrt(framed)


def best_words(parts: RegionVectors, words: Array, things: Array, fits: Array | None) -> Array:
    """Return for each part of one photo the position of the word that fits it best.

    With the words' `fits` (parts × words), only one that is shown there counts, and a part with
    none gets -1.
    """
    (logits,) = parts.logits(favouring_specific(words))
    (areas,) = parts.areas
    overall = areas[areas > 0] @ logits[areas > 0]
    logits[:, things] += _CONTRAST * (logits - overall)[:, things]
    if fits is None:
        return logits.argmax(axis=1)
    shown = fits >= np.maximum(SHOWN, fits.max(axis=0) - _NEAR_BEST)
    return np.where(shown.any(axis=1), np.where(shown, logits, -np.inf).argmax(axis=1), -1)


def match_mask(fits: Array, part_map: Array) -> Array | None:
    """Return where a word with these `fits` lies, or else fits best; None if nowhere at all."""
    if fits.max() < _FAINTEST:
        return None
    least = max(fits.max() - _NEAR_BEST, min(SHOWN, fits.max() - _HEART))
    return (fits >= least)[part_map]


def surest_mask(fits: Array, part_map: Array) -> Array:
    """Return just the parts that fit a word best, which serve as examples of it."""
    return (fits >= fits.max() - _HEART)[part_map]


def match_box(fits: Array, part_map: Array) -> Box | None:
    """Return the box round the strongest piece of a match, or None if it is the whole photo."""
    import cv2

    mask = match_mask(fits, part_map)
    if mask is None or not 0 < mask.mean() <= _WHOLE_PHOTO:
        return None
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    strengths = np.bincount(pieces[mask], np.exp(fits - fits.max())[part_map[mask]])
    left, top, width, height = boxes[strengths.argmax(), :4].tolist()
    rows, columns = mask.shape
    return left / columns, top / rows, (left + width) / columns, (top + height) / rows
