"""Naming MSRC's bases from its 21 classes, on either half or the whole; and a slider's step.

A basis has a majority class if that covers over half of its top 20 segments, on average.
"""

import argparse
import os
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results
from nmfexplorer.session.workspace import Workspace

QUIET = Progress()
RANK = 35


def halves(photos):
    """Every other photo of each theme, which is the number that starts a file's name."""
    themes = defaultdict(list)
    for photo in sorted(photos, key=lambda photo: photo.digest):
        themes[photo.file.name.partition("_")[0]].append(photo)
    tuning = {photo.path for theme in themes.values() for photo in theme[::2]}
    return {
        "tuning": tuple(photo for photo in photos if photo.path in tuning),
        "held-out": tuple(photo for photo in photos if photo.path not in tuning),
    }


def results_for(workspace, **options):
    options = {"features": "dinov2+siglip2", "rank": RANK} | options
    settings = Settings().with_options(options, "discovery")
    return Results(workspace, Project(workspace.collection.root), settings)


def majority_class(photos, segments):
    cover = Counter()
    for segment in segments:
        for region in photos[segment.photo].outlines.regions(segment.mask.shape):
            cover[region.label] += region.mask[segment.mask].mean() / len(segments)
    return next((name for name, share in cover.items() if share > 0.5), None)


def report_names(workspace, classes, seeds):
    right = total = 0
    for seed in range(seeds):
        results = results_for(workspace, seed=seed)
        found = results.bases.discovery()(QUIET)
        names = results.bases.suggested_names(found, classes)(QUIET)
        truths = [majority_class(workspace.collection.photos, each) for each in found.ranking]
        given = [name.words[0] if name.words else "blank" for name in names]
        pairs = [(truth, word) for truth, word in zip(truths, given, strict=True) if truth]
        misses = [f"{truth} → {word}" for truth, word in pairs if truth != word]
        right, total = right + len(pairs) - len(misses), total + len(pairs)
        print(f"  seed {seed}: {len(pairs) - len(misses)} of {len(pairs)};", ", ".join(misses))
    print(f"  right for {right / total:.1%} of {total} bases with a majority class", flush=True)


def report_slider(workspace):
    settled = results_for(workspace)
    start = settled.bases.discovery()(QUIET)
    settled.bases.suggested_names(start)(QUIET)
    seconds = []
    for change in (-3, -2, -1, 1, 2, 3):
        results = results_for(workspace, rank=RANK + change)
        times = [(time.perf_counter(), time.process_time())]
        found = results.bases.tracked(start)(QUIET).discovery
        times.append((time.perf_counter(), time.process_time()))
        results.bases.suggested_names(found)(QUIET)
        times.append((time.perf_counter(), time.process_time()))
        seconds.append(np.diff(times, axis=0))
    for step, (wall, cpu) in zip(("bases", "names"), np.median(seconds, axis=0), strict=True):
        print(f"  a step of r, {step}: {wall * 1e3:.0f} ms ({cpu * 1e3:.0f} ms of processor)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=["tuning", "held-out", "whole"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--slider", action="store_true", help="also time a slider's step")
    options = parser.parse_args()
    root = Path(os.environ["NMFEXPLORER_DATA"], "msrc")
    collection = read_collection(root, ReadOptions(), QUIET)
    legend = [line.partition(",")[0] for line in (root / "classes.csv").read_text().split()]
    classes = tuple(name for name in legend if name not in ("name", "void"))
    parts = {**halves(collection.photos), "whole": collection.photos}
    for part in options.parts:
        print(f"{part} ({len(parts[part])} photos)", flush=True)
        workspace = Workspace(replace(collection, photos=parts[part]))
        report_names(workspace, classes, options.seeds)
        if options.slider:
            report_slider(workspace)


if __name__ == "__main__":
    main()
