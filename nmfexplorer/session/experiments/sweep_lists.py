"""A sweep's grid and decisions from lists as they are typed, such as `10,40` or `2:200:2`."""

from dataclasses import replace

from nmfexplorer.annotation.settings import ANNOTATORS, Decision
from nmfexplorer.evaluation.grid import SweepGrid, parse_counts, parse_fractions
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.factorisation.settings import SPARSENESS
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


def parse_grid(
    methods: str | None,
    references: str | None,
    ranks: str | None,
    of_w: str | None,
    of_h: str | None,
    progress: Progress,
) -> SweepGrid:
    """Parse a grid from typed lists, where None stands for the default.

    Naming the sparseness of one factor leaves the other free.
    """
    grid = SweepGrid(
        None if ranks is None else parse_counts(ranks, "ranks"),
        methods=SweepGrid.methods if methods is None else _method_names(methods),
        references=() if references is None else _method_names(references),
    )
    if of_w is None and of_h is None:
        return grid
    if not any(ANNOTATORS[name].reads(SPARSENESS) for name in grid.methods):
        progress.warn("None of these methods uses sparseness. Add nmfsc to --method.")
    return replace(
        grid,
        sparseness=(None,) if of_w is None else parse_fractions(of_w, "sparseness values"),
        sparseness_h=(None,) if of_h is None else parse_fractions(of_h, "sparseness values"),
    )


def parse_decisions(given: Decision, neighbours: str | None) -> list[Decision]:
    """Return a decision for each M, unless the `given` one generates keywords.

    The default numbers of neighbours are the paper's.
    """
    if neighbours is None and given.generates:
        return [given]
    counts = parse_counts("1,2,3" if neighbours is None else neighbours, "neighbours")
    return [given.using(neighbours=count) for count in counts]


def completed(sweep: Sweep) -> Sweep:
    """Return the sweep, or raise `InputError` if it has no result."""
    if not sweep.results:
        raise InputError(f"Every fit failed. The first: {sweep.failures[0]}")
    return sweep


def _method_names(text: str) -> tuple[str, ...]:
    return tuple(ANNOTATORS.named(name.strip()).name for name in text.split(","))
