"""The space shared with text, through a feature type that knows three colours."""

from dataclasses import replace

import numpy as np
import pytest

from nmfexplorer.features import settings
from nmfexplorer.features.embeddings import embedder
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.model import FeatureType, Summary, TextSpace, on_grid
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise, summary_columns
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress

COLOURS = dict(zip(("red", "green", "blue"), np.eye(3), strict=True))


def pool(values):
    return values.mean(0) / np.linalg.norm(values.mean(0))


@pytest.fixture
def asked(monkeypatch, empty_cache):
    """Installs the type, and lists the texts that it has been given."""
    asked = []
    space = TextSpace(
        embed_text=lambda text: asked.append(text) or COLOURS[text],
        pool=pool,
        calibration=lambda: (10.0, -5.0),
        captions=("{}",),
    )
    kind = FeatureType(
        "words",
        "Words",
        "Knows three colours.",
        lambda pixels: on_grid(pixels[5::10, 5::10] / 255),
        summary=Summary(3, lambda found: pool(found.values)),
        text=space,
    )
    monkeypatch.setattr(settings, "FEATURE_TYPES", {**settings.FEATURE_TYPES, "words": kind})
    return asked


def test_without_such_a_type_there_is_no_embedder():
    assert embedder(FeatureSettings("sift+colour-texture")) is None


def test_each_text_is_embedded_once_for_each_version(asked):
    words = embedder(FeatureSettings("sift+words"))
    assert words.embed_texts([], Progress()).shape == (0, 3)
    for texts in (["red", "blue", "red"], ["green", "blue"]):
        assert np.array_equal(words.embed_texts(texts, Progress()), [COLOURS[t] for t in texts])
    assert sorted(asked) == ["blue", "green", "red"]
    replace(words, space=replace(words.space, version=2)).embed_texts(["red"], Progress())
    assert len(asked) == 4


def test_a_word_is_the_mean_of_its_captions(asked):
    words = embedder(FeatureSettings("words"))
    twice = replace(words, space=replace(words.space, captions=("{}", "blue")))
    assert twice.embed_texts(["red"], Progress())[0] == pytest.approx([0.707, 0, 0.707], abs=1e-3)


def test_without_a_function_for_patches_each_is_pooled_alone(asked):
    patches = embedder(FeatureSettings("words")).embed_patches(np.diag([2.0, 3.0, 4.0]))
    assert np.array_equal(patches, np.eye(3))


def test_the_columns_of_a_summary_are_named(asked, photos):
    features = FeatureSettings("colour-texture+words", 5)
    vocabulary = learn_vocabulary(photos, features, Progress())
    rows = summarise(index_photos(photos, vocabulary, Progress()), Progress())
    columns = summary_columns(vocabulary)
    vectors = embedder(features).embed_photos(photos, Progress())
    assert np.array_equal(rows[:, columns.embedding], vectors)
    assert np.allclose(np.linalg.norm(rows[:, columns.terms["words"]], axis=1), 1)
    every = np.concatenate([columns.of(name) for name in features.names])
    assert sorted(every) == list(range(rows.shape[1]))
