"""The parts of a project that hold arrays ↔ members: an `index.json` and `.npy` files each.

Encoders take the keys of the index that this version does not know, and keep them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.discovery.identity import BasisTracker, KnownBases
from nmfexplorer.discovery.model import FittedBases, ranking_from_arrays, ranking_to_arrays
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.snapshots import Snapshot
from nmfexplorer.features.region_vectors import RegionVectors
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.formats.images.signature import SIGNATURE
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project import schema
from nmfexplorer.project.container import Contents, array_in
from nmfexplorer.project.pictures import PictureIndex, signatures_of
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.runtime.arrays import Arrays

_SPARSE_PARTS = ("data", "indices", "indptr")

_IN_SRGB = "pictures/srgb.npy"


def encode_pictures(pictures: PictureIndex, unknown: Mapping[str, Any]) -> Contents:
    index = schema.PicturesDocument(
        paths=pictures.paths,
        digests=pictures.digests,
        present=pictures.present,
        converted=tuple(pictures.converted),
        **unknown,
    )
    members: Contents = {
        "pictures/index.json": index.encode(),
        "pictures/signatures.npy": pictures.signatures,
    }
    if pictures.converted:
        return {**members, _IN_SRGB: signatures_of(pictures.converted.values())}
    return members


def decode_pictures(index: schema.PicturesDocument, members: Mapping[str, bytes]) -> PictureIndex:
    signatures = array_in(members["pictures/signatures.npy"])
    count = len(index.paths)
    if (signatures.dtype, signatures.shape, len(index.digests)) != (SIGNATURE, (count,), count):
        raise ValueError("the signatures do not fit the list of photos")
    in_srgb = array_in(members[_IN_SRGB]) if index.converted else signatures[:0]
    if in_srgb.dtype != SIGNATURE:
        raise ValueError("the signatures in sRGB are of another kind")
    converted = {d: each.tobytes() for d, each in zip(index.converted, in_srgb, strict=True)}
    present = min(index.present, count)
    return PictureIndex(index.paths, index.digests, signatures, present, converted=converted)


def encode_known_bases(known: KnownBases, unknown: Mapping[str, Any]) -> Contents:
    snapshots = [snapshot for _, snapshot in known.pairs]
    photos = tuple(dict.fromkeys(digest for each in snapshots for digest in each.weights))
    places = {digest: place for place, digest in enumerate(photos)}
    shape = len(snapshots), max((len(each.weights) for each in snapshots), default=0)
    samples, weights = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    for row, each in enumerate(snapshots):
        samples[row, : len(each.weights)] = [places[digest] for digest in each.weights]
        weights[row, : len(each.weights)] = list(each.weights.values())
    index = schema.KnownBasesDocument(
        identities=tuple(identity for identity, _ in known.pairs),
        photos=photos,
        spaces=tuple(each.space for each in snapshots),
        lengths=tuple(len(each.column) for each in snapshots),
        **unknown,
    )
    columns = np.concatenate([np.zeros(0, np.float32), *(each.column for each in snapshots)])
    return {
        "traces/index.json": index.encode(),
        **_under("traces", {"samples": samples, "weights": weights, "columns": columns}),
    }


def decode_known_bases(
    index: schema.KnownBasesDocument, members: Mapping[str, bytes]
) -> KnownBases:
    arrays = _within("traces", members)
    values = arrays["columns"] if any(index.lengths) else np.zeros(0, np.float32)
    columns = np.split(values, np.cumsum(index.lengths, dtype=int))[:-1]
    weights = arrays["weights"]
    every_photo = np.broadcast_to(np.arange(weights.shape[1]), weights.shape)  # as in format 2
    samples = arrays.get("samples", every_photo)
    pairs = []
    for identity, space, column, sample, row in zip(
        index.identities, index.spaces, columns, samples.tolist(), weights.tolist(), strict=True
    ):
        by_digest = {index.photos[p]: w for p, w in zip(sample, row, strict=True) if p >= 0}
        pairs.append((identity, Snapshot(space, column, weights=by_digest)))
    return KnownBases.of(pairs)


def encode_bases(tracker: BasisTracker, unknown: Mapping[str, Any]) -> Contents:
    found = tracker.discovery
    index = schema.BasesDocument(
        features=dict(found.features),
        space=found.space,
        photos=found.digests,
        projected=tuple(sorted(found.projected)),
        identities=tracker.identities,
        places=tracker.places,
        steered=dict(found.steered),
        colours=tracker.colours,
        **unknown,
    )
    return {
        "bases/index.json": index.encode(),
        **_under("bases/vocabulary", found.vocabulary.to_arrays()),
        **_under("bases/fit", found.bases.to_arrays()),
        **_under("bases/segments", ranking_to_arrays(found.ranking)),
    }


def decode_bases(index: schema.BasesDocument, members: Mapping[str, bytes]) -> BasisTracker:
    found = Discovery(
        features=FeatureSettings(**index.features),
        vocabulary=Vocabulary.from_arrays(_within("bases/vocabulary", members)),
        space=index.space,
        digests=index.photos,
        bases=FittedBases.from_arrays(_within("bases/fit", members)),
        ranking=ranking_from_arrays(_within("bases/segments", members)),
        projected=frozenset(index.projected),
        steered=index.steered,
    )
    shape = len(index.identities), len(index.photos)
    if found.bases.H.shape != shape or set(index.places) != set(index.identities):
        raise ValueError("the bases do not fit the list of photos")
    colours = dict(zip(index.identities, index.colours, strict=False))
    return BasisTracker(found, index.identities, index.places, KnownBases(), colours)


def encode_training(training: TrainingSet, unknown: Mapping[str, Any]) -> Contents:
    observations, labels = training.examples.observations, training.examples.labels
    counts = sparse.csc_array(observations.counts)
    index = schema.TrainingDocument(
        features=dict(training.features),
        words=labels.words,
        shape=counts.shape,
        by_branch=training.by_branch,
        **unknown,
    )
    arrays = {
        "keywords": np.argwhere(labels.confirmed).astype(np.int32),
        "rejected": np.argwhere(labels.rejected).astype(np.int32),
    }
    if observations.summaries is not None:
        arrays["summaries"] = observations.summaries
    if observations.copies is not None:
        arrays["copies"] = observations.copies
    if observations.regions is not None:
        arrays |= observations.regions.to_arrays()
    return {
        "training/index.json": index.encode(),
        **_under("training/vocabulary", training.vocabulary.to_arrays()),
        **_under("training/counts", {part: getattr(counts, part) for part in _SPARSE_PARTS}),
        **_under("training", arrays),
    }


def decode_training(index: schema.TrainingDocument, members: Mapping[str, bytes]) -> TrainingSet:
    arrays = _within("training", members)
    data, indices, starts = (arrays[f"counts/{part}"] for part in _SPARSE_PARTS)
    counts = sparse.csc_array((data, indices, starts), shape=index.shape)
    counts.check_format()
    confirmed, rejected = np.zeros((2, counts.shape[1], len(index.words)), bool)
    confirmed[tuple(arrays["keywords"].T)] = True
    rejected[tuple(arrays["rejected"].T)] = True
    return TrainingSet(
        FeatureSettings(**index.features),
        Vocabulary.from_arrays(_within("training/vocabulary", members)),
        Examples(
            Observations(
                counts,
                arrays.get("summaries"),
                RegionVectors.from_arrays(arrays),
                arrays.get("copies"),
            ),
            LabelMatrix(tuple(map(Keyword, index.words)), confirmed, rejected),
        ),
        index.by_branch,
    )


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}/{name}.npy": array for name, array in arrays.items()}


def _within(folder: str, members: Mapping[str, bytes]) -> Arrays:
    return {
        name[len(folder) + 1 : -len(".npy")]: array_in(content)
        for name, content in members.items()
        if name.startswith(f"{folder}/") and name.endswith(".npy")
    }
