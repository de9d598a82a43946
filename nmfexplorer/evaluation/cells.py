"""A sweep's unit of work, one fit on one split, and the keys of its scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import BUILT_IN_SETTINGS, score_split
from nmfexplorer.evaluation.study import Study
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import Cancelled
from nmfexplorer.runtime.progress import Progress

#: Raise this when a method, solver or score changes its numbers.
VERSION = 1


@dataclass(frozen=True)
class Cell:
    settings: AnnotationSettings  # resolved
    split: int
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class Failure:
    cell: Cell
    reason: str

    def __str__(self) -> str:
        return f"{self.cell.settings.title} failed on split {self.cell.split + 1}: {self.reason}"


Outcome = list[Scores] | Failure


class Store(Protocol):
    """Where finished cells are kept, such as a dict. A key hashes all of a score's inputs."""

    def get(self, key: str, /) -> Sequence[float] | None: ...

    def __setitem__(self, key: str, values: tuple[float, ...], /) -> None: ...


def run_cell(study: Study, cell: Cell, progress: Progress) -> Outcome:
    """Fit and score one cell. An error becomes a `Failure`, so that a long sweep goes on."""
    try:
        split = study.splits[cell.split]
        return score_split(study, split, cell.settings, cell.decisions, progress)
    except Cancelled:
        raise
    except Exception as error:
        return Failure(cell, f"{type(error).__name__}: {error}")


def load_scores(store: Store, study: Study, cell: Cell) -> list[Scores] | None:
    """Return the stored scores for each of the cell's decisions, or None if any is missing."""
    found = []
    for key in _keys(study, cell):
        values = store.get(key)
        if values is None or len(values) != len(Scores._fields):
            return None
        found.append(Scores(*values))
    return found


def save_scores(store: Store, study: Study, cell: Cell, outcome: Sequence[Scores]) -> None:
    for key, scores in zip(_keys(study, cell), outcome, strict=True):
        store[key] = tuple(scores)


@dataclass(frozen=True, repr=False)
class _KeyText:
    """Settings as cell keys spell them. Saved cells are found only while this stays the same."""

    settings: AnnotationSettings

    def __repr__(self) -> str:
        unread = {"projection": "pinv", "tau": 0.2, "cost": 10.0, "kernel": "linear"}
        values = dict.fromkeys(BUILT_IN_SETTINGS) | unread | dict(self.settings)
        text = ", ".join(f"{name}={value!r}" for name, value in values.items())
        return f"AnnotationSettings({text.replace('sparseness=', 'sparseness_w=', 1)})"


def _keys(study: Study, cell: Cell) -> list[str]:
    settings = cell.settings
    summaries = settings.part.needs_summaries and study.summaries_key
    solver = SOLVERS[settings.solver]
    fit = fingerprint(
        VERSION,
        study.key,
        summaries,
        study.split_keys[cell.split],
        _KeyText(settings),
        (solver.max_iter, solver.tol),
    )
    if study.observations.copies is not None:
        fit = fingerprint(fit, study.observations.copies)
    if study.lexicon and settings.part.reads_text:
        fit = fingerprint(fit, study.lexicon.key)
    return [fingerprint(fit, decision) for decision in cell.decisions]
