"""What the window does while the photos are read: reading ahead, and fitting the first bases."""

from nmfexplorer.discovery.identity import BasisTracker, KnownBases, track_bases
from nmfexplorer.discovery.tree import TOP
from nmfexplorer.project.edits import Edits
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.subset import Subset
from nmfexplorer.session.bases import discovery
from nmfexplorer.session.bases.discovery import DiscoveryInputs
from nmfexplorer.session.reading.portions import Portions
from nmfexplorer.session.reading.preparation import Need
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request
from nmfexplorer.session.workspace import Workspace


def read_ahead(results: Results) -> Request[None]:
    """Request all that the window will need of each photo. Any other reading then does it too."""
    workspace, (features, settings, *_) = results.workspace, results.at(TOP).bases.inputs
    stream = workspace.stream(features)
    if not stream.standing:
        segments = discovery.segments_needed(workspace, features, settings)
        if features.knows_words:
            segments |= Need.REGIONS
        stream.standing = Need.DESCRIPTORS | Need.SUMMARIES | Need.THUMBNAILS | segments
    return Request(stream.read, stream.standing)


def streamed_bases(
    workspace: Workspace,
    portions: Portions,
    inputs: DiscoveryInputs,
    previous: BasisTracker | KnownBases | None,
    edits: Edits,
    progress: Progress,
) -> BasisTracker:
    """Return the settled bases, and meanwhile publish those of each new portion of the photos."""
    last: Subset | None = None

    def newer() -> Subset | None:
        so_far = portions.latest()
        return so_far.bases if so_far and so_far.bases != last else None

    def bases_of(subset: Subset | None) -> BasisTracker:
        part = workspace.within(subset)
        fit = Request(discovery.discover, part, inputs)
        work = Request(discovery.tracked, part, fit, previous, edits)
        return (work.in_background() if last else work)(progress)  # only the first is waited for

    # A name with no anchor is handed from fit to fit, so the fits in between would matter.
    anchored = edits.marked <= edits.anchors.keys() | {each.identity for each in edits.steering}
    if anchored and not discovery.is_fitted(workspace, inputs, progress):
        while not portions.stream.finished:
            portions.stream.read(portions.stream.standing, progress, until=newer)
            if portion := newer():
                try:
                    previous = bases_of(portion)
                    progress.publish(previous)
                except InputError:  # such as a rank that is too high for so few photos
                    pass
                last = portion
    return bases_of(None)


def last_bases(results: Results) -> BasisTracker | None:
    """Return the project's bases over today's photos, to show until there are newer ones."""
    last, digests = results.project.earlier_at(results.level), results.workspace.digests
    if not isinstance(last, BasisTracker):
        return None
    if results.level != TOP:  # its photos are those of its subset, which may have changed
        return last if last.discovery.digests == digests else None
    return track_bases(last, last.discovery.over(digests), results.project.edits.at(TOP).marked)
