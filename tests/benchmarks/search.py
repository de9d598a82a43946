"""Search in plain words: `python -m tests.benchmarks.search [quality|speed]`.

`quality` runs the `search` command on copies of real photos that have neither keywords nor their
names. `speed` uses the real text model on synthetic vectors of photos and their parts.
"""

import os
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import average_precision_score

from nmfexplorer.features.region_vectors import PARTS, RegionVectors
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.meaning import GOOD, PhotoSpace
from nmfexplorer.search.query import Query
from nmfexplorer.session.search.photo_search import Describer, SearchQuery, find
from nmfexplorer.session.workspace import Workspace
from tests.support.cli import run_json
from tests.support.collections import read, synthetic_folder

FEWEST = 5
FEATURES = FeatureSettings(os.environ.get("FEATURES", "dinov2+siglip2"))
TEXTS = ["red boat at sunset", "ein Hund im Schnee", "雪の山", "a cake with candles", "old bridge"]


def command_scores(photos, words):
    """Photos × words, as the command gives them."""
    scores = np.zeros((len(photos), len(words)))
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(photos):
            shutil.copyfile(photo.file, Path(folder, f"{number}{photo.file.suffix}"))
        options = "--top", len(photos), "--features", FEATURES.features
        results = run_json("search", folder, *words, *options)["results"]
    for column, result in enumerate(results):
        for image in result["images"]:
            assert image["match"] in ("look", "weak")
            scores[int(Path(image["path"]).stem), column] = image["score"]
    return scores


def report(title, truth, scores):
    common = truth.sum(axis=0) >= FEWEST
    truth, scores = truth[:, common], scores[:, common]
    good = scores >= GOOD
    right, shown, wanted = (good & truth).sum(axis=0), good.sum(axis=0), truth.sum(axis=0)
    print(
        f"{title:24} {common.sum()} words, mAP {average_precision_score(truth, scores):.3f}; "
        f"good matches: precision {np.mean(right[shown > 0] / shown[shown > 0]):.2f}, "
        f"recall {np.mean(right / wanted):.2f}, F1 {np.mean(2 * right / (shown + wanted)):.2f}"
    )


def quality():
    for name in ("washington", "msrc"):
        photos = read(Path(os.environ["NMFEXPLORER_DATA"], name)).photos
        labels = LabelMatrix.of([photo.keywords for photo in photos], min_count=FEWEST)
        truth, scores = labels.confirmed, command_scores(photos, labels.words)
        held_out = np.argsort([photo.digest for photo in photos])[1::2]
        report(f"{name}, all", truth, scores)
        report(f"{name}, held out", truth[held_out], scores[held_out])
        print(f"  No good match: {(scores.max(axis=0) < GOOD).sum()} of {len(labels.words)} words")


@patch.dict(os.environ)
def speed(count=50_000):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_CACHE"] = f"{scratch}/cache"  # so that every text is new
        collection = read(synthetic_folder(Path(scratch, "photos"), 1))
        photos = tuple(
            replace(
                collection.photos[0],
                path=f"album {n // 500}/IMG_{n}.jpg",
                digest=f"{n:032x}",
                keywords=(f"word {n % 200}",) * (n % 2),
            )
            for n in range(count)
        )
        workspace, labelling = Workspace(replace(collection, photos=photos)), Labelling()
        progress, random = Progress(), np.random.default_rng(0)
        space = Workspace(collection).word_space(FEATURES, progress)
        width, areas = len(space.reference), np.full((count, PARTS), 1 / PARTS, np.float32)
        codes = random.integers(-127, 128, (count, PARTS, width), np.int8)
        regions = RegionVectors(codes, areas / 128, areas, areas + 9)
        wholes = unit_rows(random.standard_normal((count, width), np.float32))
        describer = Describer(
            space, PhotoSpace.of(regions, wholes, space.everyday), workspace.subset
        )
        began = time.process_time()
        space.vectors(collection.photos * 500, progress)
        print(f"Loading a photo's parts from the cache: {2 * (time.process_time() - began):.1f} ms")

        def timed(text):
            wall, processor = time.perf_counter(), time.process_time()
            find(
                workspace,
                FEATURES,
                labelling,
                SearchQuery(Query(text), describer=describer),
                progress,
            )
            return time.perf_counter() - wall, time.process_time() - processor

        for title, texts in {
            "The first, which loads the model": ["the very first text"],
            "A new text": TEXTS,
            "A keyword, a text and an exclusion": [f"word 7, {t} at noon, -{t} 2" for t in TEXTS],
        }.items():
            wall, processor = np.median(list(map(timed, texts)), axis=0)
            print(f"{title:36} {wall:.2f} s, {processor:.2f} s of CPU")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("quality", "speed"):
        {"quality": quality, "speed": speed}[part]()
