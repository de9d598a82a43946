"""The stage that gives the bases of a fit their identities, and so their names."""

from collections.abc import Callable
from dataclasses import replace

from nmfexplorer.discovery.snapshots import Snapshot
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.traces import BasisTraces, recover_bases
from nmfexplorer.project.tracking import BasisTracker, recognise, track_bases
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer
from nmfexplorer.session.bases.fixed_bases import column_of
from nmfexplorer.session.workspace import Workspace


def tracked(
    workspace: Workspace,
    fit: Callable[[Progress], Discovery],
    previous: BasisTracker | BasisTraces | None,
    edits: Edits,
    progress: Progress,
) -> BasisTracker:
    """Steered and anchored bases are placed by this fit alone, and the rest by the last one."""
    found = fit(progress)
    # Bases are matched by their weights in photos, and outside the subset they have none.
    known = found.over(workspace.subset.pick(found.digests))

    def column(anchor: Snapshot) -> Array:
        if anchor.space == found.column_space:  # showing saved bases needs no features
            return anchor.column
        finder = discoverer(workspace, found.features, progress)
        return column_of(workspace, finder, anchor, found.column_space, lambda _: found, progress)

    placed = {each.identity: found.steered.get(each.key) for each in edits.steering}
    anchors = {
        identity: (anchor, column(anchor))
        for identity, anchor in edits.anchors.items()
        if identity not in placed
    }
    placed |= recognise(anchors, known, taken=placed.values())
    if isinstance(previous, BasisTraces):
        tracker = recover_bases(previous, known, edits.marked, placed)
    else:
        tracker = track_bases(previous, known, edits.marked, placed)
    if known is found:
        return tracker
    absent = {i: workspace.subset.spread(weights) for i, weights in tracker.absent.items()}
    return replace(tracker, discovery=found, absent=absent)
