"""Discovery on LabelMeFacade: ρ on either half or the whole, mean IoU, and a slider's step.

Discovery's settings were chosen on the `tuning` half alone. No scene is in both halves.
"""

import argparse
import os
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.discoverer import MOST_SEGMENTED, Discoverer
from nmfexplorer.discovery.scores import overlap_scores, pixel_scores
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_TOP, DiscoverySettings
from nmfexplorer.factorisation.matching import match_bases
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress

CLASSES = ("building", "car", "road", "sky")
QUIET = Progress()


def scene(photo):
    return photo.file.name.partition("__")[0]


def halves(photos):
    """Scenes, largest first, each go to the half that has fewer photos so far."""
    parts = {"held-out": [], "tuning": []}
    sizes = Counter(map(scene, photos))
    for name in sorted(sizes, key=lambda name: (-sizes[name], name)):
        min(parts.values(), key=len).extend(photo for photo in photos if scene(photo) == name)
    return {name: sorted(part, key=lambda photo: photo.path) for name, part in parts.items()}


def report_overlap(discoverers, settings, with_pixels):
    photos = discoverers[0].index.photos
    fits = [each.fit(settings.using(seed=seed), QUIET) for seed, each in enumerate(discoverers)]
    # Scored as one long ranking, so that each photo's outlines are drawn once.
    ranking = ()
    for discoverer, bases in zip(discoverers, fits, strict=True):
        ranking += discoverer.rank(bases, DEFAULT_TOP, QUIET)
    overlaps = overlap_scores(photos, ranking, QUIET)
    rows = [overlaps.classes.index(name) for name in CLASSES]
    best = overlaps.rho[rows].reshape(len(CLASSES), len(fits), -1).max(axis=2)
    by_class = (f"{name} {rho:.3f}" for name, rho in zip(CLASSES, best.mean(axis=1), strict=True))
    print(f"  ρ {best.mean():.3f}:", *by_class, "| by seed", *best.mean(axis=0).round(3))
    if with_pixels:
        labels_of = partial(discoverers[0].basis_labels, fits[0])
        scores = pixel_scores(photos, labels_of, fits[0].rank, QUIET)
        by_class = (f"{name} {best.score:.3f}" for name, best in scores.classes.items())
        print(f"  mean IoU {scores.mean_iou:.3f} (seed 0):", *by_class)


def report_slider(discoverer, settings):
    def step(start=None, **changes):
        began = time.perf_counter()
        bases = discoverer.fit(settings.using(**changes), QUIET, start)
        discoverer.rank(bases, DEFAULT_TOP, QUIET)
        return bases, time.perf_counter() - began

    start, _ = step()
    ranks = [step(start, rank=DEFAULT_RANK + change)[1] for change in (-3, -2, -1, 1, 2, 3)]
    sparse = [step(start, sparseness=value)[1] for value in (0.5, 0.6, 0.7, 0.8, 0.9)]
    settled, seconds = step(rank=DEFAULT_RANK + 1)
    shared = sum(cosine > 0.9 for cosine in match_bases(start.W, settled.W).cosines)
    print(
        f"  quick step of r {np.median(ranks) * 1e3:.0f} ms,"
        f" of S_w {np.median(sparse) * 1e3:.0f} ms;"
        f" settled {seconds:.1f} s; {shared} bases shared by r = {start.rank} and {settled.rank}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", default="colour-texture")
    parser.add_argument("--methods", nargs="+", default=["auto"])
    parser.add_argument("--parts", nargs="+", default=["tuning", "held-out", "whole"])
    parser.add_argument("--seeds", type=int, default=3, help="of the vocabulary and the fit")
    parser.add_argument("--most-segmented", type=int, default=MOST_SEGMENTED)
    parser.add_argument("--pixels", action="store_true", help="also the mean IoU")
    parser.add_argument("--slider", action="store_true", help="time a slider's step instead")
    options = parser.parse_args()
    root = Path(os.environ["NMFEXPLORER_DATA"], "labelmefacade")
    photos = read_collection(root, ReadOptions(), QUIET).photos
    vocabularies = [
        learn_vocabulary(photos, FeatureSettings(options.features, seed=seed), QUIET)
        for seed in range(1 if options.slider else options.seeds)
    ]
    parts = {**halves(photos), "whole": photos}
    for part in ["whole"] if options.slider else options.parts:
        indexes = [index_photos(parts[part], vocabulary, QUIET) for vocabulary in vocabularies]
        discoverers = [Discoverer(index, options.most_segmented) for index in indexes]
        for method in options.methods:
            print(f"{method}, {options.features}, {part} ({len(parts[part])} photos)", flush=True)
            settings = DiscoverySettings(method, rank=DEFAULT_RANK)
            if options.slider:
                report_slider(discoverers[0], settings)
            else:
                report_overlap(discoverers, settings, options.pixels)


if __name__ == "__main__":
    main()
