"""Term indexes of the real collections, for benchmarks."""

import os
from pathlib import Path

from nmfexplorer.annotation.model import Observations
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read


def term_index(name, settings, **reading):
    photos = read(Path(os.environ["NMFEXPLORER_DATA"], name), **reading).photos
    return index_photos(photos, learn_vocabulary(photos, settings, Progress()), Progress())


def washington_sift_study(repeats=1):
    aliases = Path(os.environ["NMFEXPLORER_DATA"], "washington-aliases.csv")
    index = term_index("washington", FeatureSettings("sift"), aliases=aliases)
    table = LabelMatrix.of([photo.keywords for photo in index.photos])
    splits = SplitSettings(repeats=repeats)
    return make_study(index.photos, Observations(index.counts), table, splits)
