"""The public data sets described in `datasets/`, and how to recognise a copy of one."""

import functools
import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.formats.labels.class_masks import colour_code
from nmfexplorer.formats.labels.keyword_files import KEYWORD_FILES
from nmfexplorer.formats.text import decode
from nmfexplorer.keywords.keyword import Renames, fold
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.paths import bundled

#: A folder that holds this file is shown as synthetic.
SYNTHETIC_MARKER = "SYNTHETIC.txt"


@dataclass(frozen=True)
class Archive:
    file: str
    sha256: str | None = None
    strip: int = 0  # how many leading folders to drop from the paths inside


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    summary: str
    credit: str
    terms: str
    address: str  # of the folder that holds the archives
    archives: tuple[Archive, ...]
    aliases: Renames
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


def recognise_dataset(photos: Sequence[File], others: Sequence[File]) -> Dataset | None:
    digests = set()
    for file in filter(KEYWORD_FILES.accepts, others):
        with suppress(LabelError, OSError):  # reported when it is read for its keywords
            digests.add(keyword_digest(decode(read_bytes(file))))
    for dataset in known_datasets():
        pattern = re.compile(dataset.photo_name) if dataset.photo_name else None
        named = sum(bool(pattern.fullmatch(file.name)) for file in photos) if pattern else 0
        if digests & dataset.keyword_digests or 2 * named > len(photos):
            return dataset
    return None


def keyword_digest(text: str) -> str:
    """A digest of a keyword file that ignores line ends and spacing."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]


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
