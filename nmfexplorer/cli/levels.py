"""Opening the level of the tree of bases that a command's options mean, fitted or borrowed."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from nmfexplorer.cli import options
from nmfexplorer.cli.invocation import Invocation
from nmfexplorer.discovery.settings import Opening
from nmfexplorer.discovery.tree import OWN_OPTIONS
from nmfexplorer.project.settings import Settings, option_names
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import basis_names, descent
from nmfexplorer.session.bases.borrowed_bases import Lender
from nmfexplorer.session.files import exports
from nmfexplorer.session.session import Session

_TRY_COLOUR = (
    "The models do not know pictures like these. For stains, scans and maps, try --features colour."
)


class LevelChoice(NamedTuple):
    """The values of --only, --inside and --as."""

    only: list[str]
    inside: list[str]
    openings: list[str]


def open_level(
    call: Invocation,
    path: Path,
    level: LevelChoice,
    words: tuple[str, ...] | None,
    model: Path | None,
    *,
    whole_tree: bool,
) -> Session:
    """Return a session at the chosen level. `words` may name the bases on the way there.

    With a `model`, the bases are that project's, and `whole_tree` brings all its levels along.
    """
    only, steps, progress = level.only, _steps(level.inside, level.openings), call.progress
    own = {name: call.given[name] for name in OWN_OPTIONS if name in call.given and (only or steps)}
    call.configure(Settings())  # refuse a wrong one of those before the wait
    shared = {name: value for name, value in call.given.items() if name not in own}
    if model:
        session = _borrowing(call, path, model, only, tree=whole_tree or bool(steps))
    else:
        session = replace(call, given=shared).open(path)
        session.settings.features.check_stores()  # saved bases would hide the loss
        if not steps:  # the rank of parts is not limited by the photos
            call.check_rank(session)
        call.warn_of_unread_options(session.settings)
    basis_names.check_words(session.results.workspace, session.settings.features, words)
    levels = set(session.edits.levels)
    _descend(session, None if model else only, steps, own, words, progress)
    if model and steps and session.level not in levels:
        raise InputError(
            f"--model fits nothing, and {model} has not opened that basis into {steps[-1][1]}. "
            "Open it there first."
        )
    return session


def _borrowing(call: Invocation, path: Path, model: Path, only: list[str], tree: bool) -> Session:
    """Open the photos with another project's bases. A file of features is for these photos."""
    given, progress = dict(call.given), call.progress
    grids = given.pop("features") if call.grid_file else None
    lender = Lender.of_project(model, progress, only, tree)
    fitted = Settings(features=lender.top.features, discovery=lender.top.bases.settings)
    chosen = {
        name: given.pop(name) for name in option_names("features", "discovery") & given.keys()
    }
    asked = fitted.with_options(chosen, "discovery", text=True)
    if (asked.features, asked.discovery) != (fitted.features, fitted.discovery):
        flags = ", ".join(sorted(options.setting(name, "discovery").spelling for name in chosen))
        raise InputError(f"--model applies the project's bases as they are. Leave out {flags}.")
    session = replace(call, given=given).read(path)
    session.report_problems(progress)
    call.fetch_networks(fitted.features)
    return lender.applied(session.collection, grids, progress).session_from(session)


def _steps(bases: list[str], openings: list[str]) -> list[tuple[str, Opening]]:
    """Pair each --inside with its --as. Those that have none, which come first, give kinds."""
    if len(openings) > len(bases):
        raise InputError("--as says what a basis opens into. Give an --inside BASIS for each.")
    every = ["kinds"] * (len(bases) - len(openings)) + openings
    return list(zip(bases, map(descent.checked_opening, every), strict=True))


def _descend(
    session: Session,
    only: list[str] | None,
    steps: list[tuple[str, Opening]],
    options: dict[str, Any],
    words: tuple[str, ...] | None,
    progress: Progress,
) -> None:
    """Take the session to the level that is asked for, and give that level the `options`."""
    results = descent.only(session.results, only) if only else session.results
    for choice, opening in steps:
        tracker = results.bases.tracked()(progress)
        basis = descent.one_basis(choice, exports.named_bases(results, tracker, words, progress))
        results = descent.inside(results, tracker, basis, opening)
    session.adopt_levels(descent.with_options(results, options, text=True))
    session.use_level(results.level)
