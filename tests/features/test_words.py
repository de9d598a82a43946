from dataclasses import replace

import numpy as np
import pytest

from nmfexplorer.features.embeddings import embedder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.words import SHIPPED, caption, text_key, word_vectors
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.models.siglip2 import SIGLIP2
from nmfexplorer.runtime.progress import Progress
from tests.word_vectors import PHRASES


@pytest.fixture
def network(monkeypatch):
    monkeypatch.delenv(SIGLIP2.folder_variable, raising=False)
    return embedder(FeatureSettings("siglip2"))


def test_a_keyword_is_read_by_its_leaf():
    assert caption("Places | Mount_Fuji") == caption("mount fuji")


def test_the_shipped_vectors_are_those_of_the_list_and_the_pinned_weights(network):
    with np.load(SHIPPED) as stored:
        shipped = stored["key"].item(), stored["phrases"].tolist()
    assert shipped == (text_key(network), PHRASES), "run python -m tests.word_vectors"


def test_only_other_words_or_other_weights_need_the_network(network):
    asked = []
    space = replace(network.space, embed_text=lambda text: asked.append(text) or np.eye(768)[0])
    # A version of its own keeps the stand-in's vectors apart from real ones in the cache.
    extractor = replace(network.extractor, kind=replace(network.extractor.kind, version=-1))
    stand_in = replace(network, extractor=extractor, space=space)
    vectors = word_vectors(stand_in, ["Sky", "plot 7", "Animals|dog"], Progress())
    assert asked == [c.format("plot 7") for c in space.captions] and vectors[1, 0] == 1
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    word_vectors(replace(stand_in, space=replace(space, version=-1)), ["sky"], Progress())
    assert asked[len(space.captions) :] == [c.format("sky") for c in space.captions]


def test_the_shipped_vectors_agree_with_the_network(data, network):
    SIGLIP2.download(Progress())
    words = everyday_words()[::300]
    computed = network.embed_texts([caption(word) for word in words], Progress())
    assert np.vecdot(word_vectors(network, words, Progress()), computed).min() > 0.99
