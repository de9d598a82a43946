"""Tagging one collection with what another's project has learnt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from nmfexplorer.annotation.lexicon import NEEDS_TEXT
from nmfexplorer.collection.model import Collection
from nmfexplorer.features.own.choosing import from_file, reference_in
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.annotation import SavedTagger, can_teach, observe
from nmfexplorer.session.keywords.word_vectors import Wording, is_own_vocabulary
from nmfexplorer.session.reading.networks import missing_networks
from nmfexplorer.session.reading.own_features import with_grids
from nmfexplorer.session.session import Session


def borrowed_tagger(
    file: Path,
    photos: Path | None,
    configure: Callable[[Settings], Settings],
    collection: Collection,
    grids: str | None,
    listed: Sequence[Keyword] | None,
    progress: Progress,
) -> tuple[Settings, SavedTagger]:
    """Train on the examples in the project if they serve, so that its photos need not be at hand.

    `configure` changes the project's settings, and `photos` says where its folder has moved to.
    `collection` is to be tagged, and `grids` is its file of features if the model is of the user's
    own. `listed` words take the place of the project's list.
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
    else:
        session = Session.open(file, progress, photos=photos)
        session.report_problems(progress)
        if listed:
            keyword_edits.list_words(session, listed)
        training = session.results.using(settings).keywords.training_set()(progress)[0]
    if grids:
        if (like := reference_in(settings.features)) is None:
            raise InputError(f"This model is of {settings.features.title}. Leave out {grids}.")
        features = from_file(grids, collection, settings.features, progress, like)
        settings = settings.using(features=features.using(features=settings.features.features))
        vocabulary = with_grids(training.vocabulary, features)
        training = replace(training, features=settings.features, vocabulary=vocabulary)
    targets = collection.photos
    reads_text = settings.features.knows_words and settings.annotation.part.reads_text
    if not (reads_text and training.vocabulary.size):
        if listed:
            raise InputError(NEEDS_TEXT.format("A list of keywords"))
        return settings, SavedTagger.fit(training, settings.annotation, progress)
    from nmfexplorer.discovery.interpretation.word_space import WordSpace  # loads Numba

    examples = training.examples.observations
    space = WordSpace.learn(settings.features.for_words(), targets, progress)
    seen = [examples]
    if targets:
        seen.append(observe(targets, training.vocabulary, True, space, progress))
    # A model from before regions were read is calibrated for whole photos.
    has_regions = examples.regions is not None or not len(examples)
    wording = Wording.of(space, training.vocabulary, seen, has_regions)
    labelling = project.edits.labelling
    words, everyday = (listed, False) if listed else (labelling.listed, labelling.everyday)
    if everyday is None:
        everyday = not (words or is_own_vocabulary(training.examples.labels))
    lists = words, everyday, labelling.never_suggested
    return settings, SavedTagger.fit(training, settings.annotation, progress, wording, *lists)
