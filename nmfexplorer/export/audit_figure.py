"""An audit's table of bases and groups, as a heat map."""

from functools import partial
from typing import Any

import numpy as np

from nmfexplorer.audits.report import AuditReport
from nmfexplorer.export.charts import render_figure
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.notation import as_mathtext

_MOST_BASES, _MOST_GROUPS = 40, 30
_LONGEST_NAME = 36
_DARK = 55  # the effect from which a cell needs white text


def audit_figure(report: AuditReport) -> bytes:
    """Return the figure as a PNG. Of many bases or groups, it has those with the most effect."""
    return render_figure(partial(_figure, report), "png", dpi=150)


def _figure(report: AuditReport) -> Any:
    from matplotlib.figure import Figure

    table, names = report.audit.table, report.audit.groups.names
    strengths = np.abs(table.effect) + table.significant
    groups = np.sort(_strongest(strengths.max(axis=0), _MOST_GROUPS))
    wanted = set(_strongest(strengths.max(axis=1), _MOST_BASES).tolist())
    bases = [basis for basis in report.audit.basis_order if basis in wanted]
    cells = np.ix_(np.array(bases, int), groups)
    effects, significant = 100 * table.effect[cells], table.significant[cells]
    size = max(4 + 0.42 * len(groups), 6.5), max(2.2 + 0.22 * len(bases), 4)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        effects if bases else [[0]],
        cmap="RdBu",
        vmin=-100,
        vmax=100,
        aspect="auto",
        interpolation="none",
    )
    for row, column in np.argwhere(significant):
        effect = effects[row, column]
        ink = "white" if abs(effect) > _DARK else "black"
        axes.text(column, row, f"{effect:+.0f}", color=ink, ha="center", va="center", size=7)
    axes.set_yticks(range(len(bases)), [_label(report.title(basis)) for basis in bases])
    axes.set_xticks(
        range(len(groups)), [_label(names[each]) for each in groups], rotation=40, ha="right"
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    label = "% of the group with the basis, less % of the rest"
    figure.colorbar(image, ax=axes, label=label, aspect=40).outline.set_visible(False)
    shown = f"{len(groups)} of {len(names):,} groups. " if len(groups) < len(names) else ""
    figure.supxlabel(f"{shown}Numbers are significant effects, in points.", size="small")
    return figure


def _strongest(values: Array, count: int) -> Array:
    return np.argsort(-values, kind="stable")[:count]


def _label(name: str) -> str:
    half = _LONGEST_NAME // 2
    return as_mathtext(name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}")
