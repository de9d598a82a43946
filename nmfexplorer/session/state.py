"""The state of a session at one moment, from which every request is built."""

from dataclasses import dataclass

from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True, eq=False)
class SessionState:
    """A workspace with the project and the settings as they stood at one moment.

    Each task has a subclass in its `requests` module, whose methods bind a stage to just the
    settings and edits that it reads. They return at once, with a `Request` that later changes do
    not affect.
    """

    workspace: Workspace
    project: Project
    settings: Settings

    @property
    def labelling(self) -> Labelling:
        return self.project.edits.labelling

    @property
    def guard(self) -> OutputGuard:
        """The guard through which every output is written."""
        return OutputGuard(self.workspace.collection, self.project.reading)
