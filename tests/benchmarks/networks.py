"""Each network against `transformers` on PyTorch in float32: agreement, and time on one thread.

Usage: python -m tests.benchmarks.networks PYTHON [--photos N], where PYTHON has torch and
transformers. SigLIP 2's first photo and text are those of `tests/models/test_siglip2.py`.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from nmfexplorer.features.types.dinov2 import at_working_size
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.models import dinov2, siglip2
from nmfexplorer.runtime.device import set_device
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
    work(items[0])
    began = time.process_time()
    results = [work(item) for item in items]
    return results, (time.process_time() - began) / len(items)


def report(name, ours, theirs):
    cosines = np.vecdot(ours, theirs) / np.sqrt(np.vecdot(ours, ours) * np.vecdot(theirs, theirs))
    print(f"{name}: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}")


def report_speed(name, ours, theirs):
    print(f"{name}: {ours:.3f} s against {theirs:.3f} s, {theirs / ours:.1f}×")


def run_peer(network, photos, options):
    network.download(Progress())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep or scratch)
        inputs, outputs = (folder / f"{network.name}-{name}.npz" for name in ("in", "out"))
        np.savez(inputs, *photos, texts=TEXTS)
        script = Path(__file__).with_name("networks_peer.py")
        command = [options.python, "-P", script, network.name, network.revision, inputs, outputs]
        subprocess.run(command, check=True)
        return dict(np.load(outputs))


def compare_dinov2(photos, options):
    photos = [at_working_size(pixels) for pixels in photos]
    peer, network = run_peer(dinov2.DINOV2, photos, options), dinov2.load()
    seen, seconds = timed(lambda pixels: network.embed([pixels])[0].patches, photos)
    tokens = np.concatenate([each.reshape(-1, dinov2.WIDTH) for each in seen])
    report("DINOv2, patch tokens", tokens, peer["tokens"])
    report_speed("DINOv2, a photo", seconds, *peer["seconds"])


def compare_siglip2(photos, options):
    photos = [synthetic_photo(), *photos]
    peer = run_peer(siglip2.SIGLIP2, photos, options)
    see, pool, read = siglip2.image_encoder(), siglip2.pooling_head(), siglip2.text_encoder()
    tokens, encoding = timed(
        lambda pixels: see.embed([pixels])[0].reshape(-1, siglip2.WIDTH), photos
    )
    images, pooling = timed(pool, tokens)
    texts, reading = timed(read, TEXTS)
    assert [read.token_ids(text) for text in TEXTS] == peer["ids"].tolist()
    report("SigLIP 2, patch tokens", tokens[1:], peer["tokens"][1:])
    report("SigLIP 2, photos", images[1:], peer["images"][1:])
    report("Their top three rows", [pool(each[:42]) for each in tokens[1:]], peer["regions"][1:])
    report("SigLIP 2, texts", texts, peer["texts"])
    report_speed("SigLIP 2, a photo", encoding + pooling, peer["seconds"][0])
    report_speed("SigLIP 2, a text", reading, peer["seconds"][1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the peer's vectors")
    options = parser.parse_args()
    set_device("cpu")
    files = sorted(Path(os.environ["NMFEXPLORER_DATA"]).rglob("*.jpg"))
    files = [file for file in files if {"washington", "msrc"} & set(file.parts)]
    spread = np.linspace(0, len(files) - 1, options.photos).astype(int)
    photos = [load_pixels(files[i], 784) for i in spread]
    compare_dinov2(photos, options)
    compare_siglip2(photos, options)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
