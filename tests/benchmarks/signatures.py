"""How often a signature misses an edited photo, and how often it takes another photo for it.

python -m tests.benchmarks.signatures FOLDER [PHOTOS TO EDIT]
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from nmfexplorer.formats.images import signature


def encoded(image, format="JPEG", scale=1.0, quality=90):
    stream = io.BytesIO()
    size = round(image.width * scale), round(image.height * scale)
    image.resize(size, Image.Resampling.LANCZOS).save(stream, format, quality=quality, method=0)
    return stream.getvalue()


def lossless(file, *options):
    return subprocess.run(["jpegtran", *options, file], check=True, capture_output=True).stdout


def panned(image, share):
    step = max(round(share * image.width), 1)
    return Image.fromarray(np.pad(image, [(0, 0), (0, step), (0, 0)], "edge")[:, step:])


def with_subject(image, share):
    """Something from one corner has come into the middle."""
    side, changed = round(share * min(image.size)), image.copy()
    changed.paste(image.crop((0, 0, side, side)), (image.width // 2, image.height // 2))
    return changed


SAME = {
    "quality 85": lambda file, image: encoded(image, quality=85),
    "quality 40": lambda file, image: encoded(image, quality=40),
    "BMP": lambda file, image: encoded(image, "BMP"),
    "WebP": lambda file, image: encoded(image, "WEBP", quality=75),
    "half size": lambda file, image: encoded(image, scale=0.5, quality=75),
    "37% size": lambda file, image: encoded(image, scale=0.37, quality=80),
    "turned and encoded": lambda file, image: encoded(image.rotate(90, expand=True)),
    "jpegtran -rotate 90": lambda file, image: lossless(file, "-rotate", "90"),
    "jpegtran -rotate 180 -trim": lambda file, image: lossless(file, "-rotate", "180", "-trim"),
    "jpegtran -flip": lambda file, image: lossless(file, "-flip", "horizontal"),
}
OTHER = {
    "panned 0.25%": lambda file, image: encoded(panned(image, 0.0025)),
    "panned 0.5%": lambda file, image: encoded(panned(image, 0.005)),
    "panned 1%": lambda file, image: encoded(panned(image, 0.01)),
    "subject 5% high": lambda file, image: encoded(with_subject(image, 0.05)),
    "subject 10% high": lambda file, image: encoded(with_subject(image, 0.1)),
    "3% brighter": lambda file, image: encoded(ImageEnhance.Brightness(image).enhance(1.03)),
}


def signatures(contents):
    records = (signature.signatures_in(Image.open(io.BytesIO(each)))[0] for each in contents)
    return np.frombuffer(b"".join(records), signature.SIGNATURE)


def matches(old, new):
    """Pairs of indices, as found with no help from names or dates."""
    pairs = np.unique(signature.likely_pairs(old, new, 6), axis=0)
    same = np.isfinite(signature.compare(old[pairs[:, 0]], new[pairs[:, 1]]).distance)
    return pairs[same & ~signature.is_featureless(old)[pairs[:, 0]]]


def main(folder, count="100"):
    files = sorted(Path(folder).rglob("*.jp*g"))
    known = signatures(file.read_bytes() for file in files)
    print(f"{len(files)} photos, {signature.is_featureless(known).sum()} featureless")
    for first, second in matches(known, known):
        if first < second and files[first].read_bytes() != files[second].read_bytes():
            print("Taken for the same:", files[first], files[second])
    chosen = np.random.default_rng(1).permutation(len(files))[: int(count)]
    for name, edit in (SAME | OTHER).items():
        edited = signatures(edit(files[i], Image.open(files[i]).convert("RGB")) for i in chosen)
        found = sum(old == chosen[new] for old, new in matches(known, edited))
        errors = f"{len(chosen) - found} missed" if name in SAME else f"{found} taken for the same"
        print(f"{name:28} {errors} of {len(chosen)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
