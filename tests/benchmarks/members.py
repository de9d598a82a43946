"""Whether "mixture" agrees with true masks, and whether strange pictures are unexplained."""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.members import MIXED_BELOW
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import discovery, survey
from nmfexplorer.session.workspace import Workspace

QUIET = Progress()
DATA = Path(os.environ["NMFEXPLORER_DATA"])


def collection(name):
    return read_collection(DATA / name, ReadOptions(), QUIET)


def purities(finder, bases):
    """For each basis, the share of its outlined pixels that lie in its commonest class."""
    areas = defaultdict(lambda: np.zeros(bases.rank + 1))
    for number, photo in enumerate(finder.index.photos):
        labels = finder.basis_labels(bases, number) + 1
        for region in photo.outlines.regions(labels.shape) if photo.outlines else ():
            areas[region.label] += np.bincount(labels[region.mask], minlength=bases.rank + 1)
    table = np.array([*areas.values()])[:, 1:]
    return table.max(axis=0) / np.maximum(table.sum(axis=0), 1)


def mixtures(features):
    """A basis is truly mixed if no class holds half of what it paints."""
    for name in ("coco", "msrc"):
        workspace, pairs, seconds = Workspace(collection(name)), [], 0.0
        for rank in (12, 21, 35):
            inputs = discovery.DiscoveryInputs(features, DiscoverySettings(rank=rank))
            found = discovery.discover(workspace, inputs, QUIET)
            start = time.process_time()
            members = survey.members(workspace, found, QUIET)
            seconds = time.process_time() - start
            pure = purities(discovery.discoverer_for(workspace, found, QUIET), found.bases)
            pairs += [(m.fit, p) for m, p in zip(members, pure, strict=True) if m.fit is not None]
        fits, pure = np.array(pairs).T
        marked, mixed = fits < MIXED_BELOW, pure < 0.5
        print(
            f"{name}: {len(fits)} bases, {mixed.sum()} mixed, {marked.sum()} marked, "
            f"{(marked & mixed).sum()} rightly; AUC {roc_auc_score(mixed, -fits):.2f}; purity "
            f"{pure[marked].mean():.2f} if marked and {pure[~marked].mean():.2f} if not; "
            f"{seconds:.1f} s of CPU for the last survey"
        )


def strangers(features):
    """Fit on half of Washington, and measure other photos."""
    photos = collection("washington").photos
    vocabulary = learn_vocabulary(photos[::2], features, QUIET)
    bases = Discoverer(index_photos(photos[::2], vocabulary, QUIET)).fit(DiscoverySettings(), QUIET)

    def unexplained(others):
        return Discoverer(index_photos(others, vocabulary, QUIET)).unexplained(bases, QUIET)

    familiar = unexplained(photos[1::2])
    print(f"the other half of washington: median {np.median(familiar):.2f}")
    for name in ("cells", "coco"):
        others = collection(name).photos
        strange = unexplained(others[:: len(others) // 40])
        truth = np.repeat([0, 1], [len(familiar), len(strange)])
        auc = roc_auc_score(truth, np.concatenate([familiar, strange]))
        print(f"{len(strange)} of {name}: median {np.median(strange):.2f}, AUC {auc:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["mixtures", "strangers"])
    parser.add_argument("--features", default="dinov2+siglip2")
    arguments = parser.parse_args()
    measure = {"mixtures": mixtures, "strangers": strangers}[arguments.measure]
    measure(FeatureSettings(arguments.features))
