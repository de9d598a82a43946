"""Both networks on the graphics card: agreement with float32, and photos read a second.

python -m tests.benchmarks.card FOLDER [--photos N] [--jobs N ...] [--devices gpu cpu]

The 12-megapixel JPEGs are FOLDER's photos, enlarged and given grain until they are about as large
as a camera's. Each timing is of a fresh process with an empty cache, which first reads a few
other photos to start the card and load Numba's kernels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.types.dinov2 import at_working_size
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.models import dinov2, siglip2
from nmfexplorer.models.encoder import BATCH
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import OnProcessor
from nmfexplorer.runtime import device, pool
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.reading.preparation import PhotoWork, prepare

SIZE = 4000, 3000


def cosines(a, b):
    return np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))


def compare(files):
    device.set_device("gpu")
    photos = [at_working_size(load_pixels(file, 784)) for file in files]
    for title, network in (("DINOv2", dinov2.load()), ("SigLIP 2", siglip2.image_encoder())):
        began = time.perf_counter()
        if not network.encoder.card():
            sys.exit(device.device_status().failure)
        starting = time.perf_counter() - began
        inputs = [network.input_tokens(pixels) for pixels in photos]
        exact = map(OnProcessor(network.transformer, Precision.FLOAT32), inputs)
        ours, alone = network.encoder(inputs), network.encoder(inputs[:1])[0]
        pairs = zip(ours, exact, strict=True)
        agreement = [cosines(a.tokens, b.tokens).mean() for a, b in pairs]
        began = time.perf_counter()
        for _ in range(10):
            network.encoder(inputs[:1] * BATCH)
        each = (time.perf_counter() - began) / (10 * BATCH)
        print(
            f"{title}: started in {starting:.1f} s; {each * 1000:.1f} ms a photo; tokens' cosine "
            f"{np.mean(agreement):.5f}, in the worst photo {min(agreement):.5f}; the same bits "
            f"alone and in a batch: {np.array_equal(alone.tokens, ours[0].tokens)}",
            flush=True,
        )


def enlarge(files, folder, count):
    grain = np.random.default_rng(0).normal(0, 4, (SIZE[1] + count, SIZE[0], 1)).astype(np.int16)

    def write(number):
        large = Image.fromarray(load_pixels(files[number % len(files)])).resize(SIZE)
        pixels = np.clip(np.asarray(large) + grain[number : number + SIZE[1]], 0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.jpg", quality=92)

    folder.mkdir()
    with ThreadPoolExecutor(pool.job_count()) as threads:
        list(threads.map(write, range(count)))
    megabytes = np.mean([file.stat().st_size for file in folder.iterdir()]) / 1e6
    print(f"{count} photos of {megabytes:.1f} MB", flush=True)


def time_reading(folder, jobs):
    pool.set_jobs(jobs)
    work = PhotoWork(FeatureSettings("dinov2+siglip2"))
    prepare(read_collection(folder / "first", ReadOptions(), Progress()), work, None, Progress())
    began = time.perf_counter()
    collection = read_collection(folder / "large", ReadOptions(), Progress())
    listed, used = time.perf_counter(), time.process_time()
    count = prepare(collection, work, None, Progress()).extracted
    seconds, used = time.perf_counter() - listed, time.process_time() - used
    print(
        f"{'card' if device.device_status().on_card else 'processor'}, {jobs} threads: "
        f"{count / seconds:.1f} photos a second, or {count / (seconds + listed - began):.1f} with "
        f"listing; {used / count * 1000:.0f} ms of CPU a photo; {used / seconds:.1f} cores busy"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--jobs", type=int, nargs="+", default=[pool.job_count()])
    parser.add_argument("--devices", nargs="+", default=["auto", "cpu"])
    parser.add_argument("--time-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time_only:
        time_reading(options.folder, *options.jobs)
        return
    files = sorted(options.folder.rglob("*.jpg"))
    compare(files[:: max(len(files) // 40, 1)][:40])
    with tempfile.TemporaryDirectory() as scratch:
        enlarge(files[::-1], Path(scratch, "first"), 4)
        enlarge(files, Path(scratch, "large"), options.photos)
        for choice in options.devices:
            for jobs in options.jobs:
                variables = {device.VARIABLE: choice, "OPENCV_FOR_THREADS_NUM": "1"}
                variables["NMFEXPLORER_CACHE"] = str(Path(scratch, f"{choice}{jobs}"))
                command = [sys.executable, "-m", __spec__.name, scratch, "--time-only", "--jobs"]
                subprocess.run([*command, str(jobs)], env=os.environ | variables, check=True)


if __name__ == "__main__":
    main()
