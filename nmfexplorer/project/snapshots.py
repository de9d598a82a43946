"""Snapshots, steered bases and levels of the tree ↔ their JSON documents."""

import base64
import zlib
from weakref import WeakKeyDictionary

import numpy as np

from nmfexplorer.discovery.snapshots import MASK_SIDE, Snapshot
from nmfexplorer.discovery.steering.steps import SteeredBasis
from nmfexplorer.discovery.tree import OWN_OPTIONS, TreeLevel
from nmfexplorer.project import schema
from nmfexplorer.project.container import array_in, npy_of
from nmfexplorer.runtime.arrays import Array

_MOST_BYTES = 10_000_000

# A project is saved after every edit.
_encoded: WeakKeyDictionary[Snapshot, schema.SnapshotDocument] = WeakKeyDictionary()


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
    """Return the snapshot that a document holds, or raise `ValueError`."""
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


def encode_tree_level(level: TreeLevel) -> schema.LevelDocument:
    return schema.LevelDocument.model_validate(vars(level) | {"options": dict(level.options)})


def decode_tree_level(document: schema.LevelDocument) -> TreeLevel:
    options = tuple(pair for pair in document.options.items() if pair[0] in OWN_OPTIONS)
    return TreeLevel(
        document.parent, document.opening, document.only, document.photos, document.title, options
    )


def _text_of(array: Array) -> str:
    return base64.b64encode(zlib.compress(npy_of(array))).decode()


def _array_of(text: str) -> Array:
    try:
        return array_in(zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES))
    except (zlib.error, MemoryError) as error:
        raise ValueError("a stored basis cannot be unpacked") from error
