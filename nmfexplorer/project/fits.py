"""The fitted models of a project ↔ JSON and named arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Observations
from nmfexplorer.discovery.model import Bases, ranking_from_arrays, ranking_to_arrays
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.project.results import Discovery, TrainingSet
from nmfexplorer.project.tracking import Roster
from nmfexplorer.runtime.arrays import Arrays

_SPARSE_PARTS = ("data", "indices", "indptr")


def write_roster(roster: Roster, arrays: Arrays) -> dict[str, Any]:
    found = roster.discovery
    arrays |= _under("bases/vocabulary", found.vocabulary.to_arrays())
    arrays |= _under("bases/fit", found.bases.to_arrays())
    arrays |= _under("bases/segments", ranking_to_arrays(found.ranking))
    arrays |= _under("bases/absent", {str(key): row for key, row in roster.absent.items()})
    return {
        "features": dict(found.features),
        "space": found.space,
        "photos": found.digests,
        "projected": sorted(found.projected),
        "identities": roster.identities,
        "places": roster.places,
        "issued": roster.issued,
    }


def read_roster(written: dict[str, Any], arrays: Arrays) -> Roster:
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
    return Roster(found, identities, places, written["issued"], absent)


def write_training(training: TrainingSet, arrays: Arrays) -> dict[str, Any]:
    counts = sparse.csc_array(training.observations.counts)
    arrays |= _under("training/vocabulary", training.vocabulary.to_arrays())
    arrays |= _under("training/counts", {part: getattr(counts, part) for part in _SPARSE_PARTS})
    arrays["training/keywords"] = np.argwhere(training.keywords).astype(np.int32)
    arrays["training/rejected"] = np.argwhere(training.rejected).astype(np.int32)
    if training.observations.summaries is not None:
        arrays["training/summaries"] = training.observations.summaries
    return {"features": dict(training.features), "words": training.words, "shape": counts.shape}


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
        Observations(counts, arrays.get("training/summaries")),
        tuple(written["words"]),
        keywords,
        rejected,
    )


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def _within(folder: str, arrays: Arrays) -> Arrays:
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
