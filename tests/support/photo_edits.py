"""What other programs do to photos."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

needs_tools = pytest.mark.skipif(
    not (shutil.which("exiftool") and shutil.which("jpegtran")),
    reason="needs exiftool and jpegtran",
)


def picture(seed, size=(150, 100)):
    """Smooth blotches of colour. Neither side is a multiple of a JPEG block."""
    blotches = np.random.default_rng(seed).integers(40, 216, (6, 9, 3), np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


def write_metadata(*arguments):
    subprocess.run(["exiftool", "-q", "-m", "-n", "-overwrite_original", *arguments], check=True)


def jpegtran(file, *options):
    command = ["jpegtran", "-copy", "all", *options, file]
    file.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)


def comment(file, text):
    """Add metadata to a JPEG, without the wait for ExifTool."""
    content, text = file.read_bytes(), text.encode()
    file.write_bytes(content[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + content[2:])


def resave(file, target=None, scale=1.0, **options):
    """Encode again, in place or under a name that replaces the old one."""
    with Image.open(file) as image:
        size = round(image.width * scale), round(image.height * scale)
        changed = image.resize(size, Image.Resampling.LANCZOS)
    file.unlink()
    changed.save(target or file, **options)
    return target or file


def set_orientation(file, orientation):
    """Put an Exif segment before any other of a JPEG."""
    exif, content = Image.Exif(), file.read_bytes()
    exif[274] = orientation
    segment = exif.tobytes()
    header = b"\xff\xe1" + (len(segment) + 2).to_bytes(2)
    file.write_bytes(content[:2] + header + segment + content[2:])


def swap(first, second):
    spare = first.rename(first.with_suffix(".spare"))
    second.rename(first)
    spare.rename(second)
