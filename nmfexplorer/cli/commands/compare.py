from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import typer

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.collection.model import Photo
from nmfexplorer.project.settings import Settings, option_names
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.experiments.comparison import (
    BasesComparison,
    BasisPair,
    KeywordsComparison,
)
from nmfexplorer.session.session import Session

_HELP = (
    "A setting of run {} alone, such as rank=50, sparseness=none or discovery=plsa; repeatable. "
    "Write discovery.rank or annotation.rank for one task only. "
    "run=N starts from that run of a project's history."
)
_CHANGES_SHOWN = 10


@command(
    *options.READING,
    *options.for_settings("features", "annotation", "decision", "labels", "splits"),
    task=None,
)
def run(
    call: Invocation,
    path: Source,
    a: Annotated[
        list[str] | None, typer.Option("--a", metavar="NAME=VALUE", help=_HELP.format("A"))
    ] = None,
    b: Annotated[
        list[str] | None, typer.Option("--b", metavar="NAME=VALUE", help=_HELP.format("B"))
    ] = None,
) -> Output:
    """Compare two runs: matched bases, changed keywords and a paired test of E_ns."""
    changes = _parsed(a or (), "--a"), _parsed(b or (), "--b")
    if changes[0] == changes[1]:
        raise InputError("Say how the runs differ, for example: --a rank=20 --b rank=50.")
    progress = call.progress
    session = call.open(path)
    first, second = (_settings(call, session, each) for each in changes)
    for settings in (first, second):
        call.fetch_networks(settings.features)
    results, photos, keywords = session.results, session.photos, None
    bases = results.experiments.compare_bases(first, second)(progress)
    if results.labels()(progress).words:
        keywords = results.experiments.compare_keywords(first, second)(progress)
    document = {
        "a": _described(first),
        "b": _described(second),
        "bases": [
            dict(zip(("a", "b", "relation", "cosine"), _pair_row(pair), strict=True))
            for pair in bases.pairs
        ],
        "keywords": keywords and _keywords_document(keywords, photos),
    }
    return Output(document, lambda: _show(bases, keywords, photos))


def _parsed(assignments: Sequence[str], flag: str) -> dict[str, str]:
    changes = {}
    for assignment in assignments:
        written, _, text = assignment.partition("=")
        name, known = written.replace("-", "_"), option_names(*Settings.model_fields)
        if name != "run" and name.rpartition(".")[2] not in known:
            raise InputError(f"{flag} has no setting {written!r}. Choose {', '.join(known)}.")
        changes[name] = text
    return changes


def _settings(call: Invocation, session: Session, changes: dict[str, str]) -> Settings:
    start, runs, changes = session.settings, session.project.runs, dict(changes)
    if "run" in changes:
        number = changes.pop("run")
        if not (number.isdecimal() and 1 <= int(number) <= len(runs)):
            raise InputError(
                f"There is no run {number}: the history here has {len(runs)}. "
                "Give a project that was used in the window."
            )
        start = call.configure(runs[int(number) - 1].settings)
    # Clearing one way of choosing keywords leaves the others as they are.
    if all(changes[name] == "none" for name in changes.keys() & Decision.model_fields):
        changes = {
            name: str(value) for name, value in start.decision if value is not None
        } | changes
    return start.with_options(changes, text=True)


def _described(settings: Settings) -> dict[str, Any]:
    """Unqualified options are the annotator's; those of the bases follow where they differ."""
    plain = settings.options("annotation")
    of_bases = settings.options("discovery").items()
    return plain | {f"discovery.{name}": value for name, value in of_bases if value != plain[name]}


def _pair_row(pair: BasisPair) -> tuple[object, ...]:
    numbers = (None if basis is None else basis + 1 for basis in (pair.first, pair.second))
    return *numbers, pair.relation, pair.cosine


def _keywords_document(compared: KeywordsComparison, photos: Sequence[Photo]) -> dict[str, Any]:
    return {
        "a": compared.first.row(),
        "b": compared.second.row(),
        "test": asdict(compared.test),
        "changed": [
            {
                "image": photos[change.photo].path,
                "truth": change.truth,
                "only_a": change.only_first,
                "only_b": change.only_second,
                "gain": change.gain,
            }
            for change in compared.changes
        ],
    }


def _show(
    bases: BasesComparison, keywords: KeywordsComparison | None, photos: Sequence[Photo]
) -> None:
    console.print_table(
        ("basis in A", "basis in B", "relation", "cosine"),
        map(_pair_row, bases.pairs),
    )
    if keywords is None:
        console.say("No photo has keywords, so only the bases are compared.")
        return
    if keywords.changes:
        console.say(
            f"\n{len(keywords.changes)} of the first split's {keywords.tested} test photos get "
            "other keywords. The greatest changes (--json lists all):"
        )
        console.print_table(
            ("image", "E_ns gained", "only A", "only B"),
            (
                (photos[c.photo].path, c.gain, ", ".join(c.only_first), ", ".join(c.only_second))
                for c in keywords.changes[:_CHANGES_SHOWN]
            ),
        )
    console.say(f"\n{keywords.verdict}")
