from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.evaluation.advice import HIGHEST_RANK, Advice
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results

_HIGHEST = "The highest rank to try."
_BASES = "Instead, judge the bases at --rank: how stable each is, and what it split from."


@command(*options.READING, *options.for_settings("features", "discovery"), task="discovery")
def run(
    call: Invocation,
    path: Source,
    highest: Annotated[int, typer.Option(metavar="R", min=2, help=_HIGHEST)] = HIGHEST_RANK,
    bases: Annotated[bool, typer.Option("--bases", help=_BASES)] = False,
) -> Output:
    """Suggest a rank from held-out error and agreement between seeds. Needs no labels."""
    session, progress = call.open(path), call.progress
    used = {"settings": call.settings_used(session)}
    if bases:
        judged = _judge_bases(session.results, progress)
        return Output(used | judged, lambda: _show_bases(judged))
    if "rank" in call.given:
        progress.warn("--rank matters only with --bases. --highest limits the ranks tried.")
    advice = session.results.bases.rank_advice(highest)(progress)
    return Output(used | advice.to_json(), lambda: _show_advice(advice))


def _judge_bases(results: Results, progress: Progress) -> dict[str, Any]:
    lineage = results.bases.lineage()(progress)
    return {
        "stability": results.bases.stability(lineage.around)(progress),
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
