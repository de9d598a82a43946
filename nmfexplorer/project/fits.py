"""The fitted models of a project ↔ JSON and named arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.discovery.model import Bases, ranking_from_arrays, ranking_to_arrays
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.results import Discovery, TrainingSet
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.arrays import Arrays

_SPARSE_PARTS = ("data", "indices", "indptr")


def write_tracker(tracker: BasisTracker, arrays: Arrays) -> dict[str, Any]:
    found = tracker.discovery
    arrays |= _under("bases/vocabulary", found.vocabulary.to_arrays())
    arrays |= _under("bases/fit", found.bases.to_arrays())
    arrays |= _under("bases/segments", ranking_to_arrays(found.ranking))
    arrays |= _under("bases/absent", {str(key): row for key, row in tracker.absent.items()})
    return {
        "features": dict(found.features),
        "space": found.space,
        "photos": found.digests,
        "projected": sorted(found.projected),
        "identities": tracker.identities,
        "places": tracker.places,
        "issued": tracker.issued,
    }


def read_tracker(written: dict[str, Any], arrays: Arrays) -> BasisTracker:
    found = Discovery(
        features=FeatureSettings(**written["features"]),
        vocabulary=Vocabulary.from_arrays(_within("bases/vocabulary", arrays)),
        space=written["space"],
        digests=tuple(written["photos"]),
        bases=Bases.from_arrays(_within("bases/fit", arrays)),
        ranking=ranking_from_arrays(_within("bases/segments", arrays)),
        projected=frozenset(written["projected"]),
    )
    identities, places = tuple(written["identities"]), tuple(written["places"])
    if found.bases.H.shape != (len(identities), len(found.digests)) or set(places) != set(
        identities
    ):
        raise ValueError("the bases do not fit the list of photos")
    absent = {int(key): row for key, row in _within("bases/absent", arrays).items()}
    return BasisTracker(found, identities, places, written["issued"], absent)


def write_training(training: TrainingSet, arrays: Arrays) -> dict[str, Any]:
    counts = sparse.csc_array(training.examples.observations.counts)
    arrays |= _under("training/vocabulary", training.vocabulary.to_arrays())
    arrays |= _under("training/counts", {part: getattr(counts, part) for part in _SPARSE_PARTS})
    arrays["training/keywords"] = np.argwhere(training.examples.labels.confirmed).astype(np.int32)
    arrays["training/rejected"] = np.argwhere(training.examples.labels.rejected).astype(np.int32)
    if training.examples.observations.summaries is not None:
        arrays["training/summaries"] = training.examples.observations.summaries
    return {
        "features": dict(training.features),
        "words": training.examples.labels.words,
        "shape": counts.shape,
    }


def read_training(written: dict[str, Any], arrays: Arrays) -> TrainingSet:
    parts = tuple(arrays[f"training/counts/{part}"] for part in _SPARSE_PARTS)
    counts = sparse.csc_array(parts, shape=tuple(written["shape"]))
    counts.check_format()
    keywords, rejected = np.zeros((2, counts.shape[1], len(written["words"])), bool)
    keywords[tuple(arrays["training/keywords"].T)] = True
    rejected[tuple(arrays["training/rejected"].T)] = True
    return TrainingSet(
        FeatureSettings(**written["features"]),
        Vocabulary.from_arrays(_within("training/vocabulary", arrays)),
        Examples(
            Observations(counts, arrays.get("training/summaries")),
            LabelMatrix(tuple(map(Keyword, written["words"])), keywords, rejected),
        ),
    )


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def _within(folder: str, arrays: Arrays) -> Arrays:
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
