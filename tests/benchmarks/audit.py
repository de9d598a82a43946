"""The audit's speed on 50,000 made-up photos, and its findings on planted faults in real ones.

NMFEXPLORER_DATA=… python -m tests.benchmarks.audit [speed | planted FEATURES | mark FEATURES]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import nmfexplorer
from nmfexplorer.audits.doubts import doubtful_labels
from nmfexplorer.audits.findings import run_audit, train_and_test
from nmfexplorer.audits.groups import by_class_folder, by_keyword, by_split, named
from nmfexplorer.audits.report import AuditReport
from nmfexplorer.collection.copies import copy_groups
from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.images.signature import SIGNATURE
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.audit.grouping import AuditQuestion
from nmfexplorer.session.audit.reports import public_audit

PHOTOS, GROUPS, BASES, WIDTH = 50_000, 200, 35, 2963
WRONG = 30


def made_up(random, classes):
    from scipy.ndimage import gaussian_filter

    grids = gaussian_filter(random.normal(size=(PHOTOS, 12, 12)), (0, 1.5, 1.5))
    signatures = np.zeros(PHOTOS, SIGNATURE)
    signatures["brightness"] = (128 + 200 * grids).clip(0, 255)
    sides = random.choice(["train", "test"], PHOTOS, p=[0.8, 0.2]).tolist()
    return [
        Photo(f"{side}/{each}/{n}.jpg", Path(), 4, 3, str(n), split=side, signature=row.tobytes())
        for n, (side, each, row) in enumerate(zip(sides, classes, signatures, strict=True))
    ]


def speed():
    random = np.random.default_rng(0)
    truth = random.integers(GROUPS, size=PHOTOS)
    photos = made_up(random, np.where(random.random(PHOTOS) < 0.02, truth[::-1], truth))
    usual = random.dirichlet(np.full(BASES, 0.2), GROUPS)
    weights = random.gamma(4 * usual[truth] + 0.01).T.astype(np.float32)
    weights /= weights.sum(axis=0)
    summaries = random.standard_normal((PHOTOS, WIDTH), np.float32)
    summaries += random.standard_normal((GROUPS, WIDTH), np.float32)[truth] / 2
    import scipy.stats  # noqa: F401  (not part of the time)

    times = [time.process_time()]
    with single_threaded_blas():
        copies, classes, splits = copy_groups(photos), by_class_folder(photos), by_split(photos)
        times.append(time.process_time())
        doubtful = doubtful_labels(summaries, classes, copies, Progress())
        times.append(time.process_time())
        parts = {"splits": splits, "sides": train_and_test(splits), "doubtful": doubtful}
        audit = run_audit(weights, copies, classes, classes=classes, **parts)
        report = AuditReport(audit, photos, range(BASES), [""] * BASES, [False] * BASES)
        counts = {name: len(rows) for name, rows in report.document().items()}
        times.append(time.process_time())
    print(counts)
    print("CPU seconds for groups and copies, labels, and the rest:", np.diff(times).round(2))


def opened(folder, features):
    session = nmfexplorer.open_collection(folder)._session
    return session.results.using(session.settings.with_options({"features": features}))


def planted(features):
    for name in ("actions", "msrc"):
        results, progress = opened(Path(os.environ["NMFEXPLORER_DATA"], name), features), Progress()
        workspace, labels = results.workspace, results.labels()(progress)
        photos, copies = workspace.collection.photos, workspace.copies(progress)
        classes = by_keyword(labels) if labels.words else by_class_folder(photos)
        summaries = workspace.summaries(results.settings.features, progress)
        clean = doubtful_labels(summaries, classes, copies, progress)
        found = [found_of_planted(summaries, classes, copies, seed) for seed in range(10)]
        print(f"{name}: {len(clean)} doubted as given, {np.mean(found):.0%} of planted ones found")
        weights, reported = results.bases.discovery()(progress).weights, 0
        for seed in range(100):
            lots = np.random.default_rng(seed).integers(2 + seed % 9, size=len(photos))
            groups, splits = named([[str(each)] for each in lots]), by_split(photos)
            doubtful = doubtful_labels(summaries, groups, copies, progress)
            audit = run_audit(weights, copies, groups, classes=groups, splits=splits)
            reported += bool(audit.associations or audit.shortcuts or doubtful)
        print(f"{name}: {reported} of 100 groupings by lot report something")


def found_of_planted(summaries, classes, copies, seed):
    """Swap a label of some photos, and return the share within twice their number from the top."""
    random = np.random.default_rng(seed)
    has = np.column_stack([classes.mask(group) for group in range(len(classes.names))])
    wrong = random.choice(np.flatnonzero(classes.known), WRONG, replace=False)
    for photo in wrong:
        old, new = (random.choice(np.flatnonzero(each)) for each in (has[photo], ~has[photo]))
        has[photo, old], has[photo, new] = False, True
    changed = named([map(str, np.flatnonzero(row)) for row in has])
    doubted = [each.photo for each in doubtful_labels(summaries, changed, copies, Progress())]
    return np.isin(wrong, doubted[: 2 * WRONG]).mean()


def mark(features):
    """Paste a mark on 30 of the 40 photos of one of five classes that are drawn by lot."""
    random, boxes = np.random.default_rng(0), {}
    files = sorted(Path(os.environ["NMFEXPLORER_DATA"], "msrc", "images").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(random.permutation(files)[:200]):
            path = Path(folder, "abcde"[number % 5], file.name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(file.read_bytes())
            if number % 5 == 0 and number < 150:
                image, (x, y) = Image.open(file), random.integers(5, 150, 2).tolist()
                draw = ImageDraw.Draw(image)
                draw.rectangle((x, y, x + 44, y + 44), "yellow", "black", 3)
                draw.ellipse((x + 10, y + 10, x + 34, y + 34), "red")
                image.save(path, quality=92)
                boxes[path.name] = (x + 22) / image.width, (y + 22) / image.height
        results = opened(folder, features)
        report, _ = public_audit(results, AuditQuestion(), None, None, Progress())
        print([each.sentence for each in report.associations])
        for finding in report.associations[:1]:
            found, shown = results.bases.discovery()(Progress()), report.evidence(finding).showing
            for segment in results.audit.outlined(found, finding.basis, shown)(Progress()):
                x, y = boxes.get(report.photos[segment.photo].file.name, (0, 0))
                rows, columns = segment.mask.shape
                hit = segment.mask[int(y * rows), int(x * columns)]
                print(f"holds the mark: {hit}, area {segment.area:.0%}", end="; ")


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or ["speed"]
    {"speed": speed, "planted": planted, "mark": mark}[name](*arguments)
