"""TIFF files: tifffile decodes the samples, and this module says which colours they stand for."""

import itertools
import math
from typing import IO

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from nmfexplorer.formats.images.depth import eight_bit_picture
from nmfexplorer.formats.images.encoded import tiff_tags
from nmfexplorer.formats.images.samples import SampleFile
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.limits import MAX_PIXELS

_CHANNELS: dict[int, int] = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR), 3),
    **dict.fromkeys((PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_SAMPLES = 5 * MAX_PIXELS  # CMYK with alpha
_MOST_PREVIEWS = 32
# tifffile would read every page of these microscopes' files on opening, or the files beside them.
_AS_PLAIN_TIFF = dict.fromkeys(("is_lsm", "is_scanimage", "is_ndpi"), False)
# The axes that libtiff flips for each orientation.
_FLIPPED = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


class TiffFile(SampleFile, TiffImagePlugin.TiffImageFile):
    """The first full picture of a TIFF file, not yet turned. Pillow reads only its metadata."""

    def _open(self) -> None:
        assert self.fp
        self.tag_v2 = tiff_tags(self.fp)
        self.fp.seek(0)
        tiff = tifffile.TiffFile(self.fp, **_AS_PLAIN_TIFF)  # type: ignore[arg-type]
        self._page = page = _main_page(tiff)
        if "PhotometricInterpretation" not in page.tags and page.bitspersample > 1:
            page.photometric = PHOTOMETRIC.MINISBLACK  # as libtiff assumes, except of a fax
        self._size, self._mode = (page.imagewidth, page.imagelength), "RGB"
        self.sample_bytes = page.nbytes
        if page.sampleformat == tifffile.SAMPLEFORMAT.UINT:
            self.highest = 2**page.bitspersample - 1
        for name, tag in (
            ("icc_profile", TiffImagePlugin.ICCPROFILE),
            ("xmp", TiffImagePlugin.XMP),
        ):
            if value := self.tag_v2.get(tag):
                self.info[name] = value[0] if isinstance(value, tuple) else value
        if page.iccprofile:
            self.info["icc_profile"] = page.iccprofile
        unused = page.samplesperpixel - _channels(page) - (_alpha(page) is not None)
        self.is_animated = unused > 0 or _has_more_pages(tiff, page)

    def getexif(self) -> Image.Exif:
        try:
            exif = super().getexif()
        except Exception:  # damaged, or big-endian BigTIFF, whose EXIF Pillow cannot read
            exif = Image.Exif()
        if orientation := self._page.tags.valueof(ExifTags.Base.Orientation):
            exif[ExifTags.Base.Orientation] = int(orientation)
        return exif

    def samples(self) -> Array:
        assert self.fp
        page = self._page
        _check(page)
        if _needs_libtiff(page):
            return _from_libtiff(self.fp, page)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return np.moveaxis(planes[..., 0], 0, 2) if len(planes) > 1 else planes[0]

    def picture(self) -> Image.Image:
        page, samples = self._page, self.samples()
        if _needs_libtiff(page):
            return eight_bit_picture(samples)
        if page.photometric == PHOTOMETRIC.PALETTE and samples.dtype != np.uint16:
            return _palette_picture(samples, page)
        colours = samples[..., : _channels(page)]
        if page.photometric == PHOTOMETRIC.PALETTE:
            colours = _palette(page)[samples[..., 0]]
        elif page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
            colours = _lab_as_rgb(colours, page)
        elif "GDAL_NODATA" in page.tags and colours.dtype != np.uint8:
            colours = np.where(colours == page.nodata, np.float32("nan"), colours)
        alpha = _alpha(page)
        picture = eight_bit_picture(
            colours, None if alpha is None else samples[..., alpha], self.highest
        )
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            picture = picture.point([*range(255, -1, -1), *(range(256) if alpha else ())])
        if alpha and EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            premultiplied = picture.mode.replace("A", "a")
            picture = Image.merge(premultiplied, picture.split()).convert(picture.mode)
        return picture


def _main_page(tiff: tifffile.TiffFile) -> TiffPage:
    """Return the first page, or the full picture if that page is marked as its preview."""
    first = tiff.pages.first
    if not first.is_reduced:
        return first
    following = itertools.chain(first.pages or (), tiff.pages)
    pages = (page.aspage() for page in itertools.islice(following, _MOST_PREVIEWS))
    return next((page for page in pages if _is_full(page) and page.photometric in _CHANNELS), first)


def _is_full(page: TiffPage) -> bool:
    return not page.is_reduced and not page.is_mask


def _has_more_pages(tiff: tifffile.TiffFile, main: TiffPage) -> bool:
    # ImageJ beyond 4 GB and MetaMorph store a whole stack behind one directory.
    if main.imagedepth > 1 or (tiff.imagej_metadata or {}).get("images", 1) > 1:
        return True
    if "UIC2tag" in main.tags and main.tags["UIC2tag"].count > 1:
        return True
    try:
        pages = itertools.islice(tiff.pages, _MOST_PREVIEWS)
        return any(page.offset != main.offset and _is_full(page.aspage()) for page in pages)
    except tifffile.TiffFileError:  # a damaged later page does not cost the first
        return True


def _channels(page: TiffPage) -> int:
    """Return how many samples give the colour. GDAL calls its deep RGB three bands of grey."""
    three_bands = page.samplesperpixel == 3 and not any(page.extrasamples)
    if three_bands and page.photometric == PHOTOMETRIC.MINISBLACK:
        return 3
    return min(_CHANNELS.get(page.photometric, 1), page.samplesperpixel)


def _alpha(page: TiffPage) -> int | None:
    """Return the position of the alpha sample. An undeclared fourth beside RGB is one too."""
    kinds = page.extrasamples
    if not kinds and page.samplesperpixel == 4 and page.photometric == PHOTOMETRIC.RGB:
        return 3
    first = page.samplesperpixel - len(kinds)
    return next((first + at for at, kind in enumerate(kinds) if kind), None)


def _check(page: TiffPage) -> None:
    if max(page.size, math.prod(page.chunks)) > _MOST_SAMPLES:
        raise NotImplementedError("it has too many channels or slices for its size")
    if page.photometric not in _CHANNELS or _channels(page) == 2:
        name = getattr(page.photometric, "name", page.photometric)
        raise NotImplementedError(f"its kind of TIFF colour ({name}) is not supported")
    if page.dtype is None or page.dtype.kind == "c":
        raise NotImplementedError("its kind of TIFF sample is not supported")
    # tifffile would fill what is missing with black.
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    cut_short = page.compression != COMPRESSION.NONE and max(ends) > page.parent.filehandle.size
    if cut_short or not (page.is_contiguous or len(page.dataoffsets) >= math.prod(page.chunked)):
        raise OSError("the end of the picture is missing")


def _needs_libtiff(page: TiffPage) -> bool:
    """Return whether it is one of the old kinds that tifffile does not turn into RGB."""
    if page.compression == COMPRESSION.OJPEG or page.compression not in tifffile.TIFF.DECOMPRESSORS:
        return True
    converted = page.compression in tifffile.TIFF.IMAGE_COMPRESSIONS and page.planarconfig == 1
    return page.photometric == PHOTOMETRIC.YCBCR and not converted


def _from_libtiff(stream: IO[bytes], page: TiffPage) -> Array:
    stream.seek(0)
    pixels = imagecodecs.tiff_decode(stream.read(), page.treeindex[0], asrgb=True)
    flipped = _FLIPPED.get(page.tags.valueof(ExifTags.Base.Orientation), ())
    return np.flip(pixels[..., : _channels(page)], flipped)


def _palette(page: TiffPage) -> Array:
    """Return colours × 3. They should have 16 bits, but some programs write 8."""
    colours = np.asarray(page.colormap).T
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def _palette_picture(samples: Array, page: TiffPage) -> Image.Image:
    picture = Image.fromarray(samples[..., 0].astype(np.uint8))
    picture.putpalette(_palette(page).tobytes())
    if alpha := _alpha(page):
        picture = picture.convert("RGB")
        picture.putalpha(Image.fromarray(samples[..., alpha]))
    return picture


def _lab_as_rgb(samples: Array, page: TiffPage) -> Array:
    levels = (samples >> (page.bitspersample - 8)).astype(np.uint8)
    if page.photometric == PHOTOMETRIC.ICCLAB:  # its a and b count from 128, and are not signed
        levels[..., 1:] ^= 128
    size = page.imagewidth, page.imagelength
    return np.asarray(Image.frombytes("LAB", size, levels.tobytes()).convert("RGB"))
