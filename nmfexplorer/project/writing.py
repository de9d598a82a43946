"""A project → the members of a `.nmfx` file."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from weakref import WeakKeyDictionary

from nmfexplorer.project import fits, level_fits, schema, snapshots
from nmfexplorer.project.container import Contents, write_members
from nmfexplorer.project.history_lines import encode_history
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import Run
from nmfexplorer.sync.base import MergeBases
from nmfexplorer.sync.encoding import encode_merge_bases

Part = TypeVar("Part")

_encoded: WeakKeyDictionary[Any, dict[str, Contents]] = WeakKeyDictionary()


def write_project(
    stream: BinaryIO, project: Project, path: Path, revision: str, *, backup: bool = False
) -> None:
    """Write the file that will be at `path`. A `backup` has no history and no fits."""
    unknown = project.unknown
    made = {
        "project.json": json.dumps(unknown.document.updated(project_document(project))).encode(),
        "answers.jsonl": project.tag_log.encode(project.edits.labelling.tags),
    }
    members = {**made, **unknown.members, **encode_parts(project, backup=backup)}
    manifest = schema.Manifest(
        format=schema.FORMAT,
        version=schema.VERSION,
        id=project.id,
        revision=revision,
        saves=dict(project.saves),
        folder=project.folder,
        relative_folder=_relative(project.folder, path.parent),
        landmarks=project.landmarks,
        members=tuple(members),
        **unknown.keys.get("manifest", {}),
    ).encode()
    # At the far end of the file, so that one bad stretch of disk cannot take both.
    twice = {"manifest.json": manifest, **({} if backup else made)}
    copies = {schema.COPY + name: content for name, content in twice.items()}
    write_members(stream, {"manifest.json": manifest, **members, **copies})


def project_document(project: Project) -> dict[str, Any]:
    """Return the content of `project.json` as JSON values."""
    reading, edits = project.reading, project.edits
    references = {
        "labels": _reference(reading.labels, project.folder),
        "aliases": _reference(reading.aliases, project.folder),
    }
    document = schema.ProjectDocument(
        reading=schema.Reading.model_validate(asdict(reading) | references),
        settings=project.settings.model_dump(mode="json"),
        renamed=tuple(each[:3] for each in edits.labelling.renamed),
        names=dict(edits.names),
        hidden=tuple(sorted(edits.hidden)),
        anchors={key: snapshots.encode_snapshot(each) for key, each in edits.anchors.items()},
        steering=tuple(map(snapshots.encode_steered, edits.steering)),
        outgrown=project.outgrown,
        flat_names=project.flat_names,
        word_list=edits.labelling.listed,
        everyday_words=edits.labelling.everyday,
        never_suggested=edits.labelling.never_suggested,
        never_exported=edits.labelling.never_exported,
        checked_keywords=tuple(sorted(edits.checked)),
        levels={key: snapshots.encode_tree_level(each) for key, each in edits.levels.items()},
    )
    written: dict[str, Any] = json.loads(document.encode())
    if not project.flat_names:  # only a migrated project has the key
        del written["flat_names"]
    return written


def encode_parts(project: Project, *, backup: bool = False) -> Contents:
    """Return the members that hold everything but the user's edits."""
    unknown = project.unknown

    def once(
        name: str, part: Part | None, encode: Callable[[Part, Mapping[str, Any]], Contents]
    ) -> Contents:
        """Encode a part at its first save only, since parts are frozen."""
        if part is None:
            return unknown.parts.get(name, {})
        known = _encoded.setdefault(part, {})
        if name not in known:
            known[name] = encode(part, unknown.keys.get(name, {}))
        return known[name]

    members = {
        **once("pictures", project.pictures, fits.encode_pictures),
        **once("traces", project.known_bases, fits.encode_known_bases),
        **once("files.jsonl", project.merge_bases, _encode_merge_bases),
        "runs.json": json.dumps(_runs(project)).encode(),
    }
    if not backup:
        members["cells.json"] = json.dumps(dict(project.cells)).encode()
        members["findings.json"] = json.dumps(dict(project.findings)).encode()
        members["history.jsonl"] = encode_history(project.history)
        members |= once("bases", project.tracker, fits.encode_bases)
        levels = project.edits.levels
        for tracker in level_fits.fits_to_save(project.tracker, project.level_fits, levels):
            members |= once(level_fits.PART, tracker, level_fits.encode_level)
        if project.training or project.edits.labelling is unknown.labelling:
            members |= once("training", project.training, fits.encode_training)
    return members


def _encode_merge_bases(bases: MergeBases, unknown: Mapping[str, Any]) -> Contents:
    return {"files.jsonl": encode_merge_bases(bases)}


def _runs(project: Project) -> list[Any]:
    found = {(run.time, run.settings): raw for raw, run in project.unknown.runs if run}

    def document(run: Run) -> dict[str, Any]:
        new = {"settings": run.settings.model_dump(mode="json"), "time": run.time}
        keys = {"keywords": dict(run.keywords)} if run.keywords else {}
        return found.get((run.time, run.settings), new) | {"scores": dict(run.scores)} | keys

    written = list(map(document, project.runs))
    for place, (raw, run) in enumerate(project.unknown.runs):
        if run is None:
            written.insert(place, raw)
    return written


def _reference(file: Path | None, folder: Path) -> str | None:
    """Relative for a file inside the collection, so that it moves with it."""
    if file is None:
        return None
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else str(file)


def _relative(folder: Path, start: Path) -> str | None:
    try:
        return Path(os.path.relpath(folder, start)).as_posix()
    except ValueError:  # another drive
        return None
