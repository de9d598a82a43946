"""One picture of a basis: its best segments, and under them a row each of typical and weak ones."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.montage import montage
from nmfexplorer.discovery.members import Members
from nmfexplorer.runtime.arrays import Array

_COLUMNS = 5
_LINE, _LETTERS = 28, 16  # pixels


def basis_sheet(photos: Sequence[Photo], members: Members) -> Array:
    """Return an RGB picture, with a last line that says how common the basis is."""
    parts = [montage(photos, members.best, columns=_COLUMNS)]
    width = parts[0].shape[1]
    for title, segments in (("Typical", members.typical), ("Weak", members.weak)):
        if segments:
            parts += _line(title, width), montage(photos, segments[:_COLUMNS], columns=_COLUMNS)
    mixture = " A mixture." if members.is_mixture else ""
    parts.append(_line(f"Found in {members.extent}. The best are at the top.{mixture}", width))
    return np.vstack(parts)


def _line(text: str, width: int) -> Array:
    strip = Image.new("RGB", (width, _LINE), "white")
    font = ImageFont.load_default(_LETTERS)
    ImageDraw.Draw(strip).text((4, (_LINE - _LETTERS) // 2), text, "black", font)
    return np.asarray(strip)
