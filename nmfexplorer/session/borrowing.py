"""Tagging one collection with what another's project has learnt."""

from collections.abc import Callable
from pathlib import Path

from nmfexplorer.project.archive import read_project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.annotating import SavedTagger, can_teach
from nmfexplorer.session.services import missing_networks
from nmfexplorer.session.session import Session


def borrowed_tagger(
    file: Path,
    photos: Path | None,
    configure: Callable[[Settings], Settings],
    progress: Progress,
) -> tuple[Settings, SavedTagger]:
    """Train on the examples in the project if they serve, so that its photos need not be at hand.

    `configure` changes the project's settings, and `photos` says where its folder has moved to.
    """
    project, _ = read_project(file)
    settings, missing = configure(project.settings).available()
    for reason in missing:
        progress.warn(reason)
    for network in missing_networks(settings.features):
        network.download(progress)
    training, same_words = project.training, settings.labels == project.settings.labels
    if training and same_words and can_teach(training, settings):
        for notice in project.notices:
            progress.warn(notice)
        return settings, SavedTagger.fit(training, settings.annotation, progress)
    session = Session.open(file, progress, photos=photos)
    session.report_problems(progress)
    return settings, session.results.using(settings).tagger()(progress)
