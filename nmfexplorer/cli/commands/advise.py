from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import Answer, Request, Source, command, settings_used
from nmfexplorer.evaluation.advice import HIGHEST_RANK, Advice
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import advising
from nmfexplorer.session.workspace import Workspace

_HIGHEST = "The highest rank to try."
_BASES = "Instead, judge the bases at --rank: how stable each is, and what it split from."


@command(*options.READING, *options.TERMS, *options.DISCOVERY, *options.FIT)
def run(
    request: Request,
    path: Source,
    highest: Annotated[int, typer.Option(metavar="R", min=2, help=_HIGHEST)] = HIGHEST_RANK,
    bases: Annotated[bool, typer.Option("--bases", help=_BASES)] = False,
) -> Answer:
    """Suggest a rank from held-out error and agreement between seeds. Needs no labels."""
    workspace, project = request.open(path)
    settings, progress = project.settings, request.progress
    used = {"settings": settings_used(settings, workspace, progress)}
    if bases:
        judged = _judge_bases(workspace, settings, progress)
        return Answer(used | judged, lambda: _show_bases(judged))
    if "rank" in request.given:
        progress.warn("--rank matters only with --bases. --highest limits the ranks tried.")
    advice = advising.rank_advice(workspace, settings, progress, highest)
    return Answer(used | advice.to_json(), lambda: _show_advice(advice))


def _judge_bases(workspace: Workspace, settings: Settings, progress: Progress) -> dict[str, Any]:
    lineage = advising.lineage(workspace, settings, progress)
    return {
        "stability": advising.stability(workspace, settings, lineage.around, progress).tolist(),
        "lineage": [
            {
                "rank": generation.rank,
                "shares": generation.shares,
                "parents": [None if each is None else each + 1 for each in generation.parents],
                "cosines": generation.cosines,
            }
            for generation in lineage.generations
        ],
    }


def _show_advice(advice: Advice) -> None:
    console.print_table(
        ("rank", "held-out error", "agreement", ""),
        (
            (point.rank, point.error, point.agreement, "<" * (point.rank == advice.suggested))
            for point in advice.points
        ),
    )
    caveat = " That is the highest tried, so more may be better." * advice.at_limit
    console.say(f"Suggested rank: {advice.suggested}.{caveat}")


def _show_bases(judged: dict[str, Any]) -> None:
    stability = judged["stability"]
    own = next(each for each in judged["lineage"] if each["rank"] == len(stability))
    ranks_before = [each["rank"] for each in judged["lineage"] if each["rank"] < own["rank"]]
    parent = f"basis at r = {ranks_before[-1]}" if ranks_before else "from"
    console.print_table(
        ("basis", "share", "stability", parent, "cosine"),
        zip(
            range(1, own["rank"] + 1),
            *(own["shares"], stability, own["parents"], own["cosines"]),
            strict=True,
        ),
    )
    console.say("Stability is the mean cosine with the matching basis from three other seeds.")
