"""The patch model: `colour` against k-means on the cells, and the time to open a basis into parts.

The constants of `colour` were chosen on the `tuning` halves alone. Each half is fitted by itself.
"""

import argparse
import os
import time
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.scores import pixel_scores
from nmfexplorer.discovery.settings import DEFAULT_TOP, DiscoverySettings
from nmfexplorer.features.dense import sampled
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress

QUIET = Progress()
HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "whole": slice(None)}
CLASSES_OF_CELLS = 3


def photos_of(name):
    return read_collection(Path(os.environ["NMFEXPLORER_DATA"], name), ReadOptions(), QUIET).photos


def indexed(photos, features, seed=0):
    vocabulary = learn_vocabulary(photos, FeatureSettings(features, seed=seed), QUIET)
    return index_photos(photos, vocabulary, QUIET)


def colour_painter(photos, seed):
    finder = Discoverer(indexed(photos, "colour", seed))
    bases = finder.fit(DiscoverySettings(rank=CLASSES_OF_CELLS, seed=seed), QUIET)
    return partial(finder.label_map, bases)


def kmeans_painter(photos, seed):
    """OpenCV's 8-bit Lab runs from 0 to 255 in lightness, which suits lab-a far better than 100."""
    from sklearn.cluster import KMeans

    def lab(photo, shape):
        pixels = sampled(photo_pixels(photo, 1000), shape)
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).reshape(-1, 3).astype(np.float32)

    sample = np.concatenate([lab(photo, (24, 24)) for photo in photos])
    model = KMeans(CLASSES_OF_CELLS, n_init=4, random_state=seed).fit(sample)
    return lambda photo, shape: model.predict(lab(photos[photo], shape)).reshape(shape)


def report_cells(options):
    cells = photos_of("cells")
    for lab in ("lab-a", "lab-b"):
        for half in options.halves:
            photos = [photo for photo in cells if lab in photo.path][HALVES[half]]
            for title, painter in (("colour", colour_painter), ("k-means", kmeans_painter)):
                scores = [
                    pixel_scores(photos, painter(photos, seed), CLASSES_OF_CELLS, QUIET).mean_iou
                    for seed in range(options.seeds)
                ]
                print(f"{lab}, {half}, {title}: mean IoU {np.mean(scores):.3f};", end=" ")
                print("by seed", *np.round(scores, 3))


def timed(finder, settings, start=None):
    began, used = time.perf_counter(), time.process_time()
    bases = finder.fit(settings, QUIET, start)
    finder.rank(bases, DEFAULT_TOP, QUIET)
    return bases, (time.perf_counter() - began, time.process_time() - used)


def report_times(title, times):
    wall, processor = 1e3 * np.median(times, axis=0)
    print(f"  {title}: {wall:.0f} ms ({processor:.0f} ms of processor time), median of", len(times))


def report_speed(options):
    """MSRC's photos are repeated, so that each is read from the cache as a new one would be."""
    real = photos_of("msrc")
    for features in options.features:
        index = indexed(real, features)
        repeats = np.arange(options.photos) % len(real)
        photos = tuple(real[photo] for photo in repeats)
        small, large = (
            Discoverer(index),
            Discoverer(replace(index, photos=photos, counts=index.counts[:, repeats])),
        )
        bases = small.fit(DiscoverySettings(), QUIET)
        bases = replace(bases, H=bases.H[:, repeats])
        timed(large.inside(bases, 0, "parts"), DiscoverySettings())  # imports
        opening, steps, settling = [], [], []
        for basis in range(1, bases.rank, max(bases.rank // 6, 1)):
            inner = large.inside(bases, basis, "parts")
            parts, seconds = timed(inner, DiscoverySettings())
            opening.append(seconds)
            steps.append(timed(inner, DiscoverySettings(rank=5), parts)[1])
            settling.append(timed(inner, DiscoverySettings(rank=5))[1])
        print(f"{features}, {options.photos:,} photos")
        if features == "colour":
            start, _ = timed(large, DiscoverySettings())
            top = [timed(large, DiscoverySettings(rank=rank), start)[1] for rank in (4, 5, 7, 8)]
            report_times("a quick step of r at the top level", top)
        report_times("opening a basis into parts", opening)
        report_times("a quick step of r", steps)
        report_times("a settled step of r", settling)
        tracemalloc.start()
        timed(large.inside(bases, 0, "parts"), DiscoverySettings())
        print(f"  most memory while opening: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["cells", "speed"])
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=["held-out", "whole"])
    parser.add_argument("--seeds", type=int, default=3, help="of the terms and the fit")
    parser.add_argument("--photos", type=int, default=5000)
    features = ["dinov2+siglip2", "colour-texture", "colour"]
    parser.add_argument("--features", nargs="+", default=features)
    options = parser.parse_args()
    {"cells": report_cells, "speed": report_speed}[options.measure](options)


if __name__ == "__main__":
    main()
