"""The stages from features and known keywords to predicted keywords."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from nmfexplorer.annotation.background import UNFAMILIAR
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.suggestions.facets import (
    Facet,
    facet_examples,
    facet_of,
    join,
    split_facets,
    training_examples,
    without_long_shots,
)
from nmfexplorer.annotation.suggestions.few_examples import tempered
from nmfexplorer.annotation.suggestions.prediction import Suggestions, Tagger, suggest
from nmfexplorer.annotation.suggestions.review import (
    Question,
    doubtful_keywords,
    keyword_candidates,
)
from nmfexplorer.collection.model import Photo
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.keywords.keyword import Keyword, is_within, without
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords.word_vectors import (
    Wording,
    knows_words,
    uses_everyday_words,
    with_typed_words,
    wording,
)
from nmfexplorer.session.reading.preparation import Need
from nmfexplorer.session.reading.stream import Stream
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

if TYPE_CHECKING:
    from nmfexplorer.discovery.interpretation.word_space import WordSpace

_MOST_EXAMPLES_SAVED = 10_000
_MOST_NAMED = 20

#: Each photo's keywords with their confidences, best first.
Predicted: TypeAlias = list[tuple[Photo, list[tuple[Keyword, float]]]]


class AnnotationInputs(NamedTuple):
    """The inputs on which the training of an annotator depends."""

    features: FeatureSettings
    settings: AnnotationSettings
    min_count: int
    labelling: Labelling

    @classmethod
    def of(
        cls, settings: Settings, labelling: Labelling, method: str | None = None
    ) -> "AnnotationInputs":
        """Return the inputs for the chosen method, or for another `method`."""
        annotation = settings.annotation.with_method(method) if method else settings.annotation
        return cls(settings.features, annotation.effective(), settings.labels.min_count, labelling)


class FacetTagger(NamedTuple):
    """What has been learnt of the flat keywords, or of one branch."""

    facet: Facet
    tagger: Tagger | None  # None with neither a keyword nor a listed word
    rows: Array  # of its examples, in the training set


@dataclass(frozen=True, eq=False)
class SavedTagger:
    """A tagger for each facet, with the visual vocabulary that describes new photos to them."""

    training: TrainingSet
    settings: AnnotationSettings  # resolved
    parts: tuple[FacetTagger, ...]
    wording: Wording | None = None
    everyday: tuple[Keyword, ...] = ()

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        settings: AnnotationSettings,
        progress: Progress,
        wording: Wording | None = None,
        listed: Sequence[Keyword] = (),
        everyday: bool = False,
        never: Sequence[Keyword] = (),
    ) -> "SavedTagger":
        """Train a tagger for each facet.

        With a `wording`, it may also suggest the `listed` words and the `everyday` ones.

        Of those, it leaves out the branches that are `never` to be suggested.
        """
        split, parts = facet_examples(training.examples, training.by_branch), []
        facets = [facet for facet, _, _ in split]
        homes = {word: facet_of(word, facets) for word in listed if not is_within(word, never)}
        for number, (facet, examples, rows) in enumerate(split):
            if wording:
                told = [word for word, home in homes.items() if home == number]
                examples = wording.told(examples, told, progress)
            own = settings
            if len(split) > 1 and settings.rank and len(rows):
                own = settings.using(rank=min(settings.rank, len(rows)))
            tagger = Tagger.fit(examples, own, progress) if examples.labels.words else None
            parts.append(FacetTagger(facet, tagger, rows))
        resolved = next((part.tagger.model.settings for part in parts if part.tagger), settings)
        taken = [*never, *(word.leaf for word in (*training.examples.labels.words, *homes))]
        common = without(everyday_words(), taken) if everyday else ()
        return cls(training, resolved, tuple(parts), wording, common)

    def about(self, word: str) -> FacetTagger:
        """Return the part that predicts a keyword."""
        return self.parts[facet_of(word, [part.facet for part in self.parts])]

    def predict(
        self, photos: Sequence[Photo], decision: Decision, progress: Progress
    ) -> Suggestions:
        """Suggest keywords for photos from any collection."""
        summaries = self.settings.part.needs_summaries
        space = self.wording.space if self.wording else None
        queries = observe(photos, self.training.vocabulary, summaries, space, progress)
        _warn_of_blank(photos, queries.blank, progress)
        decision, nothing = for_untagged(decision), LabelMatrix.of([()] * len(photos))
        found = [
            tagger.predict(queries, decision, progress) if tagger else Suggestions.none(nothing)
            for _, tagger, _ in self.parts
        ]
        unasked = Facet(frozenset(), nothing, nothing.tagged)
        words = [word for word in self.training.examples.labels.words if word != UNFAMILIAR]
        found = self.completed(found, queries, (), decision, progress)
        return join(nothing.with_words(words), [unasked] * len(found), found, decision)

    def completed(
        self,
        found: Sequence[Suggestions],
        photos: Observations,
        rejections: Sequence[Iterable[str]],
        decision: Decision,
        progress: Progress,
    ) -> list[Suggestions]:
        """Return each part's suggestions, with those that need no examples."""
        found = [
            _restrained(part, each, photos, decision) if self.training.by_branch else each
            for part, each in zip(self.parts, found, strict=True)
        ]
        if self.wording is None or photos.summaries is None or decision.neighbours:
            return found
        complete = self.wording.completed
        return [
            complete(each, photos, () if number else self.everyday, rejections, decision, progress)
            for number, each in enumerate(found)
        ]


def observe(
    photos: Sequence[Photo],
    vocabulary: Vocabulary,
    summaries: bool,
    space: "WordSpace | None",
    progress: Progress,
) -> Observations:
    """Return the features of photos from any collection; with a `space`, their regions too."""
    if not vocabulary.size:
        raise InputError("This model was learnt from a matrix, so it cannot describe photos.")
    if len(photos) > 1:
        need = Need.DESCRIPTORS | Need.SUMMARIES if summaries else Need.DESCRIPTORS
        stream = Stream(photos, lambda: list(vocabulary.extractors.values()))
        stream.read(need | Need.REGIONS if space else need, progress)
    index = index_photos(photos, vocabulary, progress)
    rows = summarise(index, progress) if summaries else None
    return Observations(index.counts, rows, space.vectors(photos, progress) if space else None)


def _restrained(
    part: FacetTagger, found: Suggestions, photos: Observations, decision: Decision
) -> Suggestions:
    """Take back the suggestions that a facet's examples do not bear out."""
    if part.facet.lacking.any() and not decision.generates:
        found = without_long_shots(found)
    if part.tagger and part.tagger.model.settings.part.takes_background and not decision.neighbours:
        with single_threaded_blas():
            lacking = part.facet.lacking[part.rows]
            return tempered(found, part.tagger.examples, lacking, photos, decision)
    return found


def can_teach(training: TrainingSet, settings: Settings) -> bool:
    """Return whether saved examples hold what these settings need."""
    method, examples = settings.annotation.part, training.examples
    enough = examples.observations.summaries is not None or not method.needs_summaries
    suited = method.takes_background or UNFAMILIAR not in examples.labels.words
    return enough and suited and training.features == settings.features


def required_labels(
    workspace: Workspace, labelling: Labelling, min_count: int, progress: Progress
) -> LabelMatrix:
    """Refuse a collection without keywords before features are extracted, which takes minutes."""
    if (labels := workspace.subset_labels(labelling, min_count, progress)).words:
        return labels
    if workspace.subset_labels(labelling, 1, progress).words:
        raise InputError(f"No keyword is on {min_count} photos. Lower the least count.")
    raise InputError(
        f"No photo in {workspace.collection.root} has a keyword to learn from. Tag a few in the "
        "window, give a label file, such as a labels.csv with the columns image,keywords, or use "
        "the names of its folders (Keyword Sources, or --folder-keywords). "
        "With --features siglip2, annotate needs no keywords."
    )


@stage(keep=1)
def training_set(
    workspace: Workspace, inputs: AnnotationInputs, progress: Progress
) -> tuple[TrainingSet, Array]:
    """Return the examples to learn from, and their positions in the collection."""
    _require_words(workspace, inputs, progress)
    examples, rows = training_examples(_photos(workspace, inputs, progress), inputs.settings)
    vocabulary = workspace.index(inputs.features, progress).vocabulary
    return TrainingSet(inputs.features, vocabulary, examples), workspace.subset.positions[rows]


def training_set_to_save(
    workspace: Workspace, inputs: AnnotationInputs, progress: Progress
) -> TrainingSet | None:
    """Return the training set, or None if it is empty or too large to write after every edit."""
    labels = learnt_labels(workspace, inputs, progress)
    if not labels.words or labels.answered.sum() > _MOST_EXAMPLES_SAVED:
        return None
    return training_set(workspace, inputs, progress)[0]


@stage(keep=1)
def tagger(workspace: Workspace, inputs: AnnotationInputs, progress: Progress) -> SavedTagger:
    """Train a model on every photo that has an answer."""
    training, _ = training_set(workspace, inputs, progress)
    if not reads_text(workspace, inputs):
        return SavedTagger.fit(training, inputs.settings, progress)
    words, labelling = wording(workspace, inputs.features, progress), inputs.labelling
    everyday = uses_everyday_words(workspace, labelling)
    lists = labelling.listed, everyday, labelling.never_suggested
    return SavedTagger.fit(training, inputs.settings, progress, words, *lists)


@stage(keep=1)
def suggestions(
    workspace: Workspace,
    inputs: AnnotationInputs,
    decision: Decision,
    tagged_too: bool,
    progress: Progress,
) -> Suggestions:
    photos, decision = _photos(workspace, inputs, progress), for_untagged(decision)
    labels = workspace.subset_labels(inputs.labelling, inputs.min_count, progress)
    if not photos.labels.words and not _has_word_list(workspace, inputs):
        return Suggestions.none(labels).spread(workspace.subset)
    if not photos.labels.words and decision.neighbours:  # none has a keyword to lend
        decision = Decision()
    members, wanted = workspace.subset_photos, tagged_too | ~photos.labels.tagged
    _warn_of_blank(members, photos.observations.blank & wanted, progress)
    positions = training_set(workspace, inputs, progress)[1]
    trained_on = workspace.subset.positions.searchsorted(positions)
    model = tagger(workspace, inputs, progress)
    facets, found = split_facets(photos.labels), []
    for facet, (_, learnt, rows) in zip(facets, model.parts, strict=True):
        own = Examples(photos.observations, facet.labels)
        found.append(
            suggest(own, learnt, trained_on[rows], decision, progress, tagged_too, facet.lacking)
        )
    rejections = [inputs.labelling.answer(photo).rejected for photo in members]
    found = model.completed(found, photos.observations, rejections, decision, progress)
    return join(labels, facets, found, decision).spread(workspace.subset)


def predictions(
    workspace: Workspace,
    inputs: AnnotationInputs,
    decision: Decision,
    tagged_too: bool,
    model: SavedTagger | None,
    progress: Progress,
) -> Predicted:
    """Predict for the untagged photos or for all, by another collection's `model` if given."""
    photos = workspace.subset.pick(list(enumerate(workspace.photos(inputs.labelling, progress))))
    wanted = [(row, photo) for row, photo in photos if tagged_too or not photo.keywords]
    if model is None:
        _require_words(workspace, inputs, progress)
        found = suggestions(workspace, inputs, decision, tagged_too, progress)
    elif wanted:
        wanted = list(enumerate(photo for _, photo in wanted))
        found = model.predict([photo for _, photo in wanted], decision, progress)
    else:
        return []
    wordless = ~found.prediction.chosen.any(axis=1) & (found.confidences.sum(axis=1) > 0)
    if decision.threshold is None and (unsure := sum(wordless[row] for row, _ in wanted)):
        why = "fit no word well" if found.unlearnt else "are unlike all that have keywords"
        progress.warn(
            f"{unsure:,} photos {why}, so each gets one unsure guess at most. Tag a few of them."
        )
    return [(photo, found.predicted(row, inputs.labelling.answer(photo))) for row, photo in wanted]


def keyword_queue(
    workspace: Workspace,
    features: FeatureSettings,
    labelling: Labelling,
    found: Suggestions,
    word: str | None,
    informative: bool,
    progress: Progress,
) -> list[Question]:
    """Return photos that may deserve `word`, even a new one; with None, doubtful keywords."""
    if word is None:
        return doubtful_keywords(found)
    found = with_typed_words(workspace, features, labelling, found, (word,), progress)
    return keyword_candidates(found, word, informative)


def reads_text(workspace: Workspace, inputs: AnnotationInputs) -> bool:
    return inputs.settings.part.reads_text and knows_words(workspace, inputs.features)


def _has_word_list(workspace: Workspace, inputs: AnnotationInputs) -> bool:
    listed = bool(inputs.labelling.listed) or uses_everyday_words(workspace, inputs.labelling)
    return listed and reads_text(workspace, inputs)


def _require_words(workspace: Workspace, inputs: AnnotationInputs, progress: Progress) -> None:
    if not _has_word_list(workspace, inputs):
        required_labels(workspace, inputs.labelling, inputs.min_count, progress)


def learnt_labels(
    workspace: Workspace, inputs: AnnotationInputs, progress: Progress
) -> LabelMatrix:
    """Return the subset's keywords without those never suggested, which must not sway the rest."""
    labels = workspace.subset_labels(inputs.labelling, inputs.min_count, progress)
    return labels.without_branches(inputs.labelling.never_suggested)


def _photos(workspace: Workspace, inputs: AnnotationInputs, progress: Progress) -> Examples:
    """Return every photo of the subset, with whatever is known of it."""
    labels = learnt_labels(workspace, inputs, progress)
    summaries = inputs.settings.part.needs_summaries
    return Examples(workspace.observations(inputs.features, summaries, progress), labels)


def _warn_of_blank(photos: Sequence[Photo], blank: Array, progress: Progress) -> None:
    if paths := [photos[position].path for position in np.flatnonzero(blank).tolist()]:
        more = len(paths) - _MOST_NAMED
        named = ", ".join(paths[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        progress.warn(
            f"No keywords are suggested for {named}, where these features find nothing to "
            "describe. Tag by hand, or choose other features."
        )


def for_untagged(decision: Decision) -> Decision:
    """Drop the choice of the true number of keywords, which an untagged photo does not have."""
    return decision.using(words=None) if decision.words == "truth" else decision
