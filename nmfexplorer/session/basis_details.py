"""More about one basis than its montage shows."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.discovery.model import Ranking
from nmfexplorer.features.index import term_examples
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import discovering
from nmfexplorer.session.workspace import Workspace

_SEGMENTS = 72
_TERMS = 18
_EXAMPLES = 6


@dataclass(frozen=True)
class Term:
    number: int
    share: float  # of the basis's total weight
    examples: tuple[tuple[int, float, float, float], ...]  # photo, x, y and size


def longer_ranking(
    workspace: Workspace, settings: Settings, found: Discovery, progress: Progress
) -> Ranking:
    def compute() -> Ranking:
        finder = discovering.discoverer(workspace, settings, progress)
        return finder.rank(found.bases, _SEGMENTS, progress)

    return workspace.memo.get("longer ranking", found, compute, progress, keep=1)


def top_terms(
    workspace: Workspace, settings: Settings, found: Discovery, basis: int, progress: Progress
) -> list[Term]:
    index, weights = workspace.index(settings, progress), found.bases.W[:, basis]
    terms = []
    for term in np.argsort(-weights, kind="stable")[: min(_TERMS, np.count_nonzero(weights))]:
        progress.check()
        examples = tuple(term_examples(index, int(term), _EXAMPLES))
        terms.append(Term(int(term), float(weights[term] / weights.sum()), examples))
    return terms
