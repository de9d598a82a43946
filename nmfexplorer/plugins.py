"""The types that an installed package needs in order to add a part.

A feature type is a `FeatureType`, named in the entry-point group `nmfexplorer.features`.
A label format is a `LabelFormat`, named in the entry-point group `nmfexplorer.label_formats`.
"""

from nmfexplorer.features.model import Descriptors, FeatureType, Summary, on_grid
from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Polygon, Shape, outline_entry
from nmfexplorer.runtime.settings import Parameter

__all__ = [
    "Descriptors",
    "FeatureType",
    "File",
    "LabelEntry",
    "LabelError",
    "LabelFormat",
    "LabelKind",
    "LabelSet",
    "Parameter",
    "Polygon",
    "Problem",
    "ReadContext",
    "Shape",
    "Summary",
    "on_grid",
    "outline_entry",
]
