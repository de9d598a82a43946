"""Short ways to set discovery up."""

from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress


def indexed(photos, features="colour-texture", terms=80):
    vocabulary = learn_vocabulary(photos, FeatureSettings(features, terms), Progress())
    return index_photos(photos, vocabulary, Progress())


def chosen(method="auto", rank=8, weighting="sqrt", **others):
    return DiscoverySettings(method, rank=rank, weighting=weighting, **others)
