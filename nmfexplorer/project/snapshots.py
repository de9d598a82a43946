"""Snapshots of bases: taking them, keeping them with their photos, and their form in a file."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from nmfexplorer.discovery.snapshots import MASK_SIDE, Snapshot, SteeredBasis, small_masks
from nmfexplorer.project import schema
from nmfexplorer.project.container import array_in, npy_of
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.arrays import Array

_SPREAD_PHOTOS = 200
_STRONGEST_PHOTOS = 20
_SHARE_OF_BEST_SCORE = 0.5
_MOST_BYTES = 10_000_000

# A project is saved after every edit.
_encoded: WeakKeyDictionary[Snapshot, schema.SnapshotDocument] = WeakKeyDictionary()


def snapshot_of(found: Discovery, basis: int) -> Snapshot:
    """A basis as it now stands, with its top segments as the examples."""
    ranked, row = found.ranking[basis], found.bases.H[basis]
    # A rare thing runs out before its ranking does.
    segments = [each for each in ranked if each.score >= _SHARE_OF_BEST_SCORE * ranked[0].score]
    seen = found.seen
    spread = seen[:: -(-len(seen) // _SPREAD_PHOTOS) or 1]
    sample = np.union1d(spread, seen[np.argsort(-row[seen], kind="stable")[:_STRONGEST_PHOTOS]])
    return Snapshot(
        found.column_space,
        found.bases.W[:, basis].copy(),
        tuple(found.digests[segment.photo] for segment in segments),
        small_masks([segment.mask for segment in segments]),
        {found.digests[photo]: float(f"{row[photo]:.4g}") for photo in sample},
    )


def anchored(edits: Edits, tracker: BasisTracker | None) -> Edits:
    """With an anchor for each named or hidden basis of this fit that has none yet."""
    wanted = edits.hidden.union(edits.names).difference(edits.anchors)
    if tracker is None or wanted.isdisjoint(tracker.identities):
        return edits
    taken = {
        identity: snapshot_of(tracker.discovery, basis)
        for basis, identity in enumerate(tracker.identities)
        if identity in wanted
    }
    return replace(edits, anchors={**edits.anchors, **taken})


def relinked(edits: Edits, successors: Mapping[str, str]) -> Edits:
    """With every snapshot following the photos that have new digests."""
    return replace(
        edits,
        anchors={identity: each.relinked(successors) for identity, each in edits.anchors.items()},
        steering=tuple(
            replace(each, parts=tuple(part.relinked(successors) for part in each.parts))
            for each in edits.steering
        ),
    )


def encode_snapshot(snapshot: Snapshot) -> schema.SnapshotDocument:
    if snapshot not in _encoded:
        _encoded[snapshot] = schema.SnapshotDocument(
            space=snapshot.space,
            column=_text_of(snapshot.column),
            examples=snapshot.examples,
            masks=_text_of(np.packbits(snapshot.masks)),
            weights=dict(snapshot.weights),
        )
    return _encoded[snapshot]


def decode_snapshot(document: schema.SnapshotDocument) -> Snapshot:
    """Raises `ValueError`."""
    column = _array_of(document.column)
    if column.ndim != 1 or column.dtype.kind != "f" or not np.all((column >= 0) & (column < 2)):
        raise ValueError("a stored basis is no column of W")
    bits = np.unpackbits(_array_of(document.masks).view(np.uint8))
    masks = bits.view(bool).reshape(len(document.examples), MASK_SIDE, MASK_SIDE)
    return Snapshot(document.space, column, document.examples, masks, document.weights)


def encode_steered(steered: SteeredBasis) -> schema.SteeredDocument:
    parts = tuple(map(encode_snapshot, steered.parts))
    return schema.SteeredDocument(identity=steered.identity, kind=steered.kind, parts=parts)


def decode_steered(document: schema.SteeredDocument) -> SteeredBasis:
    parts = tuple(map(decode_snapshot, document.parts))
    return SteeredBasis(document.identity, document.kind, parts)


def _text_of(array: Array) -> str:
    return base64.b64encode(zlib.compress(npy_of(array))).decode()


def _array_of(text: str) -> Array:
    try:
        return array_in(zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES))
    except (zlib.error, MemoryError) as error:
        raise ValueError("a stored basis cannot be unpacked") from error
