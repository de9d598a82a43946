"""Edits that bring back earlier keywords: from an export, an outside change or a backup."""

from dataclasses import replace

from nmfexplorer.collection.model import Collection
from nmfexplorer.keywords.keyword import Keyword, without
from nmfexplorer.keywords.patch import Patch
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.backups import Backup
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.history import Step
from nmfexplorer.project.model import Project
from nmfexplorer.project.relinking import relink
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.loader import merged_with
from nmfexplorer.sync.base import HOME, base_key


def last_losses(
    project: Project, collection: Collection, destination: str
) -> dict[FileKey, tuple[Keyword, ...]]:
    """Return the keywords that the last export to a destination removed, and are still gone."""
    bases, labelling = project.merge_bases.at(destination), project.edits.labelling
    last = max((base.export for base in bases.values() if base.latest.rejected), default=0)
    losses = {}
    for photo in collection.photos:
        base = bases.get(base_key(destination, photo))
        removed = base.latest.rejected if base and base.export == last else ()
        if lost := without(removed, labelling.keywords(photo)):
            losses[photo.key] = lost
    return losses


def before_export(project: Project, collection: Collection, destination: str) -> Edits:
    """Return the edits with the `last_losses` put back. A renamed keyword gets its old name."""
    losses, labelling = last_losses(project, collection, destination), project.edits.labelling
    if not losses:
        return project.edits
    labelling = labelling.restoring({word for words in losses.values() for word in words})
    tags = {photo.key: labelling.of(photo) for photo in collection.photos if photo.key in losses}
    changes = {
        file: own.answered(without(losses[file], own.keywords)) for file, own in tags.items()
    }
    return project.edits.with_labelling(labelling.with_tags(changes))


def before_outside_change(project: Project, step: Step) -> Edits:
    """Return the edits with the keywords that a step removed, and without those that it added."""
    changes = {}
    for file, patch in step.tags.items():
        removed, added = ([v for name, _, v in items if name == "keywords"] for items in patch)
        changes[file] = project.tags_of(file).answered(removed, added)
    return project.edits.with_tags(changes)


def of_backup(project: Project, collection: Collection, backup: Backup) -> Edits:
    """Return the edits as they were at a backup, with what other programs have changed since."""
    old, _ = read_project(backup.path)
    if old.merge_bases.at(HOME):
        old = relink(old, project.pictures)
    else:  # an earlier version kept only the answers
        old = merged_with(old, collection, project.pictures, Progress())
    known = old.merge_bases.at(HOME).keys() | old.edits.labelling.tags
    now = project.edits.labelling.tags
    changed = {file for file in old.edits.labelling.tags.changed_since(now) if file in known}
    tags = now.updated({file: old.tags_of(file) for file in changed})
    edits = old.edits.with_labelling(replace(old.edits.labelling, tags=tags))
    since = [step for step in project.history.done if step.time > backup.time.astimezone()]
    for number, step in enumerate(since):
        if step.outside and not any(_takes_back(later, step) for later in since[number:]):
            edits = replace(step, edits=Patch()).applied(edits, project.as_read)
    return edits


def taking_back(step: Step) -> str:
    """Return the description of the edit that reverses an outside change."""
    return f"Take back: {step.description}"


def _takes_back(later: Step, step: Step) -> bool:
    return later.description == taking_back(step) and later.tags.keys() == step.tags.keys()
