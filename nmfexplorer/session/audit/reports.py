"""An audit for use outside the window: its report with the bases' names, and its files."""

from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.audits.report import AuditReport
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.export.audit_report import check_audit_folder, write_audit
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.audit.grouping import AuditQuestion
from nmfexplorer.session.files.exports import named_bases
from nmfexplorer.session.results import Results


def public_audit(
    results: Results,
    question: AuditQuestion,
    folder: Path | None,
    tracker: BasisTracker | None,
    progress: Progress,
) -> tuple[AuditReport, Path | None]:
    """Return the report without private keywords, and with a `folder` the page written there.

    Without a `tracker`, the bases are fitted once the question and the folder have been checked.
    """
    results.audit.grouping(question, public=True)(progress)
    if folder:
        check_audit_folder(results.guard, folder)
    tracker = tracker or results.bases.tracked()(progress)
    found, collection = tracker.discovery, results.workspace.collection
    audit = results.audit.findings(tracker, question, public=True)(progress)
    named = named_bases(results, tracker, None, progress, public=True)
    places = results.audit.place_names(found)(progress)
    names = [own or places.get(b) or named.suggested[b].title for b, own in enumerate(named.names)]
    report = AuditReport(
        audit, collection.photos, named.numbers, names, [not own for own in named.names]
    )
    if folder is None:
        return report, None

    def outline(basis: int, photos: Sequence[int]) -> list[RankedSegment]:
        return results.audit.outlined(found, basis, tuple(photos))(progress.quiet())

    title = collection.root.name
    return report, write_audit(results.guard, folder, title, report, outline, progress)
