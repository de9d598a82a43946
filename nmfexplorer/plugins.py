"""The types that an installed package needs in order to add a part. They are all public.

| Entry-point group | Names a |
|---|---|
| `nmfexplorer.features` | `FeatureType` |
| `nmfexplorer.annotators` | `AnnotationMethod` |
| `nmfexplorer.discovery` | `DiscoveryMethod` |
| `nmfexplorer.label_formats` | `LabelFormat` |
"""

from nmfexplorer.annotation.model import (
    Annotator,
    Breakdown,
    Contribution,
    Examples,
    Explainer,
    Observations,
    Response,
)
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.discovery.settings import DiscoveryMethod, DiscoverySettings
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.features.model import Descriptors, FeatureType, Summary, TextSpace, on_grid
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Polygon, Shape, outline_entry
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED, Parameter

__all__ = [
    "RANK",
    "SEED",
    "WEIGHTING",
    "AnnotationMethod",
    "AnnotationSettings",
    "Annotator",
    "Breakdown",
    "Contribution",
    "Descriptors",
    "DiscoveryMethod",
    "DiscoverySettings",
    "Examples",
    "Explainer",
    "Factorisation",
    "FeatureType",
    "File",
    "Keyword",
    "LabelEntry",
    "LabelError",
    "LabelFormat",
    "LabelKind",
    "LabelMatrix",
    "LabelSet",
    "Observations",
    "Parameter",
    "Polygon",
    "Problem",
    "Progress",
    "ReadContext",
    "Response",
    "Shape",
    "Summary",
    "TextSpace",
    "on_grid",
    "outline_entry",
]
