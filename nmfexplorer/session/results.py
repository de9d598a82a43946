"""Everything that can be asked of an open collection, as requests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nmfexplorer.annotation.explanations.explanation import Explanation
from nmfexplorer.annotation.explanations.occlusion import RemovalMap
from nmfexplorer.annotation.lexicon import NEEDS_TEXT
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.review import Question
from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.discovery.model import Ranking, SuggestedName
from nmfexplorer.discovery.scores import Overlaps, PixelScores
from nmfexplorer.evaluation.advice import HIGHEST_RANK, Advice
from nmfexplorer.evaluation.grid import Grid
from nmfexplorer.evaluation.learning import DEFAULT_METHODS, curve_decision
from nmfexplorer.evaluation.splits import Split
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.keywords.tree import KeywordTree
from nmfexplorer.papers.model import Protocol, Report
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import Discovery, RunScores, TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.subset import Subset
from nmfexplorer.session.bases import basis_names, discovery, likeness, rank_advice, tracking
from nmfexplorer.session.bases.discovery import BasisTerm, DiscoveryInputs
from nmfexplorer.session.bases.rank_advice import Lineage
from nmfexplorer.session.bases.steering import Steerer
from nmfexplorer.session.experiments import comparison, evaluation
from nmfexplorer.session.experiments.comparison import BasesComparison, KeywordsComparison
from nmfexplorer.session.experiments.evaluation import Evaluation, SplitPredictions
from nmfexplorer.session.keywords import annotation, explanations, keyword_tools, word_vectors
from nmfexplorer.session.keywords.annotation import AnnotationInputs, Predicted, SavedTagger
from nmfexplorer.session.keywords.keyword_tools import BasisAsKeyword, KeywordSurvey, SelectionWords
from nmfexplorer.session.photo import inspection
from nmfexplorer.session.photo.inspection import OutsidePhoto, Subject
from nmfexplorer.session.reading import preparation
from nmfexplorer.session.search import photo_search
from nmfexplorer.session.search.photo_search import (
    Describer,
    SearchableBases,
    SearchQuery,
    SearchResult,
)
from nmfexplorer.session.stages import Request
from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Results:
    """Binds each stage to just the settings and edits that it reads.

    Every method returns at once, with a `Request` that later changes do not affect.
    """

    workspace: Workspace
    project: Project
    settings: Settings

    def using(self, settings: Settings) -> "Results":
        return replace(self, settings=settings)

    def within(self, subset: Subset | None) -> "Results":
        """Return the results from some of the photos, or with None from all.

        Bases, suggestions and searches by look then use only those photos, and number them as the
        collection does. Experiments always use the whole collection.
        """
        return replace(self, workspace=self.workspace.within(subset))

    def listing(self, words: Iterable[str]) -> "Results":
        """With these words, and no built-in ones, to suggest though no photo has them."""
        listed = word_vectors.checked_list(words)
        if listed and not annotation.reads_text(self.workspace, self._inputs()):
            raise InputError(NEEDS_TEXT.format("A list of keywords"))
        edits = self.project.edits.listing(listed, everyday=False)
        return replace(self, project=replace(self.project, edits=edits))

    # The collection

    def photos(self) -> Request[tuple[Photo, ...]]:
        return Request(self.workspace.photos, self._labelling)

    def labels(self) -> Request[LabelMatrix]:
        return Request(self.workspace.labels, self._labelling, 1)

    def preparation(self, scheduler: str | None = None) -> Request[preparation.Preparation]:
        work = preparation.PhotoWork(self.settings.features)
        return Request(preparation.prepare, self.workspace.collection, work, scheduler)

    def index(self) -> Request[TermIndex]:
        return Request(self.workspace.index, self.settings.features)

    def search(self, query: SearchQuery) -> Request[SearchResult]:
        features = self.settings.features
        workspace = self.workspace if query.compares_photos else self._whole
        return Request(photo_search.find, workspace, features, self._labelling, query)

    def search_text(self, text: str, by_look: bool | None = None) -> Request[SearchResult]:
        """For a script. The names of any saved bases count, and nothing is fitted for them."""
        tracker, bases = self.project.stand_in or self.project.tracker, None
        if tracker:
            names = tuple(tracker.names(self.project.edits.names))
            bases = SearchableBases(tracker.discovery.over(self.workspace.digests), names)
        inputs = self.workspace, self.settings.features, self._labelling, self.suggestions()
        return Request(photo_search.find_text, *inputs, bases, text, by_look)

    def describer(self) -> Request[Describer]:
        return Request(photo_search.describer_after_reading, self.workspace, self.settings.features)

    def keyword_survey(self) -> Request[KeywordSurvey]:
        return Request(keyword_tools.survey, self.workspace, self._labelling)

    def keyword_tree(self) -> Request[KeywordTree]:
        return Request(keyword_tools.keyword_tree, self.workspace, self._labelling)

    def selection_words(
        self, learnt: Suggestions | None, photos: Sequence[int]
    ) -> Request[SelectionWords]:
        gather = keyword_tools.selection_words
        return Request(gather, self.workspace, self._labelling, learnt, photos)

    # Bases

    @property
    def discovery_inputs(self) -> DiscoveryInputs:
        return DiscoveryInputs.of(self.settings, self.project.edits.steering)

    def discovery(self) -> Request[Discovery]:
        return Request(discovery.discover, self.workspace, self.discovery_inputs)

    def bases(self, start: Discovery | None = None) -> Request[BasisTracker]:
        """The settled bases with their identities; with a `start`, a quick first answer."""
        fit = self.discovery()
        if start:
            fit = Request(discovery.quick_discovery, self.workspace, self.discovery_inputs, start)
        project = self.project
        return Request(tracking.tracked, self.workspace, fit, project.earlier_bases, project.edits)

    def steerer(self, tracker: BasisTracker) -> Steerer:
        """`tracker` holds the settled bases of these settings and edits."""
        return Steerer(self.workspace, tracker, self.project.edits)

    def ranking(self, found: Discovery, top: int) -> Request[Ranking]:
        return Request(discovery.ranking, self.workspace, found, top)

    def likeness(self, found: Discovery) -> Request[Likeness]:
        return Request(likeness.likeness, self.workspace, found)

    def likeness_map(self, found: Discovery) -> Request[Array]:
        return Request(likeness.likeness_map, self.workspace, found)

    def bases_showing(self, found: Discovery, text: str) -> Request[list[int] | None]:
        return Request(basis_names.bases_showing, self.workspace, found, (text,))

    def matrix(self, found: Discovery) -> Request[Matrix]:
        return Request(inspection.matrix, self.workspace, found)

    def top_terms(self, found: Discovery, basis: int) -> Request[list[BasisTerm]]:
        return Request(discovery.top_terms, self.workspace, found, basis)

    def overlaps(self, found: Discovery) -> Request[Overlaps]:
        return Request(discovery.overlaps, self.workspace, found)

    def pixel_overlaps(self, found: Discovery) -> Request[PixelScores]:
        return Request(discovery.pixel_overlaps, self.workspace, found)

    def fit_scores(self, found: Discovery) -> Request[RunScores]:
        return Request(discovery.fit_scores, self.workspace, self.settings, found)

    def stability(self, found: Discovery) -> Request[list[float]]:
        return Request(rank_advice.stability, self.workspace, found)

    def lineage(self) -> Request[Lineage]:
        return Request(rank_advice.lineage, self.workspace, self.discovery_inputs)

    def rank_advice(self, highest: int = HIGHEST_RANK) -> Request[Advice]:
        features, settings, _ = self.discovery_inputs
        inputs = DiscoveryInputs(features, settings.using(rank=None, solver=SOLVER.default))
        return Request(rank_advice.rank_advice, self.workspace, inputs, highest)

    def map_cells(self, found: Discovery) -> Request[Array]:
        return Request(photo_search.map_cells, self.workspace, found)

    def basis_keywords(self, found: Discovery) -> Request[list[list[str]]]:
        return Request(keyword_tools.basis_keywords, self.workspace, self._labelling, found)

    def suggested_names(
        self, found: Discovery, words: tuple[str, ...] | None = None
    ) -> Request[list[SuggestedName]]:
        """From the collection's keywords and the built-in list, or else from `words`."""
        return Request(basis_names.suggested_names, self.workspace, self._labelling, found, words)

    def basis_as_keyword(
        self, found: Discovery, basis: int, words: Sequence[str]
    ) -> Request[BasisAsKeyword]:
        advise = keyword_tools.basis_as_keyword
        return Request(advise, self.workspace, self._labelling, found, basis, words)

    # Keywords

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
            queue, self.workspace, features, self._labelling, suggestions, word, informative
        )

    # One photo

    def photo(self, subject: Subject) -> Request[Photo]:
        return Request(inspection.photo_of, self.workspace, subject)

    def located_terms(self, subject: Subject) -> Request[LocatedTerms]:
        return Request(inspection.located_terms, self.workspace, self.settings.features, subject)

    def segmentation(self, subject: Subject, level: int) -> Request[Array]:
        return Request(inspection.segmentation, self.workspace, subject, level)

    def basis_maps(self, found: Discovery, subject: Subject) -> Request[Array]:
        return Request(inspection.basis_maps, self.workspace, found, subject)

    def label_map(self, found: Discovery, photo: int) -> Request[Array]:
        return Request(inspection.label_map, self.workspace, found, photo)

    def outside_photo(
        self, file: Path, found: Discovery | None, tag: bool
    ) -> Request[OutsidePhoto]:
        inputs, decision = self._inputs() if tag else None, self.settings.decision
        return Request(inspection.outside_photo, self.workspace, file, found, inputs, decision)

    def explanation(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> Request[Explanation]:
        """Why the photo was suggested the word or not; or given it, as a test photo of `split`."""
        workspace = self.workspace if split is None else self._whole
        return Request(explanations.explanation, workspace, self.case(subject, word, method, split))

    def removal_map(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> Request[RemovalMap]:
        """How far the word's score falls when each part of the photo is removed."""
        workspace = self.workspace if split is None else self._whole
        return Request(explanations.removal_map, workspace, self.case(subject, word, method, split))

    def case(
        self, subject: Subject, word: str, method: str | None = None, split: int | None = None
    ) -> explanations.Case:
        half = None if split is None else (self.settings.splits, split)
        return explanations.Case(self._inputs(method), self.settings.decision, half, subject, word)

    # Experiments

    def splits(self) -> Request[tuple[Split, ...]]:
        return Request(evaluation.splits_of, self._whole, self._inputs(), self.settings.splits)

    def split_predictions(
        self, split: int, others: Sequence[str] = ()
    ) -> Request[list[SplitPredictions]]:
        """Of the chosen method, and then of each of the `others`."""
        settings, predict = self.settings, evaluation.split_predictions
        others = [name for name in dict.fromkeys(others) if name != settings.annotation.method]
        methods = [self._inputs(), *map(self._inputs, others)]
        return Request(predict, self._whole, methods, settings.decision, settings.splits, split)

    def evaluation(
        self, neighbours: Sequence[int] = (), only: int | None = None, scheduler: str | None = None
    ) -> Request[Evaluation]:
        """Over all the splits, or `only` the one with that number, from 1."""
        decision, splits = self.settings.decision, self.settings.splits
        inputs = self._whole, self._inputs(), decision, splits
        return Request(evaluation.evaluate, *inputs, neighbours, only, scheduler)

    def sweep(
        self,
        grid: Grid,
        decisions: Sequence[Decision],
        scheduler: str | None = None,
        folder: Path | None = None,
    ) -> Request[Sweep]:
        """With a `folder`, the cells, the table and the charts are written there."""
        inputs, splits = self._unranked((grid.methods + grid.references)[0]), self.settings.splits
        output = (self.guard, folder) if folder else None
        return Request(
            evaluation.sweep_grid,
            self._whole,
            inputs,
            splits,
            grid,
            decisions,
            scheduler,
            output,
        )

    def learning_curve(
        self,
        methods: Sequence[str] = DEFAULT_METHODS,
        sizes: Sequence[int] | None = None,
        scheduler: str | None = None,
    ) -> Request[Sweep]:
        inputs, splits = self._unranked(methods[0]), self.settings.splits
        run, decision = evaluation.learning_curve, curve_decision(self.settings.decision)
        return Request(run, self._whole, inputs, splits, methods, sizes, decision, scheduler)

    def compare_bases(self, first: Settings, second: Settings) -> Request[BasesComparison]:
        return Request(comparison.compare_bases, self._whole, first, second)

    def compare_keywords(self, first: Settings, second: Settings) -> Request[KeywordsComparison]:
        return Request(comparison.compare_keywords, self._whole, first, second, self._labelling)

    def score_runs(self, runs: Sequence[Settings]) -> Request[None]:
        return Request(comparison.score_runs, self._whole, runs, self._labelling)

    def keywords_keys(self) -> Request[dict[int, str]]:
        counts = frozenset(run.settings.labels.min_count for run in self.project.runs)
        return Request(comparison.keywords_keys, self._whole, self._labelling, counts)

    def reproduce(
        self, paper: str, protocol: Protocol, folder: Path
    ) -> Request[tuple[Report, Path]]:
        run = evaluation.reproduce_paper
        return Request(run, self._whole, self._labelling, paper, protocol, self.guard, folder)

    @property
    def guard(self) -> OutputGuard:
        """Every output is written through this."""
        return OutputGuard(self.workspace.collection, self.project.reading)

    @property
    def _whole(self) -> Workspace:
        return self.workspace.whole

    @property
    def _labelling(self) -> Labelling:
        return self.project.edits.labelling

    def _unranked(self, method: str) -> AnnotationInputs:
        """Without what a sweep varies, so that the sliders do not restart it."""
        varied = dict.fromkeys(("rank", "sparseness", "sparseness_h"))
        return self._inputs()._replace(
            settings=self.settings.annotation.using(method=method, **varied)
        )

    def _inputs(self, method: str | None = None) -> AnnotationInputs:
        settings = self.settings
        if method:
            settings = settings.using(annotation=settings.annotation.with_method(method))
        return AnnotationInputs.of(settings, self._labelling)
