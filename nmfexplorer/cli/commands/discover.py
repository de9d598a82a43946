from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import (
    Answer,
    Request,
    SaveAs,
    Source,
    check_new_project,
    check_rank,
    command,
    save_if_asked,
    settings_used,
)
from nmfexplorer.discovery.settings import DEFAULT_SPARSENESS, DEFAULT_TOP
from nmfexplorer.export.bases import check_discovery_folder, write_discovery
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tracking import follow
from nmfexplorer.session import discovering

_BEST_BASIS = "Each class is scored by its best basis, a choice that uses the ground truth."
_UNREAD = {
    "nmf": ("sparseness", "sparseness_h"),
    **dict.fromkeys(("plsa", "lda"), ("sparseness", "sparseness_h", "solver", "weighting")),
}


@command(*options.READING, *options.TERMS, *options.DISCOVERY, *options.FIT)
def run(
    request: Request,
    path: Source,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the montages and segments.json.")],
    top: Annotated[int, typer.Option(min=1, help="Segments for each basis.")] = DEFAULT_TOP,
    save: SaveAs = None,
) -> Answer:
    """Find the bases, write their montages and segments, and score them against any outlines."""
    progress = request.progress
    check_new_project(save)
    workspace, project = request.open(path)
    check_rank(request, workspace)
    settings, photos, edits = project.settings, workspace.collection.photos, project.edits
    request.warn_of_unread(_UNREAD.get(settings.discovery, ()), settings.discovery)
    guard = OutputGuard(workspace.collection, project.reading)
    check_discovery_folder(guard, out, settings.rank)
    found = discovering.discover(workspace, settings, progress)
    roster = follow(project.roster, found, edits.cherished)
    names, ranking = roster.names(edits.names), found.ranking
    if top != DEFAULT_TOP:
        finder = discovering.discoverer(workspace, settings, progress)
        ranking = finder.rank(found.bases, top, progress)
    write_discovery(guard, out, photos, ranking, names, progress)
    save_if_asked(replace(project, roster=roster), save)

    document: dict[str, Any] = {
        "settings": settings_used(settings, workspace, progress)
        | {"method": settings.discovery, "rank": found.bases.rank}
        | {"sparseness": _sparseness(settings)},
        "bases": [
            {
                "basis": basis + 1,
                "name": names[basis],
                "weight": float(found.bases.H[basis].sum()),
                "prevalence": float(found.prevalence[basis]),
                "photos": [photos[segment.photo].path for segment in ranking[basis]],
            }
            for basis in range(found.bases.rank)
        ],
    }
    if any(photo.outlines for photo in photos) and any(ranking):
        best = discovering.overlaps(workspace, found, progress).best
        pixels = discovering.pixel_overlaps(workspace, settings, found, progress)
        document["overlap"] = {name: each.row() for name, each in best.items()}
        document["overlap_note"] = _BEST_BASIS
        document["pixel_iou"] = {name: each.row() for name, each in pixels.classes.items()}
        document["mean_iou"] = pixels.mean_iou
    return Answer(document, lambda: _show(document, out))


def _sparseness(settings: Settings) -> float | None:
    unset = settings.sparseness is None and settings.sparseness_h is None
    return DEFAULT_SPARSENESS if unset and settings.discovery == "nmfsc" else settings.sparseness


def _show(document: dict[str, Any], out: Path) -> None:
    console.say(f"Wrote the montages and segments of {len(document['bases'])} bases to {out}")
    if "overlap" in document:
        ious = document["pixel_iou"]
        console.print_table(
            ("class", "overlap of the top 20", "basis", "IoU over all pixels"),
            (
                (name, best["score"], best["basis"], ious.get(name, {}).get("score"))
                for name, best in document["overlap"].items()
            ),
        )
        console.say(f"{_BEST_BASIS} Mean IoU: {document['mean_iou']:.3f}")
