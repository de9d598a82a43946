"""One collection, and the stages that both discovery and annotation start from.

A stage is a function of frozen inputs whose result is remembered under them, so a change of
settings reruns only the stages that read the changed part. Any thread may call any of them.
"""

from collections.abc import Iterable

from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.features.index import TermIndex, index_matrix, index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.keywords.keyword import KeywordTable, keyword_table
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Discovery, TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.memo import Memo


class Workspace:
    def __init__(self, collection: Collection, saved: Iterable[Discovery | TrainingSet] = ()):
        """What was `saved` is used instead of learning or fitting the same again."""
        self.collection = collection
        self.digests = tuple(photo.digest for photo in collection.photos)
        self.memo = Memo()
        saved = tuple(saved)
        self.saved_discovery = next((each for each in saved if isinstance(each, Discovery)), None)
        self._vocabularies = {
            each.features: each.vocabulary for each in reversed(saved) if each.vocabulary.size
        }

    def photos(self, labelling: Labelling, progress: Progress) -> tuple[Photo, ...]:
        """With their keywords as the user has left them."""
        photos = self.collection.photos
        return self.memo.get("photos", labelling, lambda: labelling.applied(photos), progress)

    def keywords(self, labelling: Labelling, min_count: int, progress: Progress) -> KeywordTable:
        def tabulate() -> KeywordTable:
            photos = self.photos(labelling, progress)
            return keyword_table([photo.keywords for photo in photos], min_count)

        return self.memo.get("keywords", (labelling, min_count), tabulate, progress)

    def index(self, settings: Settings, progress: Progress) -> TermIndex:
        features = settings.for_features()
        return self.memo.get("index", features, lambda: self._count(features, progress), progress)

    def summaries(self, settings: Settings, progress: Progress) -> Array:
        index = self.index(settings, progress)
        return self.memo.get(
            "summaries", index.key, lambda: summarise(index, progress), progress, 1
        )

    def _count(self, features: FeatureSettings, progress: Progress) -> TermIndex:
        collection = self.collection
        if not collection.photos:
            raise InputError(f"{collection.root} holds no readable photos. Choose another folder.")
        if collection.matrix is not None:
            return index_matrix(collection.photos, collection.matrix)
        vocabulary = self._vocabularies.get(features)
        if vocabulary is None:
            vocabulary = learn_vocabulary(collection.photos, features, progress)
        return index_photos(collection.photos, vocabulary, progress)
