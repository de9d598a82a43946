"""The requests that are offered as `results.keywords`."""

from collections.abc import Sequence

from nmfexplorer.annotation.explanations.explanation import Explanation
from nmfexplorer.annotation.explanations.occlusion import RemovalMap
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.review import Question
from nmfexplorer.keywords.tree import KeywordTree
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.keywords import annotation, explanations, keyword_tools
from nmfexplorer.session.keywords.annotation import AnnotationInputs, Predicted, SavedTagger
from nmfexplorer.session.keywords.keyword_tools import KeywordSurvey, SelectionWords
from nmfexplorer.session.photo.inspection import Subject
from nmfexplorer.session.search import photo_search
from nmfexplorer.session.stages import Request
from nmfexplorer.session.state import SessionState


class KeywordRequests(SessionState):
    """Requests for surveying, suggesting and explaining keywords."""

    def survey(self) -> Request[KeywordSurvey]:
        return Request(keyword_tools.survey, self.workspace, self.labelling)

    def tree(self) -> Request[KeywordTree]:
        return Request(keyword_tools.keyword_tree, self.workspace, self.labelling)

    def selection_words(
        self, learnt: Suggestions | None, photos: Sequence[int]
    ) -> Request[SelectionWords]:
        gather = keyword_tools.selection_words
        return Request(gather, self.workspace, self.labelling, learnt, photos)

    def tagger(self) -> Request[SavedTagger]:
        return Request(annotation.tagger, self.workspace, self._inputs())

    def training_set(self) -> Request[tuple[TrainingSet, Array]]:
        return Request(annotation.training_set, self.workspace, self._inputs())

    def training_set_to_save(self) -> Request[TrainingSet | None]:
        return Request(annotation.training_set_to_save, self.workspace, self._inputs())

    def suggestions(self, tagged_too: bool = True) -> Request[Suggestions]:
        inputs, decision = self._inputs(), self.settings.decision
        return Request(annotation.suggestions, self.workspace, inputs, decision, tagged_too)

    def predictions(
        self, tagged_too: bool = False, model: SavedTagger | None = None
    ) -> Request[Predicted]:
        inputs, decision = self._inputs(), self.settings.decision
        return Request(annotation.predictions, self.workspace, inputs, decision, tagged_too, model)

    def photo_queue(self, suggestions: Suggestions, informative: bool) -> Request[list[int]]:
        features = self.settings.features
        return Request(photo_search.photo_queue, self.workspace, features, suggestions, informative)

    def keyword_queue(
        self, suggestions: Suggestions, word: str | None, informative: bool
    ) -> Request[list[Question]]:
        features, queue = self.settings.features, annotation.keyword_queue
        return Request(
            queue, self.workspace, features, self.labelling, suggestions, word, informative
        )

    def explanation(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> Request[Explanation]:
        """Explain the word's score for a photo, or for a test photo of `split`."""
        workspace = self.workspace if split is None else self.workspace.whole
        return Request(explanations.explanation, workspace, self.case(subject, word, method, split))

    def removal_map(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> Request[RemovalMap]:
        """Measure how far the word's score falls when each part of the photo is removed."""
        workspace = self.workspace if split is None else self.workspace.whole
        return Request(explanations.removal_map, workspace, self.case(subject, word, method, split))

    def case(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> explanations.Case:
        half = None if split is None else (self.settings.splits, split)
        return explanations.Case(self._inputs(method), self.settings.decision, half, subject, word)

    def _inputs(self, method: str | None = None) -> AnnotationInputs:
        return AnnotationInputs.of(self.settings, self.labelling, method)
