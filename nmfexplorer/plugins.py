"""The types that an installed package needs in order to add a part.

A label format is a `LabelFormat`, named in the entry-point group `nmfexplorer.label_formats`.
"""

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Polygon, Shape, outline_entry

__all__ = [
    "File",
    "LabelEntry",
    "LabelError",
    "LabelFormat",
    "LabelKind",
    "LabelSet",
    "Polygon",
    "Problem",
    "ReadContext",
    "Shape",
    "outline_entry",
]
