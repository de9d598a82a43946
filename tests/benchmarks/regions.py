"""Words for regions on everyday photos: `python -m tests.benchmarks.regions [PART...]`.

The parts are `search`, `keywords`, `accepted`, `names`, `outlines` and `rare`. Each runs on copies
of the `coco` photos that have no labels, and is scored on all of them and on each half. The
constants were chosen on the `tuning` half: every other photo, in the order of their digests.
"""

import csv
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import average_precision_score

import nmfexplorer
from nmfexplorer.annotation.scores import photo_scores
from nmfexplorer.search.meaning import GOOD
from tests.support.cli import run_json
from tests.support.collections import read

FEATURES = os.environ.get("FEATURES", "dinov2+siglip2")
THINGS, CLASSES = 80, 171


class Coco:
    """The photos alone in a folder, with their masks kept aside."""

    def __init__(self, scratch):
        source = Path(os.environ["NMFEXPLORER_DATA"], "coco")
        self.scratch, self.folder = scratch, shutil.copytree(source / "images", scratch / "photos")
        with (source / "classes.csv").open() as stream:
            self.names = [row["name"] for row in csv.DictReader(stream)][:CLASSES]
        photos = sorted(read(self.folder).photos, key=lambda photo: photo.digest)
        self.paths = [photo.path for photo in photos]
        files = (source / "labels" / Path(path).with_suffix(".png") for path in self.paths)
        self.masks = [np.asarray(Image.open(file)) for file in files]
        self.has = np.array([np.isin(np.arange(CLASSES), mask) for mask in self.masks])
        tuning = np.arange(len(photos)) % 2 == 0
        self.halves = {"all": tuning | True, "tuning": tuning, "held out": ~tuning}

    def report(self, title, score):
        figures = (f"{name} {score(half):.3f}" for name, half in self.halves.items())
        print(f"{title:44}", ", ".join(figures), flush=True)

    def confusions(self, label_map, count):
        """Photos × labels × classes, in pixels. Void pixels do not count."""
        tables = np.zeros((len(self.paths), count, CLASSES))
        for table, path, mask in zip(tables, self.paths, self.masks, strict=True):
            pairs = (label_map(path).astype(int) * CLASSES + mask)[mask < CLASSES]
            table += np.bincount(pairs, minlength=table.size).reshape(table.shape)
        return tables


def search(coco):
    common = np.flatnonzero(coco.has[:, :THINGS].sum(axis=0) >= 5)
    texts = [*(coco.names[each] for each in common), "photo without people"]
    options = "--features", FEATURES, "--top", len(coco.paths)
    *results, peopleless = run_json("search", coco.folder, *texts, *options)["results"]
    found = [{image["path"]: image for image in result["images"]} for result in results]
    scores = np.array([[each[path]["score"] for each in found] for path in coco.paths])
    truth = coco.has[:, common]

    def mean_precision(half):
        present = truth[half].any(axis=0)
        return average_precision_score(truth[half][:, present], scores[half][:, present])

    def f1(half):
        good, true = scores[half] >= GOOD, truth[half]
        return np.mean(2 * (good & true).sum(0) / np.maximum(good.sum(0) + true.sum(0), 1))

    def pointing(half):
        cases = np.argwhere(truth & (scores >= GOOD) & half[:, None])
        boxes = ((found[n][coco.paths[p]]["box"], coco.masks[p] == common[n]) for p, n in cases)
        return np.mean([share_in(box, mask) > 0.1 for box, mask in boxes if box])

    kept = np.isin(coco.paths, [image["path"] for image in peopleless["images"]])
    coco.report(f"Search for {len(common)} things, mAP", mean_precision)
    coco.report("  F1 of the good matches", f1)
    coco.report("  Boxes that the thing fills a tenth of", pointing)
    coco.report("  Photos with people left out", lambda h: 1 - kept[h & coco.has[:, 0]].mean())
    coco.report("  Photos without people kept", lambda h: kept[h & ~coco.has[:, 0]].mean())


def share_in(box, mask):
    left, top, right, bottom = np.rint(np.multiply(box, mask.shape[::-1] * 2)).astype(int)
    return mask[top:bottom, left:right].mean()


def keywords(coco, draws=5):
    present = np.flatnonzero(coco.has[:, :THINGS].any(axis=0))
    words, truth = [coco.names[each] for each in present], coco.has[:, present]
    scored = truth.any(axis=1)

    def e_ns(tagged):
        photos = nmfexplorer.open_collection(coco.folder)
        for row in tagged:
            photos.tag(coco.paths[row], [words[each] for each in np.flatnonzero(truth[row])])
        found = nmfexplorer.annotate(photos, features=FEATURES, keywords=words, words=3)
        given = [dict(found.get(path, ())) for path in coco.paths]
        scores = photo_scores(np.array([[w in each for w in words] for each in given]), truth).e_ns
        return np.where(scored & np.isin(coco.paths, list(found)), scores, np.nan)

    for size in (0, 20):
        random = np.random.default_rng(0)
        samples = (random.choice(np.flatnonzero(scored), size, False) for _ in range(draws))
        runs = np.array([e_ns(each) for each in (samples if size else [()])])
        coco.report(f"E_ns at 3 words, {size} tagged", lambda h, r=runs: np.nanmean(r[:, h]))


def accepted(coco):
    given = nmfexplorer.open_collection(coco.folder).accept_suggestions(features=FEATURES)
    things = {name: coco.has[:, n] for n, name in enumerate(coco.names[:THINGS]) if name in given}
    right = [things[word][coco.paths.index(path)] for word in things for path in given[word]]
    count = sum(map(len, given.values()))
    print(f"Accepted {count} keywords; of the {len(right)} for things, {np.mean(right):.1%} right")


def names(coco, rank=35, seeds=3):
    runs = []
    for seed in range(seeds):
        options = {"features": FEATURES, "rank": rank, "seed": seed, "names": coco.names}
        bases = nmfexplorer.discover(coco.folder, **options)
        pixels = coco.confusions(bases.label_map, rank + 1)[:, 1:]
        given = np.array([[[name] == w[:1] for name in coco.names] for w in bases.suggested_names])
        runs.append(((pixels * given).sum(axis=2), pixels.sum(axis=2)))

    def share(half):
        sums = [(right[half].sum(axis=0), every[half].sum(axis=0)) for right, every in runs]
        return np.mean([np.mean(right[every > 0] / every[every > 0]) for right, every in sums])

    coco.report(f"Names at r = {rank}: share of pixels right", share)


def outlines(coco):
    (file := coco.scratch / "names.txt").write_text("\n".join(coco.names))
    common = coco.has.sum(axis=0) >= 3
    for options in (["--fill"], []):
        out = coco.scratch / "out"
        run_json("outline", coco.folder, "--names", file, "--out", out, *options)
        maps = {path: np.asarray(Image.open(out / "maps" / f"{path}.png")) for path in coco.paths}
        pixels = coco.confusions(maps.get, CLASSES + 1)

        def mean_iou(half, pixels=pixels):
            table = pixels[half].sum(axis=0)
            right, true = np.diag(table[1:]), table.sum(axis=0)
            union = true + table[1:].sum(axis=1) - right
            return np.mean((right / np.maximum(union, 1))[common & (true > 0)])

        coco.report(f"Outlines of {common.sum()} classes {' '.join(options)}, mean IoU", mean_iou)


def rare(coco, draws=5):
    random, shares = np.random.default_rng(0), []
    for _ in range(draws):
        photos = nmfexplorer.open_collection(coco.folder)
        photos.tag(random.choice(coco.paths, 3, replace=False).tolist(), "People|Nonna")
        found = nmfexplorer.annotate(photos, features=FEATURES)
        shares.append(np.mean(["People|Nonna" in dict(words) for words in found.values()]))
    print(f"Photos given Nonna from three examples: at most {max(shares):.1%} in {draws} draws")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        collection = Coco(Path(folder))
        for part in sys.argv[1:] or ("search", "keywords", "accepted", "names", "outlines", "rare"):
            globals()[part](collection)
