"""A project's tags as lines of JSON, to which a save adds only what has changed."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmfexplorer.keywords.tag_map import FileKey, TagMap
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.sync.encoding import (
    compact,
    decode_conflict,
    decode_files,
    decode_renamed,
    decode_words,
    files_by_value,
    json_lines,
)

_MOST_ALWAYS_REWRITTEN = 5000


class _Encoded(NamedTuple):
    tags: TagMap
    lines: bytes
    entries: int  # with those that a later line overrides


class TagLog:
    """Remembers the tags that were last read or written, with their lines.

    All versions of a project share one log. Any thread may use it.
    """

    def __init__(self) -> None:
        self._last = _Encoded(TagMap(), b"", 0)
        self._unknown = b""  # lines that hold only keys which this version does not know

    def decode(self, lines: bytes) -> TagMap:
        """Read the tags. A later line overrides an earlier one about the same photo."""
        found: dict[FileKey, Tags] = {}
        entries, unknown = 0, []
        for line in json_lines(lines):
            files = decode_files(line.pop("photos"))
            if "keywords" in line:
                words = (decode_words(line.pop(name, ())) for name in Tags._fields[:3])
                keywords, confirmed, rejected = words
                renamed = tuple(map(decode_renamed, line.pop("renamed", ())))
                conflicts = tuple(map(decode_conflict, line.pop("conflicts", ())))
                tags = Tags(keywords, confirmed, rejected, renamed, conflicts)
                found |= dict.fromkeys(files, tags)
                entries += len(files)
            if line:
                unknown.append(json.dumps({"photos": files, **line}) + "\n")
        self._unknown = "".join(dict.fromkeys(unknown)).encode()
        self._last = last = _Encoded(TagMap(found), lines.removesuffix(b"\n") + b"\n", entries)
        return last.tags

    def encode(self, tags: TagMap) -> bytes:
        last = self._last
        changed = tags.changed_since(last.tags)
        if (
            len(tags) <= _MOST_ALWAYS_REWRITTEN
            or last.entries + len(changed) > 1.5 * len(tags)
            or not all(file in tags for file in changed)
        ):
            lines, entries = self._unknown + b"".join(tag_lines(tags.items())), len(tags)
        else:
            added = tag_lines((file, tags[file]) for file in changed)
            lines, entries = last.lines + b"".join(added), last.entries + len(changed)
        self._last = _Encoded(tags, lines, entries)
        return lines


def tag_lines(pairs: Iterable[tuple[FileKey, Tags]]) -> Iterator[bytes]:
    for tags, files in files_by_value(pairs):
        lists = {name: values for name, values in tags._asdict().items() if values}
        yield compact({"photos": files, "keywords": (), **lists}).encode() + b"\n"
