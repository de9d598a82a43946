"""Whether the user wants the pretrained models, and fetching them behind all other work."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.reading.networks import known_networks, missing_networks

if TYPE_CHECKING:
    from nmfexplorer.collection.model import Collection
    from nmfexplorer.project.model import Project

#: The best features that we have.
RECOMMENDED = FeatureSettings("dinov2+siglip2")

_ANSWER = "use_models"


def models_answer() -> bool | None:
    """Return whether new collections start with the models, or None until the user has said."""
    return {"yes": True, "no": False}.get(str(preferences().value(_ANSWER)))


def remember_models_answer(wanted: bool) -> None:
    preferences().setValue(_ANSWER, "yes" if wanted else "no")


def suits_models(collection: "Collection") -> bool:
    """Return whether the models would help: not with the demo's paintings, or with a matrix."""
    return not collection.synthetic and collection.matrix is None


def has_models(features: FeatureSettings) -> bool:
    return set(RECOMMENDED.names) <= set(features.names)


def restore_local_folders() -> None:
    """Use the folders that were chosen in place of downloads."""
    for network in known_networks():
        if folder := preferences().value(f"{network.name}_folder"):
            os.environ.setdefault(network.folder_variable, str(folder))


def missing_models(progress: Progress) -> list[Network]:
    """Slow the first time, when it checks the files."""
    restore_local_folders()
    return missing_networks(RECOMMENDED)


def with_wanted_models(project: "Project", collection: "Collection") -> "Project":
    """Give a new project the models, if the user has asked for them and they are here."""
    try:
        if models_answer() and suits_models(collection) and not missing_models(Progress()):
            settings = project.settings.adjusted("features", RECOMMENDED.features)
            return replace(project, settings=settings)
    except InputError:  # an unreadable model must not keep the photos shut; the offer reports it
        pass
    return project


class ModelFetcher(QObject):
    """Has its own workers, so that cancelling other work or closing a collection spares it."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workers = Workers(self)
        self.looking: Task[list[Network]] = Task(self.workers, self)
        self.fetching: Task[None] = Task(self.workers, self)
        for signal in (self.looking.changed, self.fetching.changed, self.workers.status_changed):
            signal.connect(self.changed)

    def look(self) -> None:
        """Find out what is missing, without going online."""
        self.looking.clear()
        self.looking.request(missing_models)

    def fetch(self) -> None:
        """Download the files that are missing."""
        self.fetching.clear()
        self.fetching.request(_download)


def _download(progress: Progress) -> None:
    for network in missing_models(progress):
        network.download(progress)
