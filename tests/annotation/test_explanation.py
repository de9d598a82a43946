import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.annotation.explanation import explain
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.annotation.training import train
from nmfexplorer.features.model import LocatedTerms, grid_positions
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import examples

SKY, CAR, EVERYWHERE, UNSEEN = range(4)


def explained(word, method="auto", positions=True):
    """The query has term 0 (sky) along its top, 1 (car) at its lower right, and 2 elsewhere."""
    random = np.random.default_rng(0)
    keywords = random.random((60, 4)) < (0.5, 0.3, 1, 0)
    counts = random.poisson(np.c_[keywords[:, :2] * 40 + 1, np.full(60, 100)])
    training = Observations(sparse.csc_array(counts.T))
    model = train(examples(training, keywords), AnnotationSettings(method), Progress())
    terms = np.full((20, 30), 2)
    terms[:5], terms[12:, 20:] = 0, 1
    query = Observations(sparse.csc_array(np.bincount(terms.ravel())[:, None]))
    kept = slice(None if positions else 0)
    located = LocatedTerms(grid_positions(20, 30)[kept], np.ones(600)[kept], terms.ravel()[kept])
    return explain(model, training, query, located, word, (40, 60), Progress()), keywords


@pytest.mark.parametrize("method", ["auto", "vsm"])
def test_the_region_lies_on_the_thing_and_the_sources_have_the_word(method):
    (sky, keywords), (car, _) = explained(SKY, method), explained(CAR, method)
    assert sky.region[:6].min() > 0.8 and sky.region[16:].max() < 0.2
    assert car.region[30:, 46:].min() > 0.8 and car.region[:, :32].max() < 0.2
    assert len(set(car.sources)) == 8 and keywords[list(car.sources), CAR].all()
    assert keywords[car.sources[0], SKY]  # as in the query


def test_a_word_on_every_photo_still_has_a_region():
    assert explained(EVERYWHERE)[0].region.max() == 1


def test_without_positions_or_examples_the_region_is_empty():
    unplaced, unseen = explained(CAR, positions=False)[0], explained(UNSEEN)[0]
    assert not unplaced.region.any() and unplaced.sources
    assert not unseen.region.any() and not unseen.sources
