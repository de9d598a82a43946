"""A project's history as lines of JSON: for each step a heading, and then its photos' patches."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.patch import Item, Patch
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.project import schema, snapshots
from nmfexplorer.project.history import History, Step
from nmfexplorer.sync.encoding import (
    compact,
    decode_conflict,
    decode_files,
    decode_patch,
    decode_renamed,
    files_by_value,
    json_lines,
)

_MOST_BYTES = 32_000_000  # the whole file is written again after each edit

_WORD_LISTS = ("keywords", "confirmed", "rejected", "listed", "never_suggested", "never_exported")
_DECODERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_WORD_LISTS, Keyword),
    "renamed": decode_renamed,
    "conflicts": decode_conflict,
    "everyday": tuple,
    "names": tuple,
    "hidden": int,
    "checked": str,
    "anchors": lambda pair: (
        pair[0],
        snapshots.decode_snapshot(schema.SnapshotDocument(**pair[1])),
    ),
    "steering": lambda pair: (pair[0], snapshots.decode_steered(schema.SteeredDocument(**pair[1]))),
    "levels": lambda pair: (pair[0], snapshots.decode_tree_level(schema.LevelDocument(**pair[1]))),
}
#: For the lists of (key, value) pairs whose values are not plain JSON.
_ENCODERS: dict[str, Callable[[Any], schema.Document]] = {
    "anchors": snapshots.encode_snapshot,
    "steering": snapshots.encode_steered,
    "levels": snapshots.encode_tree_level,
}

_encoded: WeakKeyDictionary[Step, bytes] = WeakKeyDictionary()


def encode_history(history: History) -> bytes:
    """Encode as many of the latest steps as fit, with the line `null` before the undone ones."""
    return b"null\n".join(map(_latest, (history.done, history.undone)))


def decode_history(member: bytes) -> History:
    done: list[Step] = []
    undone: list[Step] = []
    steps, tags = done, dict[FileKey, Patch]()
    for line in json_lines(member):
        if line is None:
            steps = undone
        elif isinstance(line, dict):
            tags, edits = {}, decode_patch(line["edits"], _DECODERS)
            time = datetime.fromisoformat(line["time"])
            steps.append(Step(line["description"], tags, edits, line["outside"], time))
        else:
            tags |= dict.fromkeys(decode_files(line[0]), decode_patch(line[1], _DECODERS))
    return History(tuple(done), tuple(undone))


def _latest(steps: tuple[Step, ...]) -> bytes:
    kept, room = [], _MOST_BYTES
    for step in reversed(steps):
        if room <= 0:
            break
        if step not in _encoded:
            _encoded[step] = "".join(f"{compact(line)}\n" for line in _lines(step)).encode()
        kept.append(_encoded[step])
        room -= len(kept[-1])
    return b"".join(reversed(kept))


def _lines(step: Step) -> Iterable[object]:
    yield {
        "description": step.description,
        "time": step.time.isoformat(),
        "outside": step.outside,
        "edits": [list(map(_plain, items)) for items in step.edits],
    }
    yield from ([files, patch] for patch, files in files_by_value(step.tags.items()))


def _plain(item: Item) -> Item:
    if item.name not in _ENCODERS:
        return item
    key, value = item.value
    return item._replace(value=(key, _ENCODERS[item.name](value).model_dump()))
