import struct
import zlib

import numpy as np

from tests.support.collections import read
from tests.support.label_files import boxes, photos, write


def png(pixels):
    """A 16-bit RGBA file, which Pillow cannot write. `pixels` are rows × columns × 8 bytes."""
    height, width, _ = pixels.shape
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0)
    chunks = (header, b"IDAT" + data[:9], b"IDAT" + data[9:], b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def test_a_16_bit_mask_is_read_and_a_truncated_one_skipped(tmp_path):
    pixels = np.zeros((30, 40, 8), np.uint8)
    pixels[6:12, 4:20] = (9, 9, 8, 8, 7, 7, 255, 255)
    write(photos(tmp_path, "a.jpg", "b.jpg") / "classes.csv", "name,r,g,b\ncar,9,8,7")
    (tmp_path / "a_mask.png").write_bytes(png(pixels))
    (tmp_path / "b_mask.png").write_bytes(png(pixels)[:-50])
    collection = read(tmp_path)
    assert boxes(collection.photos[0]) == [("car", 4, 6, 20, 12)]
    assert [(p.path, "truncated" in p.reason) for p in collection.skipped] == [("b_mask.png", True)]
