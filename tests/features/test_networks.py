"""Feature types that need a pretrained network."""

import huggingface_hub.constants
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import load_file, save_file

from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import Vocabulary, learn_vocabulary
from nmfexplorer.models.dinov2 import DINOV2
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

CAT = skimage.data.chelsea()[::3, ::3]
SETTINGS = FeatureSettings("dinov2", 20)


@pytest.fixture(scope="module")
def weights(data):
    DINOV2.download(Progress())
    return DINOV2.path("model.safetensors")


@pytest.fixture
def not_downloaded(tmp_path, monkeypatch):
    monkeypatch.delenv(DINOV2.folder_variable, raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))


@pytest.mark.parametrize(
    ("shape", "grid"), [((1, 1), (1, 1)), ((2, 900), (1, 96)), ((900, 1200), (21, 28))]
)
def test_the_grid_follows_the_photo_within_bounds(weights, as_photo, shape, grid):
    found = Extractor.named("dinov2").extract(as_photo(np.full((*shape, 3), 120, np.uint8)))
    assert found.grid == grid
    assert np.allclose(np.linalg.norm(found.values, axis=1), 1, atol=0.04)


def test_summaries_know_a_thing_in_other_colours(weights, as_photo):
    photos = [as_photo(p) for p in (CAT, CAT[:, ::-1, ::-1], skimage.data.coffee()[::4, ::4])]
    vocabulary = learn_vocabulary(photos, SETTINGS, Progress())
    rows = summarise(index_photos(photos, vocabulary, Progress()), Progress())
    assert np.linalg.norm(rows[0] - rows[1]) < 0.7 * np.linalg.norm(rows[0] - rows[2])


def test_other_weights_share_nothing_in_the_cache(weights, as_photo, tmp_path, monkeypatch):
    photos, unseen = [as_photo(CAT)], [as_photo(CAT[::-1])]
    usual = learn_vocabulary(photos, SETTINGS, Progress())
    before = index_photos(photos, usual, Progress())
    vector = Extractor.named("dinov2").vector(photos[0])

    tensors = load_file(weights)
    tensors["layernorm.weight"] = -tensors["layernorm.weight"]
    save_file(tensors, tmp_path / "model.safetensors")
    monkeypatch.setenv(DINOV2.folder_variable, str(tmp_path))

    assert not np.allclose(Extractor.named("dinov2").vector(photos[0]), vector, atol=0.01)
    assert learn_vocabulary(photos, SETTINGS, Progress()).key != usual.key
    unrecorded = index_photos(photos, Vocabulary.from_arrays(usual.centres), Progress())
    assert (unrecorded.counts != before.counts).nnz
    with pytest.raises(InputError, match="made with other DINOv2 weights"):
        index_photos(unseen, Vocabulary.from_arrays(usual.to_arrays()), Progress())


def test_extraction_never_downloads_and_says_what_to_do(not_downloaded, photos, empty_cache):
    with pytest.raises(InputError, match=f"not on this machine.*{DINOV2.folder_variable}"):
        learn_vocabulary(photos, SETTINGS, Progress())


def test_a_vocabulary_has_the_key_that_release_1_saved_even_without_weights(not_downloaded):
    vocabulary = Vocabulary.from_arrays({"dinov2": np.eye(2, 384), "sift": np.eye(3, 128)})
    assert vocabulary.key == Vocabulary.from_arrays(vocabulary.to_arrays()).key
    assert vocabulary.key == "1d3b8f143b20e65ad634ed5909659d6a"
