"""Combining the work of two programs that have saved the same project."""

import itertools
from dataclasses import replace

from nmfexplorer.discovery.tree import IDENTITIES_IN_LEVEL, level_of
from nmfexplorer.factorisation.matching import SAME_BASIS
from nmfexplorer.keywords.patch import Patch
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.history import Step, patches
from nmfexplorer.project.model import Project
from nmfexplorer.project.snapshots import encode_snapshot
from nmfexplorer.sync.base import HOME, MergeBase
from nmfexplorer.sync.merge import merge

_DESCRIPTION = "Changes from another window or command"


def combine(common: Project, ours: Project, theirs: Project) -> Project:
    """Return our project with what was done in theirs since both were `common`.

    Where both changed the same keyword of a photo, their change holds. Our settings and our fit
    stay, and the bases that they named are found in it by their anchors.
    """
    bases = {
        name: _newer_bases(name, common, ours, theirs) for name in theirs.merge_bases.destinations
    }
    edited = theirs.edits.labelling.tags.changed_since(common.edits.labelling.tags)
    # A photo that has no tags of its own follows its files, which they may have seen change.
    reread = (file for file in bases.get(HOME, ()) if ours.as_read(file) != theirs.as_read(file))
    files = {*edited, *reread} & {*theirs.edits.labelling.tags, *theirs.merge_bases.at(HOME)}
    tags = patches(
        (file, _common_tags(file, common, ours, theirs), theirs.tags_of(file)) for file in files
    )
    their_edits = _without_clashes(common.edits, ours, theirs.edits)
    lists = Patch.between(common.edits.lists(), their_edits.lists())
    step = Step(_DESCRIPTION, tags, lists, outside=True)
    tried = {run.settings for run in ours.runs}
    return replace(
        ours,
        edits=step.applied(ours.edits, ours.as_read) if step else ours.edits,
        history=ours.history.adding(step) if _has_steps(ours, common) else theirs.history,
        merge_bases=ours.merge_bases.updated(bases),
        reading=theirs.reading if ours.reading == common.reading else ours.reading,
        training=None if step else ours.training,
        level_fits={**theirs.level_fits, **ours.level_fits},
        runs=(*ours.runs, *(run for run in theirs.runs if run.settings not in tried)),
        cells={**theirs.cells, **ours.cells},
        findings={**theirs.findings, **ours.findings},
        saves={**ours.saves, **theirs.saves},
        id=theirs.id,
    )


def _newer_bases(
    name: str, common: Project, ours: Project, theirs: Project
) -> dict[FileKey, MergeBase]:
    """Return their bases at a destination that are later than ours."""
    before, own = common.merge_bases.at(name), ours.merge_bases.at(name)
    newer = {}
    for file, base in theirs.merge_bases.at(name).items():
        old, mine = before.get(file), own.get(file)
        if base in (old, mine):
            continue
        if not mine or mine == old or (base.export, base.intents) > (mine.export, mine.intents):
            newer[file] = base
    return newer


def _common_tags(file: FileKey, common: Project, ours: Project, theirs: Project) -> Tags:
    """Return a photo's tags as both had them, with any change to its files that both have seen."""
    old, mine, other = (each.merge_bases.at(HOME).get(file) for each in (common, ours, theirs))
    if old is None:
        return common.edits.labelling.tags.find(file) or ours.as_read(file)
    if mine and other and mine.snapshots == other.snapshots:
        return merge(old, common.tags_of(file), mine.snapshots, {}).tags
    return common.tags_of(file)


def _has_steps(project: Project, common: Project) -> bool:
    return (project.history.done, project.history.undone) != (
        common.history.done,
        common.history.undone,
    )


def _without_clashes(common: Edits, ours: Project, theirs: Edits) -> Edits:
    """Return their edits, with a new identity wherever one would take over a basis of ours.

    Each window numbers its new bases by itself, so one identity may mean two things.
    """
    anchors = dict(theirs.anchors)
    for identity, anchor in theirs.anchors.items():  # read again from the file, but unchanged
        old = common.anchors.get(identity)
        if old and encode_snapshot(old) == encode_snapshot(anchor):
            anchors[identity] = old
    marked_by_both = (ours.edits.marked & theirs.marked) - common.marked
    clashing = [each for each in sorted(marked_by_both) if _clash(each, ours.edits, theirs)]
    known = ours.known_bases.snapshots if ours.known_bases else ()
    in_levels = (each for tracker in ours.level_fits.values() for each in tracker.known.snapshots)
    taken, new = {*ours.edits.marked, *theirs.marked, *known, *in_levels}, {}
    for identity in clashing:
        of_its_level = itertools.count(level_of(identity) * IDENTITIES_IN_LEVEL)
        new[identity] = next(each for each in of_its_level if each not in taken)
        taken.add(new[identity])
    return replace(theirs, anchors=anchors).renumbered(new)


def _clash(identity: int, ours: Edits, theirs: Edits) -> bool:
    """Return whether both gave an identity different names, or mean different bases by it."""
    mine, other = ours.snapshot(identity), theirs.snapshot(identity)
    if mine is None or other is None:
        return False
    if len({edits.names[identity] for edits in (ours, theirs) if identity in edits.names}) > 1:
        return True
    return mine.space != other.space or float(mine.column @ other.column) < SAME_BASIS
