"""Pillow images whose samples another library decodes, because Pillow would lose their depth."""

import math
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile

from nmfexplorer.formats.images.depth import eight_bit_picture
from nmfexplorer.runtime.arrays import Array


class SampleFile(ImageFile):
    """A file that is decoded to an array of any depth, and loads as an 8-bit picture."""

    highest: int | None = None  # the largest value that it can hold, if the type does not say
    sample_bytes = 0  # the size of the array, where the header tells it

    def samples(self) -> Array:
        """Return rows × columns × channels as they are stored."""
        raise NotImplementedError

    def picture(self) -> Image.Image:
        return _with_any_alpha(self.samples(), self.highest)

    def load(self) -> Any:
        if self._im is None:
            picture = self.picture()
            self.im, self._mode, self.palette = picture.im, picture.mode, picture.palette
        return Image.Image.load(self)


class NetpbmFile(SampleFile, PpmImageFile):
    """A PGM or PPM file. Pillow would cut colour to 8 bits, and scales other depths slowly."""

    def samples(self) -> Array:
        assert self.fp
        decoder, _, start, layout = self.tile[0]
        self.highest = layout[1] if isinstance(layout, tuple) else None
        deep = self.mode == "I" or (self.highest or 0) > 255
        dtype = np.dtype(">u2" if deep else "u1")
        shape = self.height, self.width, len(self.getbands())
        self.fp.seek(start)
        if decoder == "ppm_plain":
            return np.fromstring(self.fp.read(), dtype.char, sep=" ").reshape(shape)
        data = self.fp.read(math.prod(shape) * dtype.itemsize)
        return np.frombuffer(data, dtype).astype(dtype.char, copy=False).reshape(shape)


class PngFile(PngImageFile):
    """A PNG file, which knows whether it has 16 bits. Of colour, Pillow loads only the upper 8."""

    def _open(self) -> None:
        super()._open()
        self.is_deep = any(str(tile.args).endswith(";16B") for tile in self.tile)

    def picture(self) -> Image.Image:
        samples = imagecodecs.png_decode(Path(str(self.filename)).read_bytes())
        return _with_any_alpha(np.atleast_3d(samples))


def _with_any_alpha(samples: Array, highest: int | None = None) -> Image.Image:
    if samples.shape[2] in (2, 4):
        return eight_bit_picture(samples[..., :-1], samples[..., -1], highest)
    return eight_bit_picture(samples, None, highest)
