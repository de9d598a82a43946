"""The training set and the runs that a project keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from nmfexplorer.annotation.model import Examples
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.project.settings import Settings


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The data that an annotator learns from. Training is repeatable, so this is the model."""

    features: FeatureSettings
    vocabulary: Vocabulary
    examples: Examples  # the photos that have a keyword or a rejection, and any counter-examples
    by_branch: bool = True  # False in a model of release 1, which learnt all keywords together


class RunScores(NamedTuple):
    """Newly measured scores, for the history."""

    settings: Settings
    scores: Mapping[str, float]
    keywords: str = ""  # the key of those that the scores depend on, if they do


@dataclass(frozen=True)
class Run:
    """Settings that were tried, and whatever was measured with them."""

    settings: Settings
    time: str  # ISO 8601
    scores: Mapping[str, float] = field(default_factory=dict)
    #: For each score that depends on the keywords, their key when it was measured.
    keywords: Mapping[str, str] = field(default_factory=dict)
