"""When a fit only stands in for the saved one, because photos or a plug-in are away."""

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.project.model import Project
from nmfexplorer.session.workspace import Workspace


def photos_away(workspace: Workspace, project: Project) -> int:
    """Return how many photos of the saved fit lay in folders that have gone altogether.

    A drive that is unplugged looks like that. Single photos that are missing have been deleted.
    """
    saved, pictures = workspace.saved_discovery, project.pictures
    if saved is None or len(pictures.paths) == pictures.present:
        return 0
    folders = {photo.folder for photo in workspace.collection.photos}
    missing = set(saved.digests).difference(workspace.digests)
    absent = zip(
        pictures.digests[pictures.present :], pictures.paths[pictures.present :], strict=True
    )
    return sum(
        digest in missing and bool(path) and path.rpartition("/")[0] not in folders
        for digest, path in absent
    )


def lacks_inputs(workspace: Workspace, project: Project, *sections: str) -> bool:
    """Return whether photos are away, or a part that these sections of the settings name."""
    lacks_part = any(section in sections for section, _ in project.settings.missing())
    return lacks_part or workspace.lost_photos or photos_away(workspace, project) > 0


def is_part_of_saved(found: Discovery, workspace: Workspace) -> bool:
    """Return whether a fit is the saved one without some of its photos, which may come back."""
    saved = workspace.saved_discovery
    return bool(
        saved and found.bases.W is saved.bases.W and set(found.digests) < set(saved.digests)
    )
