import io
import struct
import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from nmfexplorer.formats.images import deep_png
from tests.support.collections import read
from tests.support.label_files import boxes, photos, write


def png(filters, residuals):
    """`residuals` are rows × columns × 8 bytes, as they stand after filtering."""
    height, width, _ = residuals.shape
    data = zlib.compress(np.c_[np.uint8(filters), residuals.reshape(height, -1)].tobytes())
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0)
    chunks = (header, b"IDAT" + data[:9], b"IDAT" + data[9:], b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


@given(
    arrays(np.uint8, 12, elements=st.integers(0, 4), fill=st.nothing()),
    st.sampled_from([0.02, 0.3, 1]),
    st.integers(0, 999),
)
def test_every_filter_agrees_with_pillow(filters, share, seed):
    rng = np.random.default_rng(seed)
    changed = rng.random((12, 9, 1)) < share
    file = png(filters, rng.integers(256, size=(12, 9, 8), dtype=np.uint8) * changed)
    expected = np.asarray(Image.open(io.BytesIO(file)))[..., :3]
    assert np.array_equal(deep_png.to_rgb(deep_png.decode(file, 9, 12)), expected)


def test_a_deep_mask_is_read_and_a_truncated_one_skipped(tmp_path):
    pixels = np.zeros((30, 40, 8), np.uint8)
    pixels[6:12, 4:20] = (9, 9, 8, 8, 7, 7, 255, 255)
    write(photos(tmp_path, "a.jpg", "b.jpg") / "classes.csv", "name,r,g,b\ncar,9,8,7")
    (tmp_path / "a_mask.png").write_bytes(png([0] * 30, pixels))
    (tmp_path / "b_mask.png").write_bytes(png([0] * 30, pixels)[:-50])
    collection = read(tmp_path)
    assert boxes(collection.photos[0]) == [("car", 4, 6, 20, 12)]
    assert [(p.path, "truncated" in p.reason) for p in collection.skipped] == [("b_mask.png", True)]
