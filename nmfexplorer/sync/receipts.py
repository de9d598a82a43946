"""This computer's list of what was exported to a folder, for exports that have no project.

A project that has its own base for a photo never reads these. Any other export learns from them
that a copy is ours, and what its original's keywords were. To that export, the edits in the copy
are another program's.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import Answer
from nmfexplorer.keywords.keyword import without
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.sync.base import CopyRecord, Destination, MergeBase
from nmfexplorer.sync.encoding import (
    MALFORMED,
    compact,
    decode_answer,
    decode_base,
    decode_snapshots,
    decode_words,
    lines_in,
)


class _Receipt(NamedTuple):
    original: str  # the photo's file
    digest: str
    base: MergeBase


class Receipts:
    """The receipts of one folder. An export goes on even if they cannot be kept."""

    def __init__(self, destination: Destination, project: str) -> None:
        """`project` is the id of the one that is exported."""
        name = fingerprint("copies" if destination.embedded else "xmp", str(destination.folder))
        self._file = data_folder() / "exports" / f"{name}.receipts"
        self._earlier = dict(_of_version_2(self._file.with_suffix(".jsonl"), destination, project))
        self._by_path: dict[str, _Receipt] = {}
        self._added = False
        for line in lines_in(self._file):
            with suppress(*MALFORMED):
                path, original, digest, base = line
                self._by_path[path] = _Receipt(original, digest, decode_base(base))

    def base_of(self, photo: Photo) -> MergeBase | None:
        """Return None if its place got nothing, or got another photo of the same name."""
        found = self._by_path.get(photo.path) or self._earlier.get(photo.path)
        is_same = found and (found.digest == photo.digest or found.original == str(photo.file))
        return found.base if found and is_same else None

    def paths_from(self, root: Path) -> set[str]:
        """Return the paths of the photos that were exported from this collection."""
        receipts = (self._earlier | self._by_path).items()
        return {path for path, each in receipts if each.original == str(root / path)}

    def add(self, photo: Photo, base: MergeBase, edits: Answer) -> None:
        """Note a photo's base. `edits` are the keywords in which it differs from the original."""
        receipt = _Receipt(str(photo.file), photo.digest, _before_edits(base, edits))
        if receipt != self._by_path.get(photo.path):
            self._by_path[photo.path], self._added = receipt, True
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with self._file.open("ab") as stream:
                    stream.write(_line(photo.path, receipt))

    def compact(self) -> None:
        if self._added:
            with suppress(InputError), replacing(self._file) as stream:
                stream.writelines(_line(*each) for each in self._by_path.items())


def _before_edits(base: MergeBase, edits: Answer) -> MergeBase:
    added, removed = edits
    snapshots = {name: each.rewritten(removed, added) for name, each in base.snapshots.items()}
    # Without its stamp, a copy is read again and not taken to match its snapshot.
    copy = base.copy._replace(stamp="") if base.copy and (added or removed) else base.copy
    return MergeBase(snapshots, gained=without(base.gained, added), copy=copy)


def _line(path: str, receipt: _Receipt) -> bytes:
    # The break comes first, so that a line cut short never spoils the next.
    return f"\n{compact([path, *receipt])}".encode()


def _of_version_2(
    file: Path, destination: Destination, project: str
) -> Iterator[tuple[str, _Receipt]]:
    """Yield the receipts of release 2, whose projects had no bases for other folders."""
    line: Any
    for line in lines_in(file):
        with suppress(*MALFORMED):
            path, original, digest, writer, snapshots, keywords, _, settled, edits, latest = line[
                :10
            ]
            _, stamp, content = line[10:]
            base = MergeBase(
                decode_snapshots(snapshots),
                gained=decode_words(keywords),
                settled=decode_answer(settled),
                latest=decode_answer(latest),
                copy=CopyRecord(digest, "", stamp, content) if destination.embedded else None,
            )
            base = base if writer == project else _before_edits(base, decode_answer(edits))
            yield path, _Receipt(original, digest, base)
