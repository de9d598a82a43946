"""The public data sets described in `datasets/`: recognising a copy, and downloading one."""

import functools
import hashlib
import re
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmfexplorer.formats.documents import LabelError, read_text
from nmfexplorer.formats.labels.class_masks import colour_code
from nmfexplorer.formats.labels.keyword_files import is_keyword_file
from nmfexplorer.formats.listing import File
from nmfexplorer.keywords.keyword import Edits, fold
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.paths import bundled, data_folder
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.archives import Archive, fetch, unpack


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    summary: str
    credit: str
    terms: str
    address: str  # of the folder that holds the archives
    archives: tuple[Archive, ...]
    aliases: Edits
    colours: Mapping[int, str]  # the legend of its masks
    keyword_digests: frozenset[str]  # a copy has one of these keyword files,
    photo_name: str | None  # or mostly photos whose names match this


@functools.cache
def known_datasets() -> tuple[Dataset, ...]:
    files = sorted(bundled("datasets").glob("*.toml"))
    return tuple(_dataset(file.stem, tomllib.loads(file.read_text("utf-8"))) for file in files)


def dataset_named(name: str) -> Dataset:
    datasets = {dataset.name: dataset for dataset in known_datasets()}
    if name.lower() not in datasets:
        raise InputError(f"There is no data set {name!r}. Choose from: {', '.join(datasets)}.")
    return datasets[name.lower()]


def recognise(photos: Sequence[File], others: Sequence[File]) -> Dataset | None:
    digests = set()
    for file in filter(is_keyword_file, others):
        with suppress(LabelError, OSError):  # reported when it is read for its keywords
            digests.add(keyword_digest(read_text(file)))
    for dataset in known_datasets():
        pattern = re.compile(dataset.photo_name) if dataset.photo_name else None
        named = sum(bool(pattern.fullmatch(file.name)) for file in photos) if pattern else 0
        if digests & dataset.keyword_digests or 2 * named > len(photos):
            return dataset
    return None


def keyword_digest(text: str) -> str:
    """Unchanged by line ends and spacing."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]


def downloaded(name: str) -> Path | None:
    folder = _home(dataset_named(name))
    return folder if folder.is_dir() else None


def download(name: str, progress: Progress, mirror: str | None = None) -> Path:
    """The data set's folder, fetched unless it is there. A later try keeps finished archives.

    `mirror` is another address that holds the same archives.
    """
    from filelock import FileLock, Timeout

    dataset = dataset_named(name)
    folder = _home(dataset)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            if not folder.is_dir():
                _install(dataset, mirror or dataset.address, folder, progress)
    except Timeout:
        raise InputError(f"{dataset.title} is already being downloaded. Wait for that.") from None
    except OSError as error:
        raise InputError(f"Cannot write in {folder.parent}: {error.strerror or error}.") from error
    return folder


def _install(dataset: Dataset, address: str, folder: Path, progress: Progress) -> None:
    """The folder appears only once it is whole."""
    work = folder.with_name(f".{dataset.name}-download")
    draft = work / "unpacked"
    shutil.rmtree(draft, ignore_errors=True)
    for number, archive in enumerate(dataset.archives, 1):
        label = f"Downloading {archive.file} ({number} of {len(dataset.archives)})"
        try:
            unpack(fetch(archive, address, work, progress, label), archive, draft, progress)
        except InputError as error:
            raise InputError(
                f"{error} Try again later, or open a copy you already have."
            ) from error
    draft.replace(folder)
    shutil.rmtree(work, ignore_errors=True)


def _home(dataset: Dataset) -> Path:
    return data_folder() / "datasets" / dataset.name


def _dataset(name: str, document: dict[str, Any]) -> Dataset:
    aliases = document.get("aliases", {})
    legend = document.get("legend", {})
    return Dataset(
        name,
        title=document["title"],
        summary=document["summary"],
        credit=document["credit"],
        terms=document["terms"],
        address=document["address"],
        archives=tuple(Archive(**archive) for archive in document["archives"]),
        aliases={fold(written): tuple(words) for written, words in aliases.items()},
        colours={colour_code(*rgb): label for label, colours in legend.items() for rgb in colours},
        keyword_digests=frozenset(document["recognise"].get("keyword_digests", ())),
        photo_name=document["recognise"].get("photo_name"),
    )
