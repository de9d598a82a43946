"""Bases of everyday scenes, and their kinds: `python -m tests.benchmarks.scenes [MEASURE...]`.

The measures are `groups` and `kinds` on COCO, `cows` on MSRC, and `speed`. The constants were
chosen on COCO's `tuning` half: every other photo, in the order of their digests. Each half is
fitted by itself.
"""

import argparse
import csv
import os
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.maps import grid_shape
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_TOP, DiscoverySettings
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read

QUIET = Progress()
HALVES = {"whole": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
ACROSS = 200  # as for the mean IoU that `discover` reports
MATCHED = 0.3  # the IoU at which a basis matches a class
PRESENT = 0.02  # the share of a photo that a basis must paint to lie in it


@cache
def photos_of(name):
    folder = Path(os.environ["NMFEXPLORER_DATA"], name)
    return sorted(read(folder).photos, key=lambda photo: photo.digest)


@cache
def truth_of(name):
    """Return the classes, and for each photo its map of them, with -1 for void."""
    classes, maps = {}, {}
    for photo in photos_of(name):
        found = np.full(grid_shape((photo.height, photo.width), ACROSS), -1)
        for region in photo.outlines.regions(found.shape):
            found[region.mask] = classes.setdefault(region.label, len(classes))
        maps[photo.path] = found
    return list(classes), maps


def discoverers(name, half, options):
    for seed in range(options.seeds):
        features = FeatureSettings(options.features, seed=seed)
        vocabulary = learn_vocabulary(photos_of(name), features, QUIET)
        yield seed, Discoverer(index_photos(photos_of(name)[HALVES[half]], vocabulary, QUIET))


def pixel_counts(name, finder, bases):
    """Return photos × bases × classes. The last basis is none, and the last class is void."""
    classes, maps = truth_of(name)
    counts = np.zeros((len(finder.index.photos), bases.rank + 1, len(classes) + 1))
    for row, photo in enumerate(finder.index.photos):
        truth = maps[photo.path]
        labels = finder.label_map(bases, row, truth.shape) if bases.H[:, row].any() else -1
        np.add.at(counts[row], (labels, truth), 1)
    return counts


def overlaps(counts):
    """Return the IoU of each basis with each class."""
    table = counts.sum(axis=0)[:, :-1]
    unions = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
    return (table / np.maximum(unions, 1))[:-1]


def show(title, by_seed, digits=3):
    print(f"  {title}: {np.mean(by_seed):.{digits}f}, by seed", *np.round(by_seed, digits))


def groups(options):
    with Path(os.environ["NMFEXPLORER_DATA"], "coco", "classes.csv").open() as stream:
        group_of = {row["name"]: row["group"] for row in csv.DictReader(stream)}
    names = [*(group_of[each] for each in truth_of("coco")[0]), "~void"]
    members = np.array(names)[:, None] == np.unique(names)
    for half in options.halves:
        scores = []
        for seed, finder in discoverers("coco", half, options):
            bases = finder.fit(DiscoverySettings(rank=members.shape[1] - 1, seed=seed), QUIET)
            iou = overlaps(pixel_counts("coco", finder, bases) @ members)
            scores.append(iou[linear_sum_assignment(iou, maximize=True)].mean())
        show(f"{half}, mean IoU of the {bases.rank} groups", scores)


def kinds(options):
    for half in options.halves:
        rare, flat, opened, either, made = [], [], [], [], []
        for seed, finder in discoverers("coco", half, options):
            bases = finder.fit(DiscoverySettings(rank=DEFAULT_RANK, seed=seed), QUIET)
            counts = pixel_counts("coco", finder, bases)
            shares = counts.sum(axis=2) / counts.sum(axis=(1, 2))[:, None]
            rare.append(np.sum((shares[:, :-1] >= PRESENT).sum(axis=0) < 3))
            matched = overlaps(counts).max(axis=0) >= MATCHED
            flat.append(matched.sum())
            if not options.flat:
                levels = (finder.inside(bases, basis, "kinds") for basis in range(bases.rank))
                fits = ((each, each.fit(DiscoverySettings(seed=seed), QUIET)) for each in levels)
                iou = np.vstack([overlaps(pixel_counts("coco", *each)) for each in fits])
                opened.append(np.sum(iou.max(axis=0) >= MATCHED))
                either.append(np.sum(matched | (iou.max(axis=0) >= MATCHED)))
                made.append(len(iou))
        show(f"{half}, bases in fewer than three photos", rare, 1)
        show(f"{half}, classes that a basis matches", flat, 1)
        if opened:
            show(f"{half}, classes that one of {np.mean(made):.0f} kinds matches", opened, 1)
            show(f"{half}, classes that a basis or a kind matches", either, 1)


def cows(options):
    """Follow the basis that holds most of the cows' pixels, at a low rank, into its kinds."""
    classes = truth_of("msrc")[0]
    cow = classes.index("cow")
    for seed, finder in discoverers("msrc", "whole", options):
        bases = finder.fit(DiscoverySettings(rank=8, seed=seed), QUIET)
        counts = pixel_counts("msrc", finder, bases)
        table = counts.sum(axis=0)[:-1, :-1]
        basis = table[:, cow].argmax()
        held = [
            name
            for name, share in zip(classes, table[basis] / table.sum(0), strict=True)
            if share > 0.5
        ]
        print(f"  seed {seed}: a basis of", ", ".join(held))
        inside = finder.inside(bases, basis, "kinds")
        for rank in (None, 3):
            found = inside.fit(DiscoverySettings(rank=rank, seed=seed), QUIET)
            iou = overlaps(pixel_counts("msrc", inside, found))
            best = (f"{classes[row.argmax()]} {row.max():.2f}" for row in iou)
            print(f"    {found.rank} kinds:", ", ".join(best))


def speed(options):
    """Time the steps of a slider, and opening bases, on copies of real photos' cache entries."""
    from nmfexplorer.discovery.regions.source import RegionSource
    from nmfexplorer.runtime import cache as disk

    real = [*photos_of("coco"), *photos_of("msrc"), *photos_of("labelmefacade")]
    vocabulary = learn_vocabulary(photos_of("coco"), FeatureSettings(options.features), QUIET)
    steps = RegionSource.among(vocabulary.extractors.values()).steps
    real = sorted(real, key=lambda photo: photo.digest)[: options.photos]
    entries = [[step.entry(photo) for step in steps] for photo in real]
    index = index_photos(real[:100], vocabulary, QUIET)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_CACHE"] = scratch
        photos = [replace(real[n % len(real)], digest=f"{n:032x}") for n in range(options.photos)]
        for number, photo in enumerate(photos):
            copied = zip(steps, entries[number % len(real)], strict=True)
            disk.store_all({step.key(photo): entry for step, entry in copied})
        counts = index.counts[:, np.arange(len(photos)) % len(index.photos)]
        time_levels(Discoverer(replace(index, photos=tuple(photos), counts=counts)))


def time_levels(finder):
    def step(finder, rank=None, start=None):
        began = np.array([time.perf_counter(), time.process_time()])
        bases = finder.fit(DiscoverySettings(rank=rank), QUIET, start)
        finder.rank(bases, DEFAULT_TOP, QUIET)
        return bases, np.array([time.perf_counter(), time.process_time()]) - began

    def report(title, times):
        (wall, cpu), (slowest, _) = 1e3 * np.median(times, axis=0), 1e3 * np.max(times, axis=0)
        print(f"  {title}: {wall:.0f} ms ({cpu:.0f} ms of CPU), slowest {slowest:.0f} ms")

    bases, first = step(finder)
    print(f"{len(finder.index.photos):,} photos; medians of fitting and ranking")
    report("first fit, reading the cache", [first])
    levels = [finder.inside(bases, basis, "kinds") for basis in (0, 5, 10, 20, 30)]
    opened = [step(each) for each in levels]
    report("opening a basis", [seconds for _, seconds in opened])
    starts = [(each, start) for each, (start, _) in zip(levels, opened, strict=True)]
    report("quick step of kinds", [step(each, 9, start)[1] for each, start in starts])
    report("settled step of kinds", [step(each, 9)[1] for each in levels])
    report("quick step", [step(finder, rank, bases)[1] for rank in (32, 33, 34, 36, 37, 38)])
    report("settled step", [step(finder, rank)[1] for rank in (34, 36)])


def main():
    measures = {each.__name__: each for each in (groups, kinds, cows, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--features", default="dinov2+siglip2")
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=list(HALVES))
    parser.add_argument("--seeds", type=int, default=3, help="of the terms and the fit")
    parser.add_argument("--flat", action="store_true", help="open no basis into kinds")
    parser.add_argument("--photos", type=int, default=5000, help="for `speed`")
    options = parser.parse_args()
    for name in options.measures:
        measures[name](options)


if __name__ == "__main__":
    main()
