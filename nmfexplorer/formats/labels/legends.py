"""Legends: the class name of each index or colour in a mask."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.labels.class_lists import CLASS_LIST, read_class_list
from nmfexplorer.formats.labels.class_masks import colour_code
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.shapes import is_class
from nmfexplorer.formats.sheets import Row, read_small_table
from nmfexplorer.keywords.keyword import fold, tidy

LEGEND_NAME = re.compile(
    r"(classes|class_dict|legend)\.(csv|tsv|xlsx)|(class_names|labelmap|label_colors)\.txt", re.I
)
#: These may be there for another purpose, so they come second and need not be legends.
OTHER_LEGEND_NAME = re.compile(rf"_classes\.csv|{CLASS_LIST.pattern}", re.IGNORECASE)

_NAME_HEADERS = ("name", "class", "label", "class name", "class_name")
_VALUE_HEADERS = (
    ("r", "g", "b"),
    ("red", "green", "blue"),
    ("index",),
    ("id",),
    ("value",),
    ("pixel value",),
)
_CVAT_LINE = re.compile(r"([^:]+):\s*(?:(\d+)\s*,\s*(\d+)\s*,\s*(\d+))?\s*(?::.*)?")
_CAMVID_LINE = re.compile(r"(\d+)\s+(\d+)\s+(\d+)\s+(.+)")
_BACKGROUND = {"background", "bg", "unlabeled", "unlabelled"}
_VOC_CLASSES = (
    "void aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse "
    "motorbike person pottedplant sheep sofa train tvmonitor"
)

# Each `labelIds` value of Cityscapes. Those of its category `void` are no class.
_CITYSCAPES_CLASSES = (
    "void,void,void,void,void,void,void,road,sidewalk,parking,rail track,building,wall,fence,"
    "guard rail,bridge,tunnel,pole,pole,traffic light,traffic sign,vegetation,terrain,sky,person,"
    "rider,car,truck,bus,caravan,trailer,train,motorcycle,bicycle"
)


@dataclass(frozen=True)
class Legend:
    names: Mapping[int, str]
    by_colour: bool  # the keys are 0xRRGGBB, and not indices
    indices: Mapping[int, str] = field(default_factory=dict)  # for grey masks, if by colour
    remark: str = ""

    def name(self, index: int | None, colour: int | None) -> str | None:
        """None if the value is not listed. Black, 0 and 255 need not be: they are no class."""
        key = colour if self.by_colour else index
        if key is not None and key in self.names:
            return self.names[key]
        if index is not None and index in self.indices:
            return self.indices[index]
        return "void" if key == 0 or (key == 255 and not self.by_colour) else None


# Many sets borrow these ones' folders. Only their own file names show that their classes apply.
_PUBLISHED = {
    r"SegmentationClass\w*/20(0[7-9]|1[0-2])_\d{6}": _VOC_CLASSES.split(),
    r"[a-z-]+_\d{6}_\d{6}_gt(Fine|Coarse)_labelIds": _CITYSCAPES_CLASSES.split(","),
}


def published_legend(mask: File) -> Legend | None:
    """Return the legend of Pascal VOC or Cityscapes, for a mask that is named as theirs are."""
    for name, classes in _PUBLISHED.items():
        if re.fullmatch(rf"(.*/)?{name}\.png", mask.path, re.IGNORECASE):
            return Legend(dict(enumerate(classes)), by_colour=False)
    return None


def read_legend(file: File, context: ReadContext) -> Legend:
    if file.stem.lower() in ("labelmap", "label_colors") and (legend := _colour_map(file, context)):
        return legend
    if file.suffix != ".txt":
        return _table(file, context)
    return Legend(read_class_list(file, context), by_colour=False)


def read_other_legend(file: File, context: ReadContext) -> Legend | None:
    if file.suffix == ".csv":
        try:
            names = _table(file, context).names
        except LabelError:
            return None  # Roboflow gives tables of keywords the same name
    else:
        names = read_class_list(file, context)
    names = {index: _class_or_void(name) for index, name in names.items()}
    remark = ""
    if is_class(names.get(0, "")):
        remark = (
            f"{file.path} makes the value 0 in masks “{names[0]}”. If 0 is the background, list "
            "`background` first."
        )
    return Legend(names, by_colour=False, remark=remark) if names else None


def _colour_map(file: File, context: ReadContext) -> Legend | None:
    """CVAT's `name:r,g,b::` or CamVid's `r g b name`. In a grey mask, the value is the line."""
    lines = [
        (line, tidy(text)) for line, text in enumerate(context.read_text(file).splitlines(), 1)
    ]
    lines = [(line, text) for line, text in lines if text and not text.startswith("#")]
    if not any(_CVAT_LINE.fullmatch(text) or _CAMVID_LINE.fullmatch(text) for _, text in lines):
        return None
    names, indices = {}, {}
    for index, (line, text) in enumerate(lines):
        if match := _CVAT_LINE.fullmatch(text):
            name, *colour = match.groups()
        elif match := _CAMVID_LINE.fullmatch(text):
            *colour, name = match.groups()
        else:
            raise LabelError("it is not like `name:r,g,b::`; correct it", line)
        indices[index] = _class_or_void(tidy(name))
        if all(colour):
            names[colour_code(*map(int, colour))] = indices[index]
    return Legend(names, by_colour=True, indices=indices)


def _class_or_void(name: str) -> str:
    return "void" if fold(name) in _BACKGROUND else name


def _table(file: File, context: ReadContext) -> Legend:
    rows = read_small_table(file, context.decoder)
    for position, row in enumerate(rows):
        headers = [fold(cell) for cell in row.cells]
        name = next((headers.index(title) for title in _NAME_HEADERS if title in headers), None)
        titles = next((titles for titles in _VALUE_HEADERS if {*titles} <= {*headers}), None)
        if name is not None and titles:
            return _legend(rows[position + 1 :], name, [headers.index(title) for title in titles])
    raise LabelError("it has no header; make its first line `name,r,g,b` or `name,index`")


def _without_decimals(cell: str) -> str:
    """Return `128` for `128.0` or `1.28e+02`, as NumPy writes it, and any other text as it is."""
    with suppress(ValueError):
        if float(cell).is_integer():
            return f"{float(cell):.0f}"
    return cell


def _legend(rows: list[Row], name: int, columns: list[int]) -> Legend:
    by_colour = len(columns) == 3
    highest = 255 if by_colour else 65535
    names: dict[int, str] = {}
    for row in rows:
        cells = [_without_decimals(row.cell(column)) for column in columns]
        if not all(cell.isdecimal() and len(cell) < 9 and int(cell) <= highest for cell in cells):
            reason = f"{','.join(cells)!r} should be whole numbers from 0 to {highest}; correct it"
            raise LabelError(reason, row.line)
        key = colour_code(*map(int, cells)) if by_colour else int(cells[0])
        if fold(names.setdefault(key, tidy(row.cell(name)))) != fold(row.cell(name)):
            raise LabelError(f"{','.join(cells)} is already {names[key]!r}; keep one", row.line)
    return Legend(names, by_colour)
