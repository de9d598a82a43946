"""What the models say about one photo, from the collection or from outside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.prediction import Suggested, probability
from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.reader import read_photo
from nmfexplorer.discovery.members import PhotoShares
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.survey import photo_shares
from nmfexplorer.features.index import TermIndex, index_photos
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import discovery
from nmfexplorer.session.keywords import annotation
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.discoverer import Discoverer

#: A position in the collection, or a file from anywhere.
Subject = int | Path

_NO_POSITIONS = "The terms come from your own matrix, which does not say where they lie."


def photo_of(workspace: Workspace, subject: Subject, progress: Progress) -> Photo:
    return (
        read_photo(subject) if isinstance(subject, Path) else workspace.collection.photos[subject]
    )


def located_terms(
    workspace: Workspace, features: FeatureSettings, subject: Subject, progress: Progress
) -> LocatedTerms:
    vocabulary = workspace.index(features, progress).vocabulary
    return index_alone(vocabulary, photo_of(workspace, subject, progress), progress).located(0)


def segmentation(workspace: Workspace, subject: Subject, level: int, progress: Progress) -> Array:
    """Return each pixel's segment in one of the photo's cuts."""
    from nmfexplorer.discovery.cuts.normalized_cuts import segmentations  # loads Numba

    return segmentations(photo_of(workspace, subject, progress))[level]


def outside_words(
    workspace: Workspace,
    file: Path,
    inputs: AnnotationInputs,
    decision: Decision,
    progress: Progress,
) -> tuple[Suggested, ...]:
    """Return the keywords that are suggested for a photo from outside the collection."""
    model = annotation.tagger(workspace, inputs, progress)
    words = model.predict([read_photo(file)], decision, progress).predicted(0)
    return tuple((word, probability(confidence)) for word, confidence in words)


def basis_maps(
    workspace: Workspace, found: Discovery, subject: Subject, progress: Progress
) -> Array:
    """Return each basis's share of each pixel, as r × rows × columns."""
    return _finder_alone(workspace, found, subject, progress).basis_maps(found.bases, 0)


def unexplained_map(
    workspace: Workspace, found: Discovery, subject: Subject, progress: Progress
) -> Array:
    return _finder_alone(workspace, found, subject, progress).unexplained_map(found.bases, 0)


def basis_shares(
    workspace: Workspace, found: Discovery, subject: Subject, progress: Progress
) -> PhotoShares:
    """Return the share of a photo that each basis explains, and the share that none does."""
    if isinstance(subject, int) and not found.vocabulary.size:
        return photo_shares(discovery.discoverer_for(workspace, found, progress), found, subject)
    return photo_shares(_finder_alone(workspace, found, subject, progress), found, 0)


def label_map(workspace: Workspace, found: Discovery, position: int, progress: Progress) -> Array:
    """Return each pixel's strongest basis, or -1, at the photo's upright size."""
    finder = discovery.discoverer_for(workspace, found, progress)
    if not finder.index.has_positions:
        raise InputError(_NO_POSITIONS)
    photo = workspace.collection.photos[position]
    return finder.label_map(found.bases, position, (photo.height, photo.width))


def matrix(workspace: Workspace, found: Discovery, progress: Progress) -> Matrix:
    """V, whose columns are the photos as the bases see them."""
    return discovery.discoverer_for(workspace, found, progress).matrix(found.bases, progress)


def _finder_alone(
    workspace: Workspace, found: Discovery, subject: Subject, progress: Progress
) -> "Discoverer":
    """Return a discoverer of just this photo, which works even with an empty cache."""
    index = index_alone(found.vocabulary, photo_of(workspace, subject, progress), progress)
    return discovery.discoverer_over(index, found, progress.quiet())


def index_alone(vocabulary: Vocabulary, photo: Photo, progress: Progress) -> TermIndex:
    if not vocabulary.size:
        raise InputError(_NO_POSITIONS)
    return index_photos([photo], vocabulary, progress.quiet())
