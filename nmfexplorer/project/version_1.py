"""The members of a version 1 project file → those of version 2."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from nmfexplorer.discovery.identity import SEGMENT_SCORES, KnownBases
from nmfexplorer.discovery.snapshots import Snapshot, sampled_weights
from nmfexplorer.project import fits
from nmfexplorer.project.container import Members, array_in, npy_of
from nmfexplorer.project.schema import BasesDocument
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_FITTED = ("bases", "training")


def is_version_1(members: Members) -> bool:
    """Return whether the members of a file whose manifest is lost are those of version 1."""
    with suppress(KeyError, ValueError, TypeError):
        return "tags" in json.loads(members.whole["project.json"])
    return False


def migrate(old: Members) -> Members:
    """Version 1 has one document, `project.json`, where version 2 has one for each part."""
    whole = dict(old.whole)
    try:
        document = dict(json.loads(whole.pop("project.json")))
        tags = document.pop("tags").items()
        lines = [json.dumps({**answer, "photos": [digest]}) for digest, answer in tags]
        document["settings"] = _nested(document["settings"])
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return Members({}, old.damaged | {"project.json"}, old.names_are_sure)
    whole["answers.jsonl"] = "\n".join(lines).encode()
    for run in document.get("runs") or ():
        with suppress(AttributeError, KeyError, TypeError):
            run["settings"] = _nested(run["settings"])
    for part in ("runs", "cells", "findings"):
        whole[f"{part}.json"] = json.dumps(document.pop(part, None)).encode()
    damaged = set(old.damaged)
    for part in _FITTED:
        if index := document.pop(part, None):
            whole[f"{part}/index.json"] = json.dumps(index).encode()
            if not old.names_are_sure:  # nothing lists the arrays, so one could be missing unseen
                damaged.add(f"{part}/index.json")
    whole["project.json"] = json.dumps(document | {"flat_names": True}).encode()
    with suppress(KeyError, ValueError, IndexError):
        for name, content in fits.encode_known_bases(_known_bases(whole), {}).items():
            whole[name] = content if isinstance(content, bytes) else npy_of(content)
    return Members(whole, frozenset(damaged), old.names_are_sure)


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Sort version 1's one set of settings into sections. Unknown ones stay as they are."""
    defaults = Settings().options("annotation")  # left unset, as in a run that is made now
    flat = {name: value for name, value in flat.items() if (name, value) not in defaults.items()}
    with suppress(InputError):
        return Settings().with_options(flat, checked=False).model_dump(mode="json")
    placed: dict[str, Any] = {}
    unknown = {}
    for name, value in flat.items():
        try:
            Settings().with_options({**placed, name: value}, checked=False)
            placed[name] = value
        except InputError:
            unknown[name] = value
    nested = Settings().with_options(placed, checked=False).model_dump(mode="json")
    return nested | {"version_1": unknown}


def _known_bases(whole: Mapping[str, bytes]) -> KnownBases:
    """Return each basis's weights, or the scores of its top segments if H is damaged."""
    index = BasesDocument.decode(whole["bases/index.json"])
    if "bases/fit/H.npy" in whole:
        space, weights = "", array_in(whole["bases/fit/H.npy"])
    else:
        lengths, photos, scores = (
            array_in(whole[f"bases/segments/{name}.npy"])
            for name in ("lengths", "photos", "scores")
        )
        space, weights = SEGMENT_SCORES, np.zeros((len(lengths), len(index.photos)), np.float32)
        weights[np.repeat(np.arange(len(lengths)), lengths), photos] = scores

    def snapshot(space: str, row: Array) -> Snapshot:
        sample = sampled_weights(row, index.photos, np.arange(len(index.photos)))
        return Snapshot(space, np.zeros(0, np.float32), weights=sample)

    known = {i: snapshot(space, row) for i, row in zip(index.identities, weights, strict=True)}
    for name, content in whole.items():
        if absent := re.fullmatch(r"bases/absent/(\d+)\.npy", name):
            known[int(absent[1])] = snapshot("", array_in(content))
    return KnownBases.of(known.items())
