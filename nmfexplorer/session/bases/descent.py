"""Finding a level of the tree from what a command or a script says of it."""

from collections.abc import Iterable, Mapping
from typing import Any, cast, get_args

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.settings import Opening
from nmfexplorer.discovery.tree import OWN_OPTIONS, TreeLevel
from nmfexplorer.export.model import NamedBases
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.files.outline_export import bases_meant
from nmfexplorer.session.results import Results


def checked_opening(kind: object) -> Opening:
    if kind not in get_args(Opening):
        raise InputError(f"A basis opens into kinds or parts, and not {kind!r}.")
    return cast(Opening, kind)


def one_basis(choice: int | str, bases: NamedBases) -> int:
    """Return the row of the basis that a number or a name means, which must be just one."""
    first, *others = bases_meant(choice, bases)
    if others:
        numbers = ", ".join(str(bases.numbers[each]) for each in (first, *others))
        raise InputError(f"{choice!r} fits bases {numbers}. Choose one by its number.")
    return first


def inside(results: Results, tracker: BasisTracker, basis: int, opening: Opening) -> Results:
    """Return the results inside one basis of `tracker`, the fit of these results' level."""
    return results.opening(TreeLevel(tracker.identities[basis], opening), tracker)


def only(results: Results, patterns: Iterable[str]) -> Results:
    """Return the results of the photos that fit some patterns, or of a level with that title."""
    given = tuple(dict.fromkeys(patterns))
    if not given or not all(isinstance(each, str) and each.strip() for each in given):
        raise InputError("Choose the photos by one or more patterns, such as Trips or 2019/*.jpg.")
    known = results.project.edits.levels.values()
    titled = (each for each in known if each.photos and (each.title,) == given)
    return results.opening(next(titled, TreeLevel(only=given, title=", ".join(given))))


def with_options(results: Results, options: Mapping[str, Any], text: bool = False) -> Results:
    """Return the results with other options for their level, which is not the top one."""
    if shared := options.keys() - OWN_OPTIONS:
        raise InputError(
            f"Bases inside a basis share its {min(shared)}. "
            f"Only these can differ: {', '.join(OWN_OPTIONS)}."
        )
    if not options:
        return results
    settings = results.level_settings.with_options(options, "discovery", text=text)
    return results.with_level_settings(settings.discovery)
