"""The state of a session at one moment, from which every request is built."""

from dataclasses import dataclass

from nmfexplorer.discovery.tree import TOP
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
    level: int = TOP  # of the tree of bases. The `settings` are those of the top level.

    @property
    def labelling(self) -> Labelling:
        return self.project.edits.labelling

    @property
    def level_settings(self) -> Settings:
        """The settings, with the options that this level of the tree sets for itself."""
        level = self.project.edits.levels.get(self.level)
        if level is None:
            return self.settings
        return self.settings.using(discovery=level.settings(self.settings.discovery))

    @property
    def guard(self) -> OutputGuard:
        """The guard through which every output is written."""
        return OutputGuard(self.workspace.collection, self.project.reading)
