"""A sweep's unit of work, one fit on one split, and where finished ones are kept."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from nmfexplorer.annotation.registry import method_named, title_of
from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import score_split
from nmfexplorer.evaluation.study import Study
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import Cancelled
from nmfexplorer.runtime.files import cannot_write
from nmfexplorer.runtime.progress import Progress

#: Raise this when a method, solver or score changes its numbers.
VERSION = 1
CELL_FILE = "cells.jsonl"  # in a command's output folder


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
        return (
            f"{title_of(self.cell.settings)} failed on split {self.cell.split + 1}: {self.reason}"
        )


Outcome = list[Scores] | Failure


class Store(Protocol):
    """Scores under keys that cover all they depend on. A plain dict will do."""

    def get(self, key: str, /) -> Sequence[float] | None: ...

    def __setitem__(self, key: str, values: tuple[float, ...], /) -> None: ...


def run_cell(study: Study, cell: Cell, progress: Progress) -> Outcome:
    """Never raises but to cancel: one cell's failure must not end hours of work."""
    try:
        split = study.splits[cell.split]
        return score_split(study, split, cell.settings, cell.decisions, progress)
    except Cancelled:
        raise
    except Exception as error:
        return Failure(cell, f"{type(error).__name__}: {error}")


def recall(store: Store, study: Study, cell: Cell) -> list[Scores] | None:
    found = []
    for key in _keys(study, cell):
        values = store.get(key)
        if values is None or len(values) != len(Scores._fields):
            return None
        found.append(Scores(*values))
    return found


def remember(store: Store, study: Study, cell: Cell, outcome: Sequence[Scores]) -> None:
    for key, scores in zip(_keys(study, cell), outcome, strict=True):
        store[key] = tuple(scores)


def _keys(study: Study, cell: Cell) -> list[str]:
    settings = cell.settings
    summaries = method_named(settings.method).needs_summaries and study.summaries_key
    solver = SOLVERS[settings.solver]
    fit = fingerprint(
        VERSION,
        study.key,
        summaries,
        study.split_keys[cell.split],
        settings,
        (solver.max_iter, solver.tol),
    )
    return [fingerprint(fit, decision) for decision in cell.decisions]


class CellFile:
    """A `Store` that appends a line of JSON for each entry, so a kill costs at most that line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[str, tuple[float, ...]] = {}
        self._append("")  # an unusable folder should show now, not after the first long fit
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError, RecursionError, OverflowError):
                key, values = json.loads(line)
                if all(math.isfinite(value) for value in values):
                    self._entries[key] = tuple(values)

    def get(self, key: str, /) -> tuple[float, ...] | None:
        return self._entries.get(key)

    def __setitem__(self, key: str, values: tuple[float, ...], /) -> None:
        # The break comes first, so that it also ends a line that a kill cut short.
        self._append("\n" + json.dumps([key, values]))
        self._entries[key] = values

    def _append(self, text: str) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            raise cannot_write(self._path, error) from error
