"""Opening a folder as a collection."""

import re
from dataclasses import replace
from pathlib import Path

from nmfexplorer.collection.choosing import Choice, by_precedence, choose
from nmfexplorer.collection.datasets import SYNTHETIC_MARKER, Dataset, recognise
from nmfexplorer.collection.inventory import Inventory, take_inventory
from nmfexplorer.collection.labelling import intrinsic_sources, label_photos, own_matrix, preview
from nmfexplorer.collection.matching import match_sources
from nmfexplorer.collection.model import Collection, Photo, ReadOptions
from nmfexplorer.collection.probe import OWN_PICTURE, probe_photo, probe_photos
from nmfexplorer.formats.labels import masks
from nmfexplorer.formats.labels.aliases import is_alias_file, read_aliases
from nmfexplorer.formats.labels.legends import LEGEND_NAME, Legend, read_legend
from nmfexplorer.formats.labels.names import PhotoNames
from nmfexplorer.formats.labels.registry import find_sources
from nmfexplorer.formats.labels.sources import Context, Source
from nmfexplorer.formats.listing import File
from nmfexplorer.keywords.keyword import Edits
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

_LABEL_FILE_NAME = re.compile(r"(label|keyword|tag|annotation)s?\.\w+", re.IGNORECASE)
_NO_LABELS = (
    "holds no labels in a format that can be read. A table needs a column that names the photos "
    "and one of keywords, under a header like `image,keywords`."
)
_SHOWN_PROBLEMS = 10


def read_photo(file: Path) -> Photo:
    """One loose file, with its embedded keywords."""
    return probe_photo(File(file.name, str(file)))


def read_collection(root: Path, options: ReadOptions, progress: Progress) -> Collection:
    """`root` is a folder, or a `.npz` matrix in the folder of its photos."""
    root = root.expanduser().resolve()
    if root.suffix.lower() == ".npz" and root.is_file():
        root, options = root.parent, replace(options, labels=options.labels or root)
    inventory = take_inventory(root, options.labels, progress)
    context = Context(root, PhotoNames(file.path for file in inventory.photos), progress)
    dataset = recognise(inventory.photos, inventory.others)
    aliases = _aliases(options.aliases, inventory, dataset, context)
    # Labels come first, so that faulty ones are refused before the photos are waited for.
    given, found = _find_labels(options.labels, inventory, dataset, context)
    photos, unreadable = probe_photos(root, inventory.photos, progress)
    skipped = inventory.skipped + unreadable + context.skipped

    progress.begin("Matching labels to photos")
    by_path = {photo.path: photo for photo in photos}
    given_matches = match_sources(given, by_path, context)
    found_matches = match_sources(found + intrinsic_sources(photos), by_path, context)
    ranked = by_precedence(found_matches, given_matches)
    choice = choose(ranked, given_matches, options)
    labelled, spellings = label_photos(photos, choice, aliases, progress)
    matrix, matrix_warnings = own_matrix(photos, choice)
    return Collection(
        root,
        labelled,
        skipped=tuple(sorted(skipped, key=lambda problem: problem.path)),
        unmatched=tuple(problem for matched in choice.used for problem in matched.unmatched),
        warnings=(
            *_warnings(choice, context),
            *matrix_warnings,
            *_unread(found, inventory, context),
        ),
        sources=tuple(preview(matched, matched in choice.used) for matched in ranked),
        spellings=spellings,
        dataset=dataset.name if dataset else None,
        synthetic=(root / SYNTHETIC_MARKER).is_file(),
        matrix=matrix,
    )


def report_problems(collection: Collection, progress: Progress) -> None:
    """The first few, as warnings, for callers that have no Problems panel."""
    skipped = (each for each in collection.skipped if each.reason != OWN_PICTURE)
    problems = [
        *collection.warnings,
        *(f"Skipped {each.path}: {each.reason}" for each in skipped),
        *(f"Unmatched label {each.path}: {each.reason}" for each in collection.unmatched),
    ]
    for problem in problems[:_SHOWN_PROBLEMS]:
        progress.warn(problem)
    if len(problems) > _SHOWN_PROBLEMS:
        progress.warn(f"{len(problems) - _SHOWN_PROBLEMS} more: `inspect` lists them all.")


def _aliases(
    given: Path | None, inventory: Inventory, dataset: Dataset | None, context: Context
) -> Edits:
    files = [file for file in inventory.others if not file.folder and is_alias_file(file)]
    if given:
        files = [File.at(given.expanduser().resolve(), context.root)]
    for file in files:
        with replace(context, asked_for=bool(given)).reading(file):
            return read_aliases(file)
    return dataset.aliases if dataset else {}


def _find_labels(
    labels: Path | None, inventory: Inventory, dataset: Dataset | None, context: Context
) -> tuple[list[Source], list[Source]]:
    """The sources in `labels`, and all the others."""
    given = list(find_sources(inventory.given, replace(context, asked_for=True)))
    found = list(find_sources(inventory.others, replace(context, has_given=bool(labels))))
    (given if inventory.masks_given else found).extend(_masks(inventory, dataset, context))
    if labels and not given:
        raise InputError(f"{labels} {_NO_LABELS}")
    taken = {source.name for source in found}
    for source in given:
        source.name += " (chosen)" if source.name in taken else ""
    return given, found


def _masks(inventory: Inventory, dataset: Dataset | None, context: Context) -> list[Source]:
    legend = None
    for file in (file for file in inventory.given if LEGEND_NAME.fullmatch(file.name)):
        with replace(context, asked_for=True).reading(file):
            legend = read_legend(file)
    known = Legend(dataset.colours, by_colour=True) if dataset and dataset.colours else None
    return list(masks.find(inventory.masks, context, legend, known))


def _unread(found: list[Source], inventory: Inventory, context: Context) -> list[str]:
    """With no labels at all, a file that is named like labels is worth a word."""
    if found or context.skipped or inventory.given:
        return []
    named = [file.path for file in inventory.others if _LABEL_FILE_NAME.fullmatch(file.name)]
    return [f"{path} {_NO_LABELS}" for path in named[:1]]


def _warnings(choice: Choice, context: Context) -> list[str]:
    warnings = [
        f"{problem.path} was not used: {problem.reason}." for problem in context.skipped[:5]
    ]
    warnings += choice.warnings
    for matched in choice.used:
        warnings += matched.warnings
        if matched.unmatched and not matched.entries:
            warnings.append(f"No label in {matched.source.name} fits a photo of this collection.")
    return warnings
