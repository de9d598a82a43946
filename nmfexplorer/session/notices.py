"""What the user should be told about a project."""

from collections.abc import Iterable, Sequence

from nmfexplorer.project.model import Project
from nmfexplorer.project.orphans import Orphan
from nmfexplorer.project.settings import REGISTRIES
from nmfexplorer.session.files import stand_ins
from nmfexplorer.session.workspace import Workspace

_ORPHANS_NAMED = 3


def on_opening(workspace: Workspace, project: Project, missing: Iterable[str]) -> list[str]:
    """Return the notices about the project's file, plug-ins and the `missing` parts."""
    broken = (problem for each in REGISTRIES.values() for problem in each.problems)
    found = [*project.notices, *missing, *broken]
    if project.missing_labels:
        found.append(
            "A file that you chose under Keyword Sources is left out until it can be read "
            f"again. {project.missing_labels}"
        )
    if away := stand_ins.photos_away(workspace, project):
        found.append(
            f"The folders of {away:,} photos have gone, so the saved bases are kept as they "
            "are. If the photos will not come back, choose Run ▸ Refit on All Photos."
        )
    return found


def about_outside_changes(project: Project) -> list[str]:
    """Return what other programs have done to the keywords since the last export."""
    found = []
    if changed := len(project.taken_in):
        found.append(
            f"Another program has changed the keywords of {changed:,} exported "
            f"photo{'s' * (changed > 1)}. That was taken in, and an export's preview lists it."
        )
    if disputed := sum(len(each.conflicts) for each in project.edits.labelling.tags.values()):
        found.append(
            f"{disputed:,} keyword{'s were' if disputed > 1 else ' was'} changed both here and "
            "by another program. The files' version holds until you decide, when you export."
        )
    return found


def about_orphans(found: Sequence[Orphan]) -> list[str]:
    """Return a notice about the keywords that fit no photo, if there are any."""
    if not found:
        return []
    paths = [orphan.path for orphan in found[:_ORPHANS_NAMED] if orphan.path]
    where = f" ({', '.join(paths)}{', …' * (len(found) > len(paths))})" if paths else ""
    alike = sum(orphan.lookalike is not None for orphan in found)
    offer = f" It offers a photo that looks the same for {alike:,} of them." if alike else ""
    return [
        f"Your keywords for {len(found):,} photo{'s' * (len(found) > 1)} fit no photo "
        f"here{where}. They are kept: they return with their photos, or can be attached to "
        f"others in the window.{offer}",
    ]
