"""Index and colour masks: `images/x.jpg` beside `labels/x.png`, with `classes.csv`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.files import Problem
from nmfexplorer.formats.labels.class_masks import ClassMask, JoinedMasks
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.legends import (
    LEGEND_NAME,
    OTHER_LEGEND_NAME,
    Legend,
    published_legend,
    read_legend,
    read_other_legend,
)
from nmfexplorer.formats.labels.mask_content import Survey
from nmfexplorer.formats.labels.mask_files import MaskFile
from nmfexplorer.formats.labels.mask_names import MASK_WORD
from nmfexplorer.formats.labels.shapes import is_class
from nmfexplorer.keywords.keyword import distinct, tidy


def read_masks(
    masks: Sequence[MaskFile], context: ReadContext, given: Legend | None, known: Legend | None
) -> Iterator[LabelSet]:
    """The legend is the `given` one, or else the nearest on disk, or else a `known` data set's."""
    groups = defaultdict(list)
    for mask in masks:
        groups[mask.group].append(mask)
    for group, members in groups.items():
        source = LabelSet(f"{group}/" if group else "masks", "Class masks", LabelKind.OUTLINES)
        one_for_each_class = len({_class_in_name(mask) for mask in members} - {""}) > 1
        by_photo = defaultdict(list)
        for mask in members:
            context.progress.check()
            if isinstance(mask.survey, str):
                context.skipped.append(Problem(mask.file.path, mask.survey))
                continue
            legend = _legend(mask, context, given, known)
            name = _class_in_name(mask) if one_for_each_class else ""
            outlines, warnings = _class_mask(mask, mask.survey, legend, name)
            source.warnings += [each for each in warnings if each not in source.warnings]
            by_photo[mask.file.folder, mask.photo].append((mask, outlines))
        source.entries = [entry for found in by_photo.values() for entry in _entries(found)]
        yield source


def _legend(
    mask: MaskFile, context: ReadContext, given: Legend | None, known: Legend | None
) -> Legend | None:
    nearest = context.nearest_companion(mask.file, LEGEND_NAME, read_legend)
    return (
        given
        or nearest
        or known
        or context.nearest_companion(mask.file, OTHER_LEGEND_NAME, read_other_legend)
        or published_legend(mask.file)
    )


def _class_in_name(mask: MaskFile) -> str:
    """Return the words of a mask's ending that could name a class: `mask_cat_2` gives `cat`."""
    words = re.split("[-_. ]", MASK_WORD.sub("", mask.ending))
    return tidy(" ".join(word for word in words if not word.isdigit()))


def _class_mask(
    mask: MaskFile, survey: Survey, legend: Legend | None, only_class: str
) -> tuple[ClassMask, list[str]]:
    """Return the mask with a label for each value, and what the user should know of it."""
    place = f"The masks in {mask.group or 'the collection'}"
    values, solid, warnings = sorted(survey.values), survey.solid, []
    if legend and all(legend.name(index, colour) for _, index, colour in values):
        solid = []  # what looked like blends are thin classes
    if solid:
        values = survey.solid_values()
        warnings.append(f"{place} have smoothed edges; each edge pixel goes to the nearest class.")
    if only_class and not legend and len(values) <= 2 and (values[0][0] == 0 or not values[1:]):
        legend = Legend(
            {colour: only_class for value, _, colour in values if value}, by_colour=True
        )
    indices = {index for _, index, _ in values}
    if not legend and "segmentationclass" in mask.group.lower() and indices - {0, 255}:
        values = [each for each in values if each[1] != 255]  # the border that VOC draws
    name_of = legend.name if legend else _default_name
    names = {value: name_of(index, colour) for value, index, colour in values}
    labels = {value: name for value, name in names.items() if name and is_class(name)}
    if not legend:
        warnings.append(f"{place} have no legend. Add classes.csv: name,r,g,b or name,index.")
    elif indices == {0, 255} and not labels and len(legend.indices or legend.names) <= 2:
        warnings.append(f"{place} hold 255, which the legend lacks; it is no class.")
    elif None in names.values():
        warnings.append(f"{place} hold values that the legend lacks; these are no class.")
    if legend and legend.remark:
        warnings.append(legend.remark)
    width, height = survey.size
    return ClassMask(mask.file.file, labels, (width, height), solid=solid), warnings


def _entries(found: list[tuple[MaskFile, ClassMask]]) -> Iterator[LabelEntry]:
    """Yield the masks of one photo: as one entry if none has several classes, or else as rivals."""
    first = found[0][0]
    if found[1:] and all(len(outlines.labels) <= 1 for _, outlines in found):
        joined = JoinedMasks(tuple(outlines for _, outlines in found))
        words = distinct(label for each in joined.masks for label in each.labels.values())
        yield LabelEntry((first.photo,), first.file, keywords=words, outlines=joined)
        return
    for mask, outlines in found:
        words = distinct(outlines.labels.values())
        yield LabelEntry((mask.photo,), mask.file, keywords=words, outlines=outlines)


def _default_name(index: int | None, colour: int | None) -> str:
    if index == 0:
        return "void"
    return f"colour {colour:06x}" if index is None else f"class {index}"
