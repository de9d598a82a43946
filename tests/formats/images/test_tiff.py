"""The kinds of TIFF that ImageMagick cannot vouch for, and what else a TIFF holds."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.color import rgb2lab

from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.images.pixels import UnreadableImage, load_pixels
from tests.support.label_files import xmp
from tests.support.pictures import distance, scene

GREY = scene()[..., 0]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.tif"


def overwrite(file, **tags):
    with tifffile.TiffFile(file, mode="r+b") as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value, dtype="I")


@pytest.mark.parametrize("values", [(255 - GREY) * np.uint16(257), 1 - GREY / np.float32(255)])
def test_deep_white_is_zero(file, values):
    tifffile.imwrite(file, values, photometric="miniswhite")
    assert distance(load_pixels(file), GREY) == 0


def test_premultiplied_grey(file):
    values = np.dstack([GREY * 0.6, np.full(GREY.shape, 0.6 * 255)]) * 257
    tifffile.imwrite(file, values.astype("u2"), photometric="minisblack", extrasamples=[1])
    assert distance(load_pixels(file), 0.6 * GREY + 0.4 * 255) <= 2


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(("photometric", "centre"), [("cielab", 0), ("icclab", 128)])
def test_lab(file, photometric, centre, bits):
    lab = (rgb2lab(scene()) * (2.55, 1, 1) + (0, centre, centre)).round().astype(int)
    tifffile.imwrite(file, (lab << bits - 8).astype(f"u{bits // 8}"), photometric=photometric)
    # TIFF's white is D50 and scikit-image's is D65.
    assert np.abs(load_pixels(file) - scene().astype(int)).mean() < 4


@pytest.mark.parametrize("orientation", range(1, 9))
def test_subsampled_ycbcr(file, orientation):
    y, cb, cr = np.moveaxis(np.asarray(Image.fromarray(scene()).convert("YCbCr")), 2, 0)
    units = np.dstack(
        [*(y[r::2, c::2] for r in (0, 1) for c in (0, 1)), cb[::2, ::2], cr[::2, ::2]]
    )
    tags = [(274, "H", 1, orientation, True)]
    tifffile.imwrite(file, units.reshape(32, 96, 3), photometric="ycbcr", extratags=tags)
    overwrite(file, ImageLength=64, RowsPerStrip=64, YCbCrSubSampling=(2, 2))
    tifffile.imwrite(twin := file.with_stem("twin"), scene(), extratags=tags)
    assert np.abs(load_pixels(file) - load_pixels(twin).astype(int)).mean() < 4


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 257), ("u1", 1), ("u2", 257)])
def test_palettes(file, dtype, scale):
    colours = np.random.default_rng(0).integers(256, size=(np.iinfo(dtype).max + 1, 3))
    tifffile.imwrite(file, GREY.astype(dtype), colormap=(colours.T * scale).astype("u2"))
    assert distance(load_pixels(file), colours[GREY]) == 0


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("photometric", "bands", "shown"), [("rgb", 5, 3), ("minisblack", 3, 3), ("minisblack", 7, 1)]
)
def test_further_bands_are_no_alpha(file, photometric, bands, shown, planar):
    values = np.dstack([scene(), scene(1), scene(2)])[..., :bands] * np.uint16(257)
    tifffile.imwrite(
        file,
        np.moveaxis(values, 2, 0) if planar else values,
        photometric=photometric,
        planarconfig="separate" if planar else "contig",
        extrasamples=[0] * (bands - (3 if photometric == "rgb" else 1)),
    )
    assert distance(load_pixels(file), scene()[..., :shown]) == 0
    assert read_photo(file).has_more == (bands > shown)


@pytest.mark.parametrize("nested", [0, 1])
@pytest.mark.parametrize("preview_first", [False, True])
def test_a_preview_or_a_level_of_a_pyramid_is_not_the_picture(file, nested, preview_first):
    pages = [(scene(), 0), (scene()[::4, ::4], 1)]
    with tifffile.TiffWriter(file) as tiff:
        for at, (pixels, kind) in enumerate(pages[::-1] if preview_first else pages):
            tiff.write(pixels, subfiletype=kind, subifds=None if at else nested, tile=(16, 16))
    assert distance(load_pixels(file), scene()) == 0
    assert not read_photo(file).has_more


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ome": True},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"volumetric": True, "tile": (16, 16, 16)},
    ],
    ids=str,
)
def test_a_stack_gives_its_first_plane(file, options):
    tifffile.imwrite(file, np.stack([GREY, 255 - GREY]), **options)
    assert distance(load_pixels(file), GREY) == 0
    assert read_photo(file).has_more


@pytest.mark.parametrize("options", [{}, {"bigtiff": True, "byteorder": ">"}], ids=str)
def test_a_float_tiff_has_keywords_and_they_leave_its_digest(file, options):
    values, packet = scene() / np.float32(255), xmp("sky").encode()
    options = {**options, "photometric": "rgb"}
    tifffile.imwrite(file, values, **options)
    before = read_photo(file)
    tifffile.imwrite(file, values, extratags=[(700, "B", len(packet), packet, True)], **options)
    assert (read_photo(file).keywords, read_photo(file).digest) == (("sky",), before.digest)


@pytest.mark.parametrize("options", [{}, {"compression": "jpeg"}, {"tile": (16, 16)}], ids=str)
def test_a_file_that_is_cut_short_is_refused(file, options, capfd):
    tifffile.imwrite(file, scene(), **options)
    file.write_bytes(file.read_bytes()[:-300])
    with pytest.raises(UnreadableImage, match="cut short"):
        load_pixels(file)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"ImageWidth": 20000, "ImageLength": 20000}, "250 megapixels"),
        ({"ImageWidth": 9000, "ImageLength": 6000, "SamplesPerPixel": 900}, "too many channels"),
        ({"TileWidth": 2**20, "TileLength": 2**20}, "too many channels"),
        ({"ImageLength": 640}, "cut short"),
        ({"PhotometricInterpretation": 32803}, r"colour \(CFA\) is not supported"),
    ],
)
def test_a_header_is_checked_before_decoding(file, tags, reason, monkeypatch):
    tifffile.imwrite(file, scene(), tile=(16, 16), compression="zlib")
    overwrite(file, **tags)
    monkeypatch.delattr(tifffile.TiffPage, "asarray")
    with pytest.raises(UnreadableImage, match=reason):
        load_pixels(file)


def test_the_digest_is_that_of_earlier_releases(file):
    tags = {256: 4, 257: 2, 258: 16, 259: 1, 262: 0, 273: 122, 274: 6, 278: 2, 279: 16}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    file.write_bytes(b"II*\0\x08\0\0\0\x09\0" + entries + bytes(4) + bytes(range(16)))
    photo = read_photo(file)
    assert photo.digest == "3d82248d7793761ac6de7b2970b94e21" != photo.pixels_key
