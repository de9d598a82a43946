"""Checks on where output is to go, made before the long work that produces it."""

import os
from pathlib import Path

from nmfexplorer.collection.model import Collection, ReadOptions
from nmfexplorer.export.table import sources_in
from nmfexplorer.formats.labels.sources import MAIN_TABLE
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import make_folder


def make_writable_folder(folder: Path) -> None:
    make_folder(folder)
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in {folder}: it is read-only. Choose another place.")


def check_file(target: Path, suffix: str, collection: Collection, reading: ReadOptions) -> None:
    """Earlier output may be replaced; labels, and files of another kind than `suffix`, may not."""
    if not target.exists():
        make_writable_folder(target.parent)
    if not target.is_file() or not target.stat().st_size:
        return
    file, ours = target.resolve(), sources_in(target)
    used = {collection.root / source.name for source in collection.sources if source.used}
    only_predictions = ours is not None and ours <= {"predicted"}
    if file in {*used, reading.labels, reading.aliases} and not only_predictions:
        raise InputError(f"The collection's labels are read from {target}. Choose a new name.")
    # Aliases, legends, tables that were not chosen, and another collection's labels.
    among_labels = file.is_relative_to(collection.root) or file.name.lower() == MAIN_TABLE
    if ours is None and (target.suffix.lower() != suffix or (suffix == ".csv" and among_labels)):
        raise InputError(f"{target} is not earlier output, and was kept. Choose a new name.")
