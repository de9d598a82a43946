"""Our 12 Normalized Cuts of a photo against 12 calls of scikit-learn, on one thread each.

Also the best ρ that any ranking of the segments could reach, with our eigenvectors and with exact
ones. Usage: python -m tests.benchmarks.cuts [--photos N] [--timed N]
"""

import argparse
import os
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from sklearn.cluster import spectral_clustering
from threadpoolctl import threadpool_limits

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.cuts import normalized_cuts as cuts
from nmfexplorer.discovery.settings import DEFAULT_TOP, LEVELS
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.runtime.progress import Progress
from tests.support.graphs import affinity_matrix, exact_eigenvectors

CLASSES = ("building", "car", "road", "sky")


def peer_cuts(pixels):
    graphs = {across: affinity_matrix(cuts.pixel_graph(pixels, across)) for across in (50, 100)}
    return [
        spectral_clustering(graphs[level.across], n_clusters=level.segments, random_state=0)
        for level in LEVELS
    ]


def exact_cuts(pixels):
    with patch.object(cuts, "smallest_eigenvectors", exact_eigenvectors):
        return cuts.cut(pixels)


def seconds(work, pixels):
    began = time.perf_counter()
    work(pixels)
    return time.perf_counter() - began


def best_overlaps(maps, regions):
    """For each class, the best overlap of any segment with any of its objects."""
    best = dict.fromkeys(CLASSES, 0.0)
    for labels in maps if regions else ():
        size = regions[0].mask.shape[::-1]
        labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        areas = np.bincount(labels.ravel())
        for region in regions:
            shared = np.bincount(labels[region.mask], minlength=len(areas))
            overlap = (shared / (areas + shared.sum() - shared)).max()
            best[region.label] = max(best[region.label], overlap)
    return list(best.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=200, help="photos for the best possible ρ")
    parser.add_argument("--timed", type=int, default=10, help="photos for the timing")
    options = parser.parse_args()
    root = Path(os.environ["NMFEXPLORER_DATA"], "labelmefacade")
    photos = read_collection(root, ReadOptions(), Progress()).photos
    photos = [photos[i] for i in np.linspace(0, len(photos) - 1, options.photos).astype(int)]
    images = [load_pixels(photo.file, 200) for photo in photos]

    cuts.cut(images[0])  # compiles the kernels
    timed = images[:: max(len(images) // options.timed, 1)]
    ours, peer = np.mean([[seconds(cuts.cut, x), seconds(peer_cuts, x)] for x in timed], axis=0)
    print(
        f"12 cuts: ours {ours * 1e3:.0f} ms, scikit-learn {peer * 1e3:.0f} ms, {peer / ours:.0f}×"
    )

    overlaps = {cuts.cut: [], exact_cuts: []}
    for photo, pixels in zip(photos, images, strict=True):
        regions = [r for r in photo.outlines.regions(pixels.shape[:2]) if r.label in CLASSES]
        for work, found in overlaps.items():
            found.append(best_overlaps(work(pixels), regions))
    print(f"Best possible ρ in {len(photos)} photos:", *CLASSES)
    for name, found in zip(("ours", "exact"), overlaps.values(), strict=True):
        print(f"  {name:6}", *np.sort(found, axis=0)[-DEFAULT_TOP:].mean(axis=0).round(3))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main()
