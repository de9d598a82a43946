"""Tang & Lewis 2008, section 3: Table 1 and Figure 1."""

from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.collection.model import Collection
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.drawing.montage import montage
from nmfexplorer.discovery.model import Ranking
from nmfexplorer.discovery.scores import Overlaps, overlap_scores
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_TOP, DiscoverySettings
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.papers import published
from nmfexplorer.papers.experiment import AS_PUBLISHED, IMPROVED, index_of
from nmfexplorer.papers.model import (
    Claim,
    Exhibit,
    Findings,
    Measure,
    Montages,
    Protocol,
    ReportTable,
    TableRow,
)
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_MOST_SEEDS = 3
_MONTAGES, _TILES, _TILE_SIDE = 6, 10, 112
_NMF, _NMF_SINGLE = "NMF, multiple segmentations", "NMF, single segmentation"
_LDA, _PLSA = "LDA, multiple segmentations", "pLSA, multiple segmentations"
_ROWS = {
    _NMF: ("nmf", "none", "multiple"),
    _NMF_SINGLE: ("nmf", "none", "single"),
    _LDA: ("lda", "none", "multiple"),
    _PLSA: ("plsa", "none", "multiple"),
    "LDA, single segmentation": ("lda", "none", "single"),
    "NMF, square-rooted counts": ("nmf", "sqrt", "multiple"),
    "Auto, on the same terms": ("auto", "sqrt", "multiple"),
}


@dataclass(frozen=True, eq=False)
class _Run:
    ranking: Ranking
    overlaps: Overlaps


def reproduce_discovery(collection: Collection, protocol: Protocol, progress: Progress) -> Findings:
    index = index_of(collection, protocol, published.DISCOVERY_TERMS, progress)
    discoverer = Discoverer(index)
    rank = min(DEFAULT_RANK, discoverer.max_rank)
    fits = [
        FitSettings(rank, solver=protocol.solver, seed=protocol.seed + offset)
        for offset in range(min(protocol.repeats or _MOST_SEEDS, _MOST_SEEDS))
    ]

    def run(settings: DiscoverySettings) -> _Run:
        ranking = discoverer.rank(discoverer.fit(settings, progress), DEFAULT_TOP, progress)
        return _Run(ranking, overlap_scores(collection.photos, ranking, progress))

    runs = {
        label: [
            run(
                DiscoverySettings(
                    method,
                    weighting=weighting,
                    segmentations=levels,
                    rank=rank,
                    solver=fit.solver,
                    seed=fit.seed,
                )
            )
            for fit in fits
        ]
        for label, (method, weighting, levels) in _ROWS.items()
    }
    classes = _classes({c for found in runs.values() for r in found for c in r.overlaps.classes})
    if not classes:
        return Findings(notes=("Table 1 is left out: the outlines hold no objects.",))
    scores = {label: _overlaps(found, classes) for label, found in runs.items()}
    difference = (
        f"The paper's Table 1 is on {published.OUTLINED_PHOTOS:,} LabelMe photos that are not "
        f"available, with {published.DISCOVERY_TERMS:,} SIFT terms. Here there are "
        f"{len(collection.photos):,} other photos and {index.counts.shape[0]:,} terms, so compare "
        "the order of the methods and not the figures."
    )
    exhibits = _table_1(classes, scores, fits), _figure_1(collection, runs[_NMF][0])
    return Findings(exhibits, _claims(scores), (difference,))


def _table_1(classes: list[str], scores: dict[str, Array], fits: list[FitSettings]) -> Exhibit:
    rows = tuple(_row(label, classes, found) for label, found in scores.items())
    note = (
        f"Overlap ρ of the top {DEFAULT_TOP} segments at r = {fits[0].rank}, over {len(fits)} "
        f"seed{'s' * (len(fits) > 1)}. Each class is scored by its best basis, a choice that "
        "uses the ground truth."
    )
    table = ReportTable(("Method", *classes, "Mean"), rows)
    return Exhibit("table-1", "Table 1. Discovering objects", note, table)


def _papers_name(label: str) -> str:
    return fold(label).removesuffix("s")


def _classes(seen: set[str]) -> list[str]:
    """The paper's four if the collection has them all, and otherwise its own."""
    papers = [name for name in sorted(seen) if _papers_name(name) in published.CLASSES]
    return papers if len(papers) == len(published.CLASSES) else sorted(seen)


def _overlaps(runs: list[_Run], classes: list[str]) -> Array:
    """Seeds × classes. A class that is in none of a run's top photos scores 0."""
    bests = [run.overlaps.best for run in runs]
    return np.array(
        [[best[name].score if name in best else 0 for name in classes] for best in bests]
    )


def _row(label: str, classes: list[str], scores: Array) -> TableRow:
    method, weighting, levels = _ROWS[label]
    theirs = published.OVERLAPS[method, levels] if weighting == "none" else ()
    by_name = dict(zip(published.CLASSES, theirs, strict=False))
    cells = [
        Measure(float(column.mean()), float(column.std(ddof=1)) if len(column) > 1 else None)
        for column in (*scores.T, scores.mean(axis=1))
    ]
    printed = [by_name.get(_papers_name(name)) for name in classes]
    same_classes = len(classes) == len(theirs) and None not in printed
    printed.append(float(np.mean(theirs)) if same_classes else None)
    return TableRow(
        label,
        tuple(replace(c, published=p, decimals=2) for c, p in zip(cells, printed, strict=True)),
        AS_PUBLISHED if theirs else IMPROVED,
    )


def _figure_1(collection: Collection, run: _Run) -> Exhibit:
    best = sorted(run.overlaps.best.items(), key=lambda item: -item[1].score)[:_MONTAGES]
    pictures = tuple(
        (
            f"Basis {found.basis + 1}: {name}, ρ = {found.score:.2f}",
            montage(collection.photos, run.ranking[found.basis][:_TILES], _TILE_SIDE),
        )
        for name, found in best
        if found.basis is not None and run.ranking[found.basis]
    )
    note = "The top segments of each class's best basis: NMF, multiple segmentations, first seed."
    return Exhibit("figure-1", "Figure 1. What the bases show", note, Montages(pictures))


def _claims(scores: dict[str, Array]) -> tuple[Claim, ...]:
    ours = scores[_NMF].mean(axis=1)

    def claim(statement: str, rival: str) -> Claim:
        theirs = scores[rival].mean(axis=1)
        evidence = f"Mean ρ {ours.mean():.3f} against {theirs.mean():.3f}."
        if len(ours) < 2:
            return Claim(statement, "unclear", f"{evidence} That is from a single seed.")
        if ours.min() > theirs.max():
            return Claim(statement, "holds", evidence)
        if ours.max() < theirs.min():
            return Claim(statement, "does not hold", evidence)
        return Claim(statement, "unclear", f"{evidence} The seeds' scores overlap.")

    return (
        claim("NMF finds objects at least as well as LDA.", _LDA),
        claim("NMF finds objects at least as well as pLSA.", _PLSA),
        claim("Multiple segmentations beat a single one.", _NMF_SINGLE),
    )
