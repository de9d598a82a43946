"""A project ↔ the bytes of a `.nmfx` file, as docs/project-format.md describes them."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.keywords.answers import Answer, Answers
from nmfexplorer.keywords.keyword import distinct, fold
from nmfexplorer.project import fits as model_format
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import Run
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Arrays
from nmfexplorer.runtime.errors import InputError

FORMAT = "nmfexplorer-project"
VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """The little that is needed to find a project's photos, or to notice another writer."""

    revision: str
    folder: Path
    relative_folder: str | None  # from the project file's own folder
    landmarks: tuple[tuple[str, str], ...]


def write_project(stream: BinaryIO, project: Project, path: Path, revision: str) -> None:
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "revision": revision,
        "folder": str(project.folder),
        "relative_folder": _relative(project.folder, path.parent),
        "landmarks": project.landmarks,
    }
    document = _document(project)
    arrays: Arrays = {}
    if project.tracker:
        document["bases"] = model_format.write_tracker(project.tracker, arrays)
    if project.training:
        document["training"] = model_format.write_training(project.training, arrays)
    # Stored, not deflated: this runs after every edit.
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=1))
        with archive.open("project.json", "w", force_zip64=True) as member:
            member.write(_in_pieces(document))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_manifest(path: Path) -> Manifest:
    with _reading(path) as (_, manifest):
        return manifest


def read_project(path: Path) -> tuple[Project, Manifest]:
    with _reading(path) as (archive, manifest):
        document = json.loads(archive.read("project.json"))
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        return _project(manifest, document, arrays), manifest


@contextmanager
def _reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    version = VERSION
    try:
        with zipfile.ZipFile(path) as archive:
            written = json.loads(archive.read("manifest.json"))
            version = written["version"]
            if written["format"] != FORMAT or version != VERSION:
                raise ValueError("unknown format")
            landmarks = tuple((name, digest) for name, digest in written["landmarks"])
            folder, relative = Path(written["folder"]), written["relative_folder"]
            yield archive, Manifest(written["revision"], folder, relative, landmarks)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:  # zipfile, json and NumPy each have many ways to refuse a file
        if isinstance(version, int) and version > VERSION:
            raise InputError(
                f"{path} was saved by a newer NMF Explorer (format {version}; this one reads "
                f"{VERSION}). Update the app to open it. The file has not been changed."
            ) from None
        raise InputError(
            f"{path} is damaged or is not a project ({error}). Open a backup, or open the "
            "folder of photos instead. The file has not been changed."
        ) from error


def _document(project: Project) -> dict[str, Any]:
    reading, edits = project.reading, project.edits
    return {
        "reading": {
            "labels": _reference(reading.labels, project.folder),
            "aliases": _reference(reading.aliases, project.folder),
            "sources": reading.sources,
            "folder_keywords": reading.folder_keywords,
        },
        "settings": project.settings.model_dump(mode="json"),
        "tags": {digest: each._asdict() for digest, each in edits.labelling.answers.items()},
        "keyword_edits": dict(edits.labelling.renames),
        "names": dict(edits.names),
        "hidden": sorted(edits.hidden),
        "outgrown": project.outgrown,
        "runs": [
            vars(run) | {"settings": run.settings.model_dump(mode="json")} for run in project.runs
        ],
        "cells": dict(project.cells),
        "findings": dict(project.findings),
    }


def _project(manifest: Manifest, document: dict[str, Any], arrays: Arrays) -> Project:
    reading, bases, training = document["reading"], document.get("bases"), document.get("training")
    labelling = Labelling(
        Answers(
            {
                digest: Answer(distinct(each["confirmed"]), distinct(each["rejected"]))
                for digest, each in document["tags"].items()
            }
        ),
        {fold(word): tuple(words) for word, words in document["keyword_edits"].items()},
    )
    names = {int(identity): name for identity, name in document["names"].items()}
    return Project(
        folder=manifest.folder,
        landmarks=manifest.landmarks,
        reading=ReadOptions(
            labels=reading["labels"] and manifest.folder / reading["labels"],
            aliases=reading["aliases"] and manifest.folder / reading["aliases"],
            sources=None if reading["sources"] is None else tuple(reading["sources"]),
            folder_keywords=reading["folder_keywords"],
        ),
        settings=_settings(document["settings"]),
        edits=Edits(labelling, names, frozenset(document["hidden"])),
        tracker=bases and model_format.read_tracker(bases, arrays),
        training=training and model_format.read_training(training, arrays),
        outgrown=document["outgrown"],
        runs=tuple(
            Run(_settings(run["settings"]), run["time"], run["scores"]) for run in document["runs"]
        ),
        cells={key: tuple(values) for key, values in document["cells"].items()},
        findings=document["findings"],
    )


def _settings(written: dict[str, Any]) -> Settings:
    flat = isinstance(written["features"], str)
    return Settings().with_options(written, checked=False) if flat else Settings(**written)


def _in_pieces(document: dict[str, Any]) -> bytes:
    """The same as `json.dumps`, which would hold the GIL, and so the window, until it is done."""
    return "".join(json.JSONEncoder().iterencode(document)).encode()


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
