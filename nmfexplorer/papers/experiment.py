"""What both papers' annotation experiments share: the data, the splits and the finished cells."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.collection.model import Collection
from nmfexplorer.evaluation.cells import Store
from nmfexplorer.evaluation.evaluation import Result, fit_split, run_trial
from nmfexplorer.evaluation.splits import SplitPositions, SplitSettings, make_splits
from nmfexplorer.evaluation.study import Study, make_study
from nmfexplorer.evaluation.sweep import Sweep, sweep
from nmfexplorer.features.index import TermIndex, index_matrix, index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.papers import published
from nmfexplorer.papers.model import (
    Example,
    Exhibit,
    Findings,
    Gallery,
    Measure,
    Protocol,
    ReportTable,
    TableRow,
)
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

AS_PUBLISHED, IMPROVED = "As in the paper", "Beyond the paper"
_EXAMPLES = 3

ScoreTable = dict[tuple[AnnotationSettings, Decision], Result]


def index_of(
    collection: Collection, protocol: Protocol, papers_terms: int, progress: Progress
) -> TermIndex:
    if collection.matrix is not None:
        return index_matrix(collection.photos, collection.matrix)
    terms = protocol.terms or (papers_terms if protocol.features == "sift" else None)
    settings = FeatureSettings(protocol.features, terms, seed=protocol.seed)
    vocabulary = learn_vocabulary(collection.photos, settings, progress)
    return index_photos(collection.photos, vocabulary, progress)


def measured(result: Result, name: str, paper: float | None = None) -> Measure:
    spread = getattr(result.std, name) if len(result.splits) > 1 else None
    return Measure(getattr(result.mean, name), spread, paper, decimals=2 if name == "words" else 3)


@dataclass(frozen=True, eq=False)
class Experiment:
    """A study of one collection under a paper's protocol, with the store of its scores."""

    collection: Collection
    protocol: Protocol
    study: Study
    store: Store
    progress: Progress

    def sweep(self, points: Sequence[AnnotationSettings], decisions: Sequence[Decision]) -> Sweep:
        scheduler = self.protocol.scheduler
        return sweep(self.study, points, decisions, self.store, self.progress, scheduler)

    def scores(
        self, points: Sequence[AnnotationSettings], decisions: Sequence[Decision]
    ) -> ScoreTable:
        """Complete results, under the settings as they were given."""
        finished = self.sweep(points, decisions)
        if finished.failures:
            raise InputError(f"{finished.failures[0]}. Try other settings or more photos.")
        results = {(result.settings, result.decision): result for result in finished.results}
        return {
            (point, decision): results[self.study.resolve(point), decision]
            for point in points
            for decision in decisions
        }

    def with_splits(self, splits: Sequence[SplitPositions]) -> "Experiment":
        return replace(self, study=replace(self.study, splits=tuple(splits)))

    def with_folder_splits(self) -> "Experiment | None":
        """The same with whole folders held out, if that is possible and not already so."""
        photos, study = self.collection.photos, self.study
        folders = {photos[p].folder for p in np.flatnonzero(study.labels.tagged)}
        if self.protocol.split == "folder" or len(folders) < 2:
            return None
        splits = SplitSettings(split="folder", repeats=len(study.splits), seed=self.protocol.seed)
        held_out = make_study(photos, study.observations, study.labels, splits)
        return replace(self, study=held_out)

    def seconds(self, settings: AnnotationSettings) -> Measure:
        """The time to train and predict on one split, on one thread."""
        times = []
        for split in self.study.splits:
            began = time.thread_time()
            quiet = self.progress.quiet()
            run_trial(self.study, split, fit_split(self.study, split, settings, quiet), quiet)
            times.append(time.thread_time() - began)
            self.progress.advance()
        return Measure(float(np.mean(times)), float(np.std(times, ddof=1)) if times[1:] else None)

    def gallery(self, methods: Mapping[str, AnnotationSettings], decision: Decision) -> Gallery:
        """Test photos of the first split, drawn at random and not for how well they came out."""
        study, split, quiet = self.study, self.study.splits[0], self.progress.quiet()
        drawn = np.random.default_rng(self.protocol.seed).permutation(split.test)[:_EXAMPLES]
        split = SplitPositions(split.train, np.sort(drawn))
        self.progress.begin("Annotating examples", len(methods))
        predictions = {}
        for label, settings in methods.items():
            trial = run_trial(study, split, fit_split(study, split, settings, quiet), quiet)
            predictions[label] = trial.predict(decision)
            self.progress.advance()
        words = study.labels.words
        return Gallery(
            tuple(
                Example(
                    self.collection.photos[photo],
                    study.labels.keywords_of(photo),
                    tuple(
                        (label, tuple(words[word] for word, _ in prediction.ranked(row)))
                        for label, prediction in predictions.items()
                    ),
                )
                for row, photo in enumerate(split.test)
            )
        )

    def describe_data(self, papers_dictionary: int, papers_splits: int) -> Findings:
        matrix = self.study.labels.confirmed
        labelled = matrix[matrix.any(axis=1)]
        facts = (
            ("Photos with keywords", len(labelled), published.PHOTOS, 0),
            ("Keywords in the dictionary", matrix.shape[1], papers_dictionary, 0),
            ("Keywords for a photo", labelled.sum(axis=1).mean(), published.WORDS_A_PHOTO, 2),
            (
                "Visual terms",
                self.study.observations.counts.shape[0],
                published.ANNOTATION_TERMS,
                0,
            ),
            ("Splits", len(self.study.splits), papers_splits, 0),
        )
        rows = tuple(
            TableRow(label, (Measure(float(ours), published=theirs, decimals=decimals),))
            for label, ours, theirs, decimals in facts
        )
        table = ReportTable(("Quantity", "Here"), rows)
        exhibit = Exhibit("annotation-data", "The annotation data", "", table)
        return Findings((exhibit,), notes=(self._how_the_photos_differ(),))

    def _how_the_photos_differ(self) -> str:
        if self.collection.dataset == "washington":
            return (
                "The photos are from the paper's University of Washington set, but its cleaned "
                "keyword list and its visual terms are not available, so both are made afresh. "
                "Expect small differences."
            )
        kind = "synthetic scenes" if self.collection.synthetic else "not recognised as that set"
        return (
            "The paper annotated the University of Washington photos, and these are "
            f"{kind}. On other photos, compare the order of the methods and not the figures."
        )


def make_experiment(
    collection: Collection,
    protocol: Protocol,
    min_count: int,
    repeats: int,
    store: Store,
    progress: Progress,
) -> Experiment:
    """Index and split the photos. `min_count` and `repeats` are defaults for the protocol's."""
    photos = collection.photos
    keywords = [photo.keywords for photo in photos]
    labels = LabelMatrix.of(keywords, min_count=protocol.min_count or min_count)
    settings = SplitSettings(
        split=protocol.split, repeats=protocol.repeats or repeats, seed=protocol.seed
    )
    splits = make_splits(photos, labels.tagged, settings)
    index = index_of(collection, protocol, published.ANNOTATION_TERMS, progress)
    observations = Observations(index.counts, summarise(index, progress))
    return Experiment(collection, protocol, Study(observations, labels, splits), store, progress)
