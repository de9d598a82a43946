"""The types of results and requests that are defined beside the work that makes them.

The front ends import them from here, so that they cannot reach that work.
"""

from nmfexplorer.annotation.explanations.explanation import Explanation
from nmfexplorer.annotation.explanations.occlusion import RemovalMap
from nmfexplorer.annotation.suggestions.prediction import Suggested, Suggestions, probability
from nmfexplorer.annotation.suggestions.review import Question
from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.discovery.interpretation.prevalence import PRESENT
from nmfexplorer.discovery.scores import Overlaps
from nmfexplorer.evaluation.advice import HIGHEST_RANK, Advice
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.learning import DEFAULT_METHODS
from nmfexplorer.evaluation.lineage import Generation, Node, ancestors, children, descendants
from nmfexplorer.evaluation.splits import OPEN_VOCABULARY, REPEATS, SPLIT
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.export.formats import (
    EXPORT_OPTIONS,
    FORMATS,
    ExportJob,
    ExportRequest,
    Need,
    SuggestedFor,
)
from nmfexplorer.formats.sheets import guard, split_keywords
from nmfexplorer.project.orphans import Orphan
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.matching import Match
from nmfexplorer.search.ordering import Order
from nmfexplorer.search.query import Query
from nmfexplorer.search.similarity import NEAR_DUPLICATE

__all__ = [
    "DEFAULT_METHODS",
    "EXPORT_OPTIONS",
    "FORMATS",
    "HIGHEST_RANK",
    "NEAR_DUPLICATE",
    "OPEN_VOCABULARY",
    "PRESENT",
    "REPEATS",
    "SPLIT",
    "Advice",
    "Catalogue",
    "Explanation",
    "ExportJob",
    "ExportRequest",
    "Generation",
    "Likeness",
    "Match",
    "Need",
    "Node",
    "Order",
    "Orphan",
    "Overlaps",
    "Query",
    "Question",
    "RemovalMap",
    "Result",
    "Suggested",
    "SuggestedFor",
    "Suggestions",
    "Sweep",
    "ancestors",
    "children",
    "descendants",
    "guard",
    "probability",
    "split_keywords",
]
