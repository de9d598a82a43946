"""The requests that are offered as `results.audit`."""

from nmfexplorer.audits.model import Audit, Groups
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.session.audit import findings, grouping
from nmfexplorer.session.audit.findings import ShownAudit
from nmfexplorer.session.audit.grouping import AuditQuestion, Grouping
from nmfexplorer.session.stages import Request
from nmfexplorer.session.state import SessionState


class AuditRequests(SessionState):
    """Requests for an audit. If one is `public`, keywords that are never exported stay out."""

    def groupings(self) -> Request[dict[str, Groups]]:
        return Request(grouping.groupings, self.workspace, self.labelling)

    def grouping(self, question: AuditQuestion, public: bool = False) -> Request[Grouping]:
        return Request(grouping.grouping, self.workspace, self.labelling, question, public)

    def findings(
        self, tracker: BasisTracker, question: AuditQuestion, public: bool = False
    ) -> Request[Audit]:
        edits = self.project.edits
        hidden = frozenset(b for b, each in enumerate(tracker.identities) if each in edits.hidden)
        inputs = tracker.discovery, self.labelling, question, hidden, edits.checked, public
        return Request(findings.audit, self.workspace, *inputs)

    def shown(self, tracker: BasisTracker, question: AuditQuestion) -> Request[ShownAudit]:
        parts = self.grouping(question), self.findings(tracker, question)
        return Request(findings.shown, tracker, *parts, self.place_names(tracker.discovery))

    def place_names(self, found: Discovery) -> Request[dict[int, str]]:
        return Request(findings.place_names, self.workspace, self.labelling, found)

    def outlined(
        self, found: Discovery, basis: int, photos: tuple[int, ...]
    ) -> Request[list[RankedSegment]]:
        return Request(findings.outlined, self.workspace, found, basis, photos)
