"""Our SigLIP 2 against `transformers` on PyTorch in float32: agreement, and time on one thread.

Usage: python -m tests.benchmarks.siglip2 PYTHON [--photos N], where PYTHON has torch and
transformers. The first photo and the first text are those of `tests/models/test_siglip2.py`.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.models import siglip2
from nmfexplorer.runtime.progress import Progress

TEXTS = [
    "Red boat at sunset",
    *("dog", "grass", "wheelbarrow", "Gran", "plot 7", "birthday cake", "a photo of a kitchen."),
    *("ein Kind spielt am Strand", "Straße", "vélo rouge", "una iglesia antigua", "кошка"),
    *(
        "冬の山",
        "一群羊在草地上",
        "غروب الشمس",
        "पहाड़",
        "바닷가",
        "🐕",
        "a long list of things, " * 20,
    ),
]


def synthetic_photo():
    y, x = np.mgrid[:150, :200]
    pixels = np.dstack([x, y, (x // 20 + y // 30) % 2 * 255]).astype(np.uint8)
    pixels[np.hypot(x - 120, y - 60) < 35] = 250, 30, 20
    return pixels


def timed(work, items):
    began = time.process_time()
    results = np.array([work(item) for item in items])
    return results, (time.process_time() - began) / len(items)


def report(name, ours, theirs):
    cosines = np.vecdot(ours, theirs) / np.sqrt(np.vecdot(ours, ours) * np.vecdot(theirs, theirs))
    print(f"{name}: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--photos", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the peer's vectors")
    options = parser.parse_args()
    files = sorted(Path(os.environ["NMFEXPLORER_DATA"]).rglob("*.jpg"))
    files = [file for file in files if {"washington", "msrc"} & set(file.parts)]
    spread = np.linspace(0, len(files) - 1, options.photos).astype(int)
    photos = [synthetic_photo(), *(load_pixels(files[i], 784) for i in spread)]
    siglip2.SIGLIP2.download(Progress())
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = (Path(options.keep or scratch, name) for name in ("in.npz", "out.npz"))
        np.savez(inputs, *photos, texts=TEXTS)
        script = Path(__file__).with_name("siglip2_peer.py")
        command = [options.python, "-P", script, siglip2.SIGLIP2.revision, inputs, outputs]
        subprocess.run(command, check=True)
        peer = dict(np.load(outputs))

    see, pool, read = siglip2.image_encoder(), siglip2.pooling_head(), siglip2.text_encoder()
    tokens, encoding = timed(lambda pixels: see(pixels).reshape(-1, siglip2.WIDTH), photos)
    images, pooling = timed(pool, tokens)
    texts, reading = timed(read, TEXTS)
    assert [read.token_ids(text) for text in TEXTS] == peer["ids"].tolist()
    report("Patch tokens", tokens[1:], peer["tokens"][1:])
    report("Photos", images[1:], peer["images"][1:])
    report("Their top three rows", timed(pool, tokens[1:, :42])[0], peer["regions"][1:])
    report("Texts", texts, peer["texts"])
    ours = {"photo": encoding + pooling, "text": reading}
    for (name, seconds), theirs in zip(ours.items(), peer["seconds"], strict=True):
        print(f"A {name}: {seconds:.3f} s against {theirs:.3f} s, {theirs / seconds:.1f}×")
    print(f"Pooling: {pooling * 1e3:.1f} ms")
    print(f"Memory: {psutil.Process().memory_info().rss >> 20} MiB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
