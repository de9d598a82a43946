"""What an audit is asked, and the groups of photos that answer it."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nmfexplorer.audits import groups
from nmfexplorer.audits.findings import train_and_test
from nmfexplorer.audits.model import GROUPINGS, Groups
from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.labels.splits import split_of
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

#: The name and the positions of each of some groups that the user has made.
OwnGroups = tuple[tuple[str, frozenset[int]], ...]

_LACKING = {
    "keywords": "No keyword sets some photos apart from others. Tag some, or give a label file.",
    "folders": "All the photos are in one folder. Group them by keywords instead.",
    "split": "The photos have no split. Put them in folders named train and test, or give the "
    "label table a split column.",
    "dates": "The photos do not have two different dates. Group them by keywords or folders.",
    "own": "An audit needs photos both inside and outside a group. Give at least two groups.",
}


class AuditQuestion(NamedTuple):
    """How to group the photos, and which two groups to compare."""

    by: str | OwnGroups | None = None  # None: the first of `GROUPINGS` that the photos have
    between: tuple[str, str] | None = None  # None: the only two groups, or train and test
    keyword_classes: bool = False  # with own groups: whether the keywords are still the classes


class Grouping(NamedTuple):
    """The arguments of `run_audit` that follow from a question."""

    by: str  # a name in `GROUPINGS`, or "own"
    groups: Groups
    classes: Groups
    splits: Groups
    sides: Groups | None
    classes_are_keywords: bool


class _Available(NamedTuple):
    ways: dict[str, Groups]
    has_keywords: bool


def own_groups(of_photos: Iterable[tuple[int, Any]]) -> OwnGroups:
    """Return the groups, given each photo's position with its group, its groups, or None."""
    members: dict[str, set[int]] = {}
    for position, given in of_photos:
        is_one = isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable)
        for name in [given] if is_one else given:
            if name is not None and name == name:  # pandas gives NaN for an empty cell
                members.setdefault(str(name), set()).add(position)
    return tuple((name, frozenset(members[name])) for name in sorted(members))


def selections(chosen: Sequence[frozenset[int]], count: int) -> OwnGroups:
    """Return two selections as groups, or one selection and the rest of `count` photos."""
    if len(chosen) == 2:
        return ("First selection", chosen[0]), ("Second selection", chosen[1])
    return ("Selection", chosen[0]), ("The rest", frozenset(range(count)) - chosen[0])


def groupings(workspace: Workspace, labelling: Labelling, progress: Progress) -> dict[str, Groups]:
    """Return the ways of grouping these photos that give groups which can differ."""
    ways = _available(workspace, labelling, False, progress).ways
    return {name: each for name, each in ways.items() if each.can_differ}


@stage()
def grouping(
    workspace: Workspace,
    labelling: Labelling,
    question: AuditQuestion,
    public: bool,
    progress: Progress,
) -> Grouping:
    """Return the groups for a question. If `public`, keywords that are never exported stay out."""
    ways, has_keywords = _available(workspace, labelling, public, progress)
    by, splits = question.by, ways["split"]
    if by is None:
        by = next((name for name, each in ways.items() if each.can_differ), None)
        if by is None:
            raise InputError(
                "An audit compares groups of photos, and these have none. Give them keywords, or "
                "put them in folders."
            )
    if isinstance(by, str):
        if by not in ways:
            raise InputError(f"Photos cannot be grouped by {by!r}. Choose {', '.join(GROUPINGS)}.")
        chosen, classes = ways[by], ways["keywords"]
    else:
        chosen, classes, by = _own(by, len(workspace.digests)), ways["keywords"], "own"
        if not question.keyword_classes:
            classes, has_keywords = chosen, False
        if all(split_of(name) == name for name in chosen.names):
            splits = chosen
    if not chosen.can_differ:
        raise InputError(_LACKING[by])
    sides: Groups | None
    if question.between:
        sides = _named_pair(question.between, [chosen, *ways.values()])
    elif len(chosen.names) == 2 and by != "split" and not (by == "keywords" and splits.names):
        sides = chosen
    else:
        sides = train_and_test(splits)
    return Grouping(by, chosen, classes, splits, sides, has_keywords)


@stage()
def _available(
    workspace: Workspace, labelling: Labelling, public: bool, progress: Progress
) -> _Available:
    photos: Sequence[Photo] = workspace.collection.photos
    labels = workspace.labels(labelling, 1, progress)
    if public:
        labels = labels.without_branches(labelling.never_exported)
    keywords = groups.by_keyword(labels)
    ways = {
        # Many data sets have no labels but a folder for each class.
        "keywords": keywords if keywords.can_differ else groups.by_class_folder(photos),
        "folders": groups.by_folder(photos),
        "split": groups.by_split(photos),
        "dates": groups.by_date(photos),
    }
    return _Available(ways, keywords.can_differ)


def _own(given: OwnGroups, count: int) -> Groups:
    members = tuple(np.array(sorted(photos), int) for _, photos in given)
    known = np.zeros(count, bool)
    for each in members:
        known[each] = True
    return Groups(tuple(name for name, _ in given), members, known)


def _named_pair(names: tuple[str, str], ways: Sequence[Groups]) -> Groups:
    candidates = [pair for way in ways for pair in zip(way.names, way.members, strict=True)]
    found = []
    for wanted in names:
        matches = [pair for pair in candidates if pair[0] == wanted]
        matches = matches or [pair for pair in candidates if fold(pair[0]) == fold(wanted)]
        if not matches:
            raise InputError(
                f"There is no group {wanted!r} to compare. Name a keyword, a split, a date, or a "
                "folder by its path within the collection."
            )
        found.append(matches[0])
    if found[0][0] == found[1][0]:
        raise InputError(f"{names[0]!r} cannot be compared with itself. Name two groups.")
    return Groups(
        (found[0][0], found[1][0]), (found[0][1], found[1][1]), np.ones_like(ways[0].known)
    )
