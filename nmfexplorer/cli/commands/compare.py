from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import Answer, Request, Source, command
from nmfexplorer.collection.model import Photo
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session import comparing
from nmfexplorer.session.comparing import BasesComparison, BasisPair, KeywordsComparison

_NAMES = [field.name for field in fields(Settings)]
_HELP = (
    "A setting of run {} alone, such as rank=50, sparseness=none or discovery=plsa; repeatable. "
    "run=N starts from that run of a project's history."
)
_CHANGES_SHOWN = 10


@command(
    *options.READING,
    *options.TERMS,
    *options.ANNOTATOR,
    *options.FIT,
    "neighbours",
    *options.GENERATION,
    *options.SPLITTING,
)
def run(
    request: Request,
    path: Source,
    a: Annotated[
        list[str] | None, typer.Option("--a", metavar="NAME=VALUE", help=_HELP.format("A"))
    ] = None,
    b: Annotated[
        list[str] | None, typer.Option("--b", metavar="NAME=VALUE", help=_HELP.format("B"))
    ] = None,
) -> Answer:
    """Compare two runs: matched bases, changed keywords and a paired test of E_ns."""
    changes = _parsed(a or (), "--a"), _parsed(b or (), "--b")
    if changes[0] == changes[1]:
        raise InputError("Say how the runs differ, for example: --a rank=20 --b rank=50.")
    progress = request.progress
    workspace, project = request.open(path)
    first, second = (_settings(request, project, each) for each in changes)
    for settings in (first, second):
        request.fetch_models(settings.for_features().features)
    bases = comparing.compare_bases(workspace, first, second, progress)
    labelling, photos, keywords = project.edits.labelling, workspace.collection.photos, None
    if workspace.keywords(labelling, 1, progress).words:
        keywords = comparing.compare_keywords(
            workspace, first, second, labelling, project.cells, progress
        )
    document = {
        "a": asdict(first),
        "b": asdict(second),
        "bases": [
            dict(zip(("a", "b", "relation", "cosine"), _pair_row(pair), strict=True))
            for pair in bases.pairs
        ],
        "keywords": keywords and _keywords_document(keywords, photos),
    }
    return Answer(document, lambda: _show(bases, keywords, photos))


def _parsed(assignments: Sequence[str], flag: str) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for assignment in assignments:
        written, _, text = assignment.partition("=")
        name = written.replace("-", "_")
        if name not in (*_NAMES, "run"):
            raise InputError(f"{flag} has no setting {written!r}. Choose {', '.join(_NAMES)}.")
        if text == "none" and getattr(Settings, name, "") is None:
            changes[name] = None
            continue
        try:
            changes[name] = int(text) if name == "run" else options.OPTIONS[name].kind(text)
        except ValueError:
            raise InputError(f"{flag} {written} takes a number, not {text!r}.") from None
    return changes


def _settings(request: Request, project: Project, changes: dict[str, Any]) -> Settings:
    start = project.settings
    if "run" in changes:
        if not 1 <= changes["run"] <= len(project.runs):
            raise InputError(
                f"There is no run {changes['run']}: the history here has {len(project.runs)}. "
                "Give a project that was used in the window."
            )
        start = request.settings(project.runs[changes["run"] - 1].settings)
    cleared: dict[str, Any] = {name: None for name, value in changes.items() if value is None}
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(request, given=given).settings(replace(start, **cleared))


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
