"""The requests that are offered as `results.photo`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from nmfexplorer.annotation.suggestions.prediction import Suggested
from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.members import PhotoShares
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import word_regions
from nmfexplorer.session.bases.word_regions import Box, Outliner
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.photo import inspection
from nmfexplorer.session.photo.inspection import Subject
from nmfexplorer.session.stages import Request
from nmfexplorer.session.state import SessionState


class PhotoRequests(SessionState):
    """Requests for what the models say about one photo."""

    def load(self, subject: Subject) -> Request[Photo]:
        return Request(inspection.photo_of, self.workspace, subject)

    def located_terms(self, subject: Subject) -> Request[LocatedTerms]:
        return Request(inspection.located_terms, self.workspace, self.settings.features, subject)

    def segmentation(self, subject: Subject, level: int) -> Request[Array]:
        return Request(inspection.segmentation, self.workspace, subject, level)

    def basis_maps(self, found: Discovery, subject: Subject) -> Request[Array]:
        return Request(inspection.basis_maps, self.workspace, found, subject)

    def unexplained_map(self, found: Discovery, subject: Subject) -> Request[Array]:
        return Request(inspection.unexplained_map, self.workspace, found, subject)

    def basis_shares(self, found: Discovery, subject: Subject) -> Request[PhotoShares]:
        return Request(inspection.basis_shares, self.workspace, found, subject)

    def label_map(self, found: Discovery, photo: int) -> Request[Array]:
        return Request(inspection.label_map, self.workspace, found, photo)

    def outliner(self, words: tuple[str, ...]) -> Request[Outliner]:
        return Request(word_regions.outliner, self.workspace, self.settings.features, words)

    def word_finder(self) -> Callable[[tuple[int, str], Progress], Box | None]:
        """Return a function that finds where a keyword is seen, given (photo, keyword)."""
        return partial(word_regions.seen_at, self.workspace, self.settings.features)

    def outside_words(self, file: Path) -> Request[tuple[Suggested, ...]]:
        inputs, decision = (
            AnnotationInputs.of(self.settings, self.labelling),
            self.settings.decision,
        )
        return Request(inspection.outside_words, self.workspace, file, inputs, decision)
