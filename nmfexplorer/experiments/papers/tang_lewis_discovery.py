"""Tang & Lewis 2008, section 3: Table 1 and Figure 1."""

from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.collection.keywords import fold
from nmfexplorer.collection.model import Collection
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.model import Ranking
from nmfexplorer.discovery.montage import montage
from nmfexplorer.discovery.scores import Overlaps, overlap_scores
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_TOP, DiscoverySettings
from nmfexplorer.experiments.papers import published
from nmfexplorer.experiments.papers.bench import AS_PUBLISHED, IMPROVED, index_of
from nmfexplorer.experiments.papers.model import (
    Claim,
    Exhibit,
    Findings,
    Measure,
    Montages,
    Protocol,
    Row,
    Table,
)
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_MOST_SEEDS = 3
_MONTAGES, _TILES, _TILE_SIDE = 6, 10, 112
_TITLES = {"nmf": "NMF", "lda": "LDA", "plsa": "pLSA"}
_SEGMENTATIONS = {"multiple": "multiple segmentations", "single": "single segmentation"}


@dataclass(frozen=True, eq=False)
class _Run:
    ranking: Ranking
    overlaps: Overlaps


def reproduce_discovery(collection: Collection, protocol: Protocol, progress: Progress) -> Findings:
    index = index_of(collection, protocol, published.DISCOVERY_TERMS, progress)
    discoverer = Discoverer(index)
    rank = min(DEFAULT_RANK, discoverer.max_rank)
    seeds = range(protocol.seed, protocol.seed + min(protocol.repeats or _MOST_SEEDS, _MOST_SEEDS))

    def runs(method: str, weighting: str, segmentations: str) -> list[_Run]:
        found = []
        for seed in seeds:
            fit = FitSettings(rank, solver=protocol.solver, seed=seed)
            bases = discoverer.fit(
                DiscoverySettings(method, weighting, fit, segmentations), progress
            )
            ranking = discoverer.rank(bases, DEFAULT_TOP, progress)
            found.append(_Run(ranking, overlap_scores(collection.photos, ranking, progress)))
        return found

    papers = {key: runs(key[0], "none", key[1]) for key in published.OVERLAPS}
    first = papers["nmf", "multiple"][0]
    classes = _classes(
        {name for found in papers.values() for run in found for name in run.overlaps.classes}
    )
    if not classes:
        return Findings(notes=("Table 1 is left out: the outlines hold no objects.",))
    scores = {key: _overlaps(found, classes) for key, found in papers.items()}
    rows = [
        _row(
            f"{_TITLES[method]}, {_SEGMENTATIONS[levels]}", classes, scores[method, levels], theirs
        )
        for (method, levels), theirs in published.OVERLAPS.items()
    ]
    rows += [
        _row(label, classes, _overlaps(runs(method, "sqrt", "multiple"), classes))
        for label, method in (
            ("NMF, square-rooted counts", "nmf"),
            ("Auto, on the same terms", "auto"),
        )
    ]
    note = (
        f"Overlap ρ of the top {DEFAULT_TOP} segments at r = {rank}, over {len(seeds)} "
        f"seed{'s' * (len(seeds) > 1)}. Each class is scored by its best basis, a choice that "
        "uses the ground truth."
    )
    table = Table(("Method", *classes, "Mean"), tuple(rows))
    difference = (
        f"The paper's Table 1 is on {published.OUTLINED_PHOTOS:,} LabelMe photos that are not "
        f"available, with {published.DISCOVERY_TERMS:,} SIFT terms. Here there are "
        f"{len(collection.photos):,} other photos and {index.counts.shape[0]:,} terms, so compare "
        "the order of the methods and not the figures."
    )
    exhibits = (
        Exhibit("table-1", "Table 1. Discovering objects", note, table),
        _figure_1(collection, first),
    )
    return Findings(exhibits, _claims(scores), (difference,))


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


def _row(label: str, classes: list[str], scores: Array, theirs: tuple[float, ...] = ()) -> Row:
    by_name = dict(zip(published.CLASSES, theirs, strict=False))
    cells = [
        Measure(float(column.mean()), float(column.std(ddof=1)) if len(column) > 1 else None)
        for column in (*scores.T, scores.mean(axis=1))
    ]
    printed = [by_name.get(_papers_name(name)) for name in classes]
    same_classes = len(classes) == len(theirs) and None not in printed
    printed.append(float(np.mean(theirs)) if same_classes else None)
    return Row(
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


def _claims(scores: dict[tuple[str, str], Array]) -> tuple[Claim, ...]:
    ours = scores["nmf", "multiple"].mean(axis=1)

    def claim(statement: str, rival: tuple[str, str]) -> Claim:
        theirs = scores[rival].mean(axis=1)
        evidence = f"Mean ρ {ours.mean():.3f} against {theirs.mean():.3f}."
        if ours.min() > theirs.max():
            return Claim(statement, "holds", evidence)
        if ours.max() < theirs.min():
            return Claim(statement, "does not hold", evidence)
        return Claim(statement, "unclear", f"{evidence} The seeds' scores overlap.")

    return (
        claim("NMF finds objects at least as well as LDA.", ("lda", "multiple")),
        claim("NMF finds objects at least as well as pLSA.", ("plsa", "multiple")),
        claim("Multiple segmentations beat a single one.", ("nmf", "single")),
    )
