"""What the models say about one photo, from the collection or from outside it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from nmfexplorer.annotation.explanation import explain
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.training import Model
from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.features.index import TermIndex, index_photos
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.features.summaries import summarise
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating, discovering
from nmfexplorer.session.workspace import Workspace

#: A position in the collection, or a file from anywhere.
Subject = int | Path

_REGION_ACROSS = 100
_LEAST_SUPPORT = 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """Why a photo was given a keyword."""

    region: Array  # 0..1 over the photo
    bases: tuple[tuple[int, float], ...]  # with their shares of that region, largest first
    sources: tuple[int, ...]  # the training photos that it leans on


def photo_of(workspace: Workspace, subject: Subject) -> Photo:
    return (
        read_photo(subject) if isinstance(subject, Path) else workspace.collection.photos[subject]
    )


def located_terms(
    workspace: Workspace, settings: Settings, photo: Photo, progress: Progress
) -> LocatedTerms:
    vocabulary = workspace.index(settings, progress).vocabulary
    _require_positions(vocabulary.size)
    return index_photos([photo], vocabulary, progress.quiet()).located(0)


def basis_weights(found: Discovery, photo: Photo, progress: Progress) -> Array:
    """Of a photo that the bases were not fitted on."""
    finder = discovering.discoverer_of(_alone(found, photo, progress))
    return finder.adopt(found.bases, progress.quiet()).H[:, 0]


def basis_maps(found: Discovery, photo: Photo, progress: Progress) -> Array:
    """r × rows × columns. Needs only this photo's features, so it works with an empty cache."""
    finder = discovering.discoverer_of(_alone(found, photo, progress))
    return finder.basis_maps(found.bases, 0)


def evidence(
    workspace: Workspace,
    settings: Settings,
    labelling: Labelling,
    found: Discovery | None,
    question: tuple[Photo, str, int | None],
    progress: Progress,
) -> Evidence:
    """`question` is a photo, a word, and the split whose model gave it (None: all photos')."""
    photo, word, split = question
    model, words, training, taught_by = _teacher(workspace, settings, labelling, split, progress)
    scale = _REGION_ACROSS / max(photo.width, photo.height)
    shape = max(round(photo.height * scale), 1), max(round(photo.width * scale), 1)
    columns = {fold(each): column for column, each in enumerate(words)}
    if fold(word) not in columns:
        return Evidence(np.zeros(shape, np.float32), (), ())
    query, located = _seen(workspace, settings, photo, training.summaries is not None, progress)
    why = explain(model, training, query, located, columns[fold(word)], shape, progress)
    sources = tuple(int(taught_by[source]) for source in why.sources)
    if found is None or not why.region.any():
        return Evidence(why.region, (), sources)
    return Evidence(
        why.region, _supporters(basis_maps(found, photo, progress), why.region), sources
    )


def _teacher(
    workspace: Workspace,
    settings: Settings,
    labelling: Labelling,
    split: int | None,
    progress: Progress,
) -> tuple[Model, tuple[str, ...], Observations, Array]:
    if split is None:
        tagger = annotating.tagger(workspace, settings, labelling, progress)
        answered = annotating.lessons(workspace, settings, labelling, progress).answered
        training = tagger.training
        return tagger.model, training.words, training.observations, np.flatnonzero(answered)
    tried = annotating.split_trial(workspace, settings, labelling, split, progress)
    photos = tried.trial.split.train
    return tried.model, tried.study.table.words, tried.study.observations.take(photos), photos


def _seen(
    workspace: Workspace, settings: Settings, photo: Photo, summaries: bool, progress: Progress
) -> tuple[Observations, LocatedTerms]:
    index = workspace.index(settings, progress)
    if index.has_positions:
        alone = index_photos([photo], index.vocabulary, progress.quiet())
        summary = summarise(alone, progress.quiet()) if summaries else None
        return Observations(alone.counts, summary), alone.located(0)
    position = workspace.digests.index(photo.digest)
    seen = annotating.observations(workspace, settings, progress, summaries)
    return seen.take(np.array([position])), index.located(position)


def _supporters(maps: Array, region: Array) -> tuple[tuple[int, float], ...]:
    region = cv2.resize(region, maps.shape[:0:-1])
    support = (maps * region).sum(axis=(1, 2))
    shares = support / max(support.sum(), 1e-9)
    order = np.argsort(-shares, kind="stable")
    return tuple((int(b), float(shares[b])) for b in order if shares[b] >= _LEAST_SUPPORT)


def _alone(found: Discovery, photo: Photo, progress: Progress) -> TermIndex:
    _require_positions(found.vocabulary.size)
    return index_photos([photo], found.vocabulary, progress.quiet())


def _require_positions(vocabulary_size: int) -> None:
    if not vocabulary_size:
        raise InputError("The terms come from your own matrix, which does not say where they lie.")
