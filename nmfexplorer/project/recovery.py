"""A project file → its whole members, with backups filling the gaps."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nmfexplorer.formats.images.identity import file_digest
from nmfexplorer.project import schema
from nmfexplorer.project.backups import backups_of
from nmfexplorer.project.container import Members, read_members
from nmfexplorer.project.recent import recent_projects
from nmfexplorer.project.schema import Manifest
from nmfexplorer.project.version_1 import is_version_1, migrate
from nmfexplorer.runtime.errors import InputError

DAMAGED = "damaged "

_MADE_BY_THE_USER = {"project.json", "answers.jsonl"}
_IN_BACKUPS = {*_MADE_BY_THE_USER, "pictures", "traces", "runs.json"}
_TITLES = {
    "project.json": "the settings, keyword edits and names",
    "answers.jsonl": "the answers",
    "pictures": "the record of the photos",
    "files.jsonl": "the record of the keywords in the files",
    "history.jsonl": "the steps that can be undone",
    "runs.json": "the history of runs",
    "cells.json": "the sweep results",
    "findings.json": "the rank advice and other findings",
    "bases": "the fitted bases",
    "levels": "the fits inside bases and of chosen photos",
    "training": "the annotator's training set",
}


@dataclass
class Salvage:
    manifest: Manifest | None
    members: dict[str, bytes]  # of the parts that are whole
    lost: set[str] = field(default_factory=set)  # parts
    damaged: bool = False  # in any way, even if nothing was lost


def part_of(member: str) -> str:
    return member.partition("/")[0]


def title_of(part: str) -> str:
    return _TITLES.get(part, part)


def damaged_revision(path: Path) -> str:
    """Return a substitute for the revision of a damaged file, which may be unreadable."""
    return DAMAGED + file_digest(path)


def read_manifest(path: Path) -> Manifest:
    """Quick, unless the manifest is damaged."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        if manifest := _manifest(path, archive.read("manifest.json")):
            return manifest
    return recover(path)[0]


def recover(path: Path) -> tuple[Manifest, dict[str, bytes], list[str]]:
    """Return a file's manifest and members, with a notice if it is damaged.

    The file is never changed.
    """
    try:
        own = _salvage(path)
        revision = damaged_revision(path) if own.damaged else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    said = [f"{path.name} is damaged."]
    if not own.lost & _MADE_BY_THE_USER:
        said.append("Your keywords and names are whole.")
    said += _restore(own, path)
    if own.lost & _MADE_BY_THE_USER:
        raise InputError(
            f"{path} is damaged or is not a project, and there is no backup of it on this "
            "computer. Open another copy, or the folder of photos. The file has not been changed."
        )
    manifest = own.manifest or _stand_in_manifest(path)
    if revision is None:
        return manifest, own.members, []
    if dropped := own.lost - {"traces"}:
        said.append(f"Dropped, and recomputed when needed: {_listed(dropped)}.")
    said.append("A copy of the damaged file is kept when the project is next saved.")
    return manifest.model_copy(update={"revision": revision}), own.members, [" ".join(said)]


def _salvage(path: Path) -> Salvage:
    found = read_members(path.read_bytes())
    names = ("manifest.json", f"{schema.COPY}manifest.json")
    manifest = next(filter(None, (_manifest(path, found.whole.get(n, b"")) for n in names)), None)
    if manifest.version == 1 if manifest else is_version_1(found):
        found = migrate(found)
        listed = found.whole.keys() | found.damaged
        if not found.names_are_sure:
            listed = {name for name in listed if part_of(name) in {*_TITLES, "traces"}}
    else:
        found = _with_copies(found)
        # With no list of its members, a part that has several may lack one.
        listed = set(manifest.members) if manifest else set(_TITLES)
        if found.names_are_sure:
            listed |= found.whole.keys()
    listed = (listed | _MADE_BY_THE_USER).difference(names)
    lost = {part_of(name) for name in listed if name not in found.whole or name in found.damaged}
    members = {name: data for name, data in found.whole.items() if name in listed}
    members = {name: data for name, data in members.items() if part_of(name) not in lost}
    damaged = bool(lost or found.damaged or not found.names_are_sure or not manifest)
    return Salvage(manifest, members, lost, damaged)


def _with_copies(found: Members) -> Members:
    whole = dict(found.whole)
    for name in _MADE_BY_THE_USER:
        if (copy := whole.pop(schema.COPY + name, None)) is not None:
            whole.setdefault(name, copy)
    # The originals count as their copies now, so that the damage is still reported.
    damaged = (schema.COPY + name if name in whole else name for name in found.damaged)
    return Members(whole, frozenset(damaged), found.names_are_sure)


def _manifest(path: Path, member: bytes) -> Manifest | None:
    try:
        written = json.loads(member)
        if (version := written["version"]) <= schema.VERSION:
            return Manifest.model_validate(written)
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    raise InputError(
        f"{path} was saved by a newer NMF Explorer (format {version}; this one reads "
        f"{schema.VERSION}). Update the app to open it. The file has not been changed."
    )


def _restore(own: Salvage, path: Path) -> list[str]:
    """Take lost parts from the latest backup in which they are whole, and say so."""
    wanted = own.lost & _IN_BACKUPS
    if "traces" in wanted and "bases/index.json" in own.members:
        wanted.remove("traces")  # the fit gives them again
    if "answers.jsonl" in wanted:
        wanted.add("pictures")  # by which older answers find their photos
    for backup in backups_of(path) if wanted or not own.manifest else ():
        try:
            older = _salvage(backup.path)
        except (InputError, OSError):
            continue
        if not older.manifest or older.lost & wanted:
            continue
        if own.manifest and own.manifest.id not in ("", older.manifest.id):
            continue  # of another project that once had this name
        own.manifest = own.manifest or older.manifest
        own.members |= {n: data for n, data in older.members.items() if part_of(n) in wanted}
        own.lost -= wanted
        if wanted & _MADE_BY_THE_USER:  # these were learnt from, or written with, later keywords
            later = ("training", "files.jsonl", "history.jsonl")
            own.members = {n: data for n, data in own.members.items() if part_of(n) not in later}
        restored = _listed(wanted - {"traces"})
        said = f"Restored from the backup of {backup.time:%Y-%m-%d %H:%M}: {restored}."
        return [f"{said} Later changes to these are lost."] if restored else []
    return []


def _stand_in_manifest(path: Path) -> Manifest:
    """Return a manifest in place of one that cannot be read.

    The photos' folder may be remembered. If it is not, the user is asked.
    """
    folders = (entry.folder for entry in recent_projects() if entry.project == path.resolve())
    folder = next(folders, path.resolve().with_name(schema.UNKNOWN_FOLDER))
    return Manifest(format=schema.FORMAT, version=1, revision="", folder=folder)


def _listed(parts: set[str]) -> str:
    return "; ".join(sorted(map(title_of, parts)))
