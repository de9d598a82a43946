"""Index and colour masks: `images/x.jpg` beside `labels/x.png`, with `classes.csv`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import Problem
from nmfexplorer.formats.images.pixels import UnreadableImage
from nmfexplorer.formats.labels.class_masks import ClassMask, mask_values
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.legends import (
    LEGEND_NAME,
    OTHER_LEGEND_NAME,
    VOC_LEGEND,
    Legend,
    read_legend,
    read_other_legend,
)
from nmfexplorer.formats.labels.mask_files import MaskFile
from nmfexplorer.formats.labels.shapes import is_class
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.runtime.cache import fingerprint

_VERSION = 1
# Many sets borrow VOC's folders and palette. Only its own file names show that its classes apply.
_VOC_MASK = re.compile(r"(.*/)?SegmentationClass\w*/20(0[7-9]|1[0-2])_\d{6}\.png", re.IGNORECASE)


def read_masks(
    masks: Sequence[MaskFile], context: ReadContext, given: Legend | None, known: Legend | None
) -> Iterator[LabelSet]:
    """The legend is the `given` one, or else the nearest on disk, or else a `known` data set's."""
    if not masks:
        return
    files = [mask.file for mask in masks]
    key = fingerprint("masks", _VERSION, str(context.root))
    surveys = map_files_cached(_survey, files, key, context.progress, "Reading masks")
    for mask, survey in zip(masks, surveys, strict=True):
        context.progress.check()
        if not isinstance(survey, list):
            context.skipped.append(Problem(mask.file.path, survey or "it is not a file"))
            continue
        nearest = context.nearest_companion(mask.file, LEGEND_NAME, read_legend)
        legend = (
            given
            or nearest
            or known
            or context.nearest_companion(mask.file, OTHER_LEGEND_NAME, read_other_legend)
            or (VOC_LEGEND if _VOC_MASK.fullmatch(mask.file.path) else None)
        )
        yield _source(mask, survey, legend)


def _survey(file: Path) -> list[Any] | str:
    try:
        return mask_values(file) or "it has too many colours for a mask; save it without smoothing"
    except UnreadableImage as error:
        return error.reason


def _source(mask: MaskFile, survey: list[Any], legend: Legend | None) -> LabelSet:
    source = LabelSet(
        f"{mask.group}/" if mask.group else "masks", "Class masks", LabelKind.OUTLINES
    )
    place = f"The masks in {mask.group or 'the collection'}"
    (width, height), values = survey
    labels = {}
    indices = {index for _, index, _ in values}
    bordered = "segmentationclass" in mask.group.lower() and indices - {0, 255}  # as VOC's are
    for value, index, colour in sorted(values, key=lambda described: described[0]):
        name = legend.name(index, colour) if legend else _default_name(index, colour)
        if not legend and bordered and index == 255:
            continue
        if name is None:
            source.warnings = [f"{place} hold values that the legend lacks; these are no class."]
        elif is_class(name):
            labels[value] = name
    if not legend:
        source.warnings = [f"{place} have no legend. Add classes.csv: name,r,g,b or name,index."]
    elif indices == {0, 255} and 255 not in labels and len(legend.indices or legend.names) <= 2:
        source.warnings = [f"{place} hold 255, which the legend lacks; it is no class."]
    elif legend.remark:
        source.warnings.append(legend.remark)
    outlines = ClassMask(mask.file.file, labels, (width, height))
    words = distinct(labels.values())
    source.entries.append(LabelEntry((mask.photo,), mask.file, keywords=words, outlines=outlines))
    return source


def _default_name(index: int | None, colour: int | None) -> str:
    if index == 0:
        return "void"
    return f"colour {colour:06x}" if index is None else f"class {index}"
