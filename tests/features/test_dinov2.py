import huggingface_hub
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from nmfexplorer.features.descriptors import describe
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.models import dinov2
from nmfexplorer.models.dinov2 import DINOV2
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress

# Every 24th value of four tokens, from transformers 5.27.1 on PyTorch 2.13 in float32.
# fmt: off
RECORDED = {
    "class": [-2.19, 1.35, 2.48, -2.74, 3.09, 5.89, 2.82, 1.9,
              0.84, 4.85, -0.72, -2.55, 0.43, 0.38, -2.37, -0.51],
    (3, 7): [0.09, -4.77, 5.97, 2.83, 1.03, 0.66, 1.49, -3.21,
             -5.14, -2.04, -3.69, 1.05, -3.15, -1.01, -1.32, 1.59],
    (10, 2): [-2.77, -0.01, 0.49, 2.34, -0.24, 4.13, 1.73, 2.27,
              0.39, -1.38, 1.27, 1.83, -0.06, 0.08, 0.97, 1.64],
    (15, 13): [3.87, -1.25, 1.54, -4.12, -0.99, 4.6, 0.94, -0.98,
               0.04, -2.57, 0.92, -3.88, -1.04, -0.53, -2.06, 4.54],
}
# fmt: on


@pytest.fixture(scope="module")
def network(data):
    DINOV2.download(Progress())
    return dinov2.load()


@pytest.fixture
def not_downloaded(monkeypatch):
    monkeypatch.delenv(DINOV2.folder_variable, raising=False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)


def test_tokens_match_the_reference_implementation(network):
    class_tokens, patches = network.run(skimage.data.astronaut()[:448:2, 32:424:2])
    for place, recorded in RECORDED.items():
        token = class_tokens[-1] if place == "class" else patches[place]
        assert np.linalg.norm(token[::24] - recorded) < 0.25 * np.linalg.norm(recorded)


@pytest.mark.parametrize(
    ("shape", "grid"), [((1, 1), (1, 1)), ((2, 900), (1, 84)), ((900, 1200), (21, 28))]
)
def test_the_grid_follows_the_photo_within_bounds(network, as_photo, shape, grid):
    found = describe(as_photo(np.full((*shape, 3), 120, np.uint8)), "dinov2")
    assert found.grid == grid
    assert np.allclose(np.linalg.norm(found.values, axis=1), 1, atol=0.01)


def test_summaries_know_a_thing_in_other_colours(network, as_photo):
    cat, coffee = skimage.data.chelsea()[::3, ::3], skimage.data.coffee()[::4, ::4]
    photos = [as_photo(pixels) for pixels in (cat, cat[:, ::-1, ::-1], coffee)]
    vocabulary = learn_vocabulary(photos, FeatureSettings("dinov2", 20), Progress())
    rows = summarise(index_photos(photos, vocabulary, Progress()), Progress())
    assert np.linalg.norm(rows[0] - rows[1]) < 0.7 * np.linalg.norm(rows[0] - rows[2])


def test_extraction_never_downloads_and_says_what_to_do(not_downloaded, photos, empty_cache):
    assert not DINOV2.is_available()
    with pytest.raises(InputError, match=DINOV2.folder_variable):
        learn_vocabulary(photos, FeatureSettings("dinov2"), Progress())


def test_a_failed_download_says_what_to_do(not_downloaded, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=f"Check the connection.*{DINOV2.folder_variable}"):
        DINOV2.download(Progress())


def test_a_download_reports_and_can_be_cancelled(not_downloaded, monkeypatch):
    def fetch(*_, tqdm_class):
        with tqdm_class(total=88_000_000, initial=0) as bar:
            for _ in range(220):
                bar.update(400_000)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    seen = []
    DINOV2.download(Progress(on_status=seen.append))
    assert seen[-1].done == seen[-1].total == DINOV2.megabytes
    progress = Progress(on_status=lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        DINOV2.download(progress)


def test_a_local_folder_must_hold_these_weights(tmp_path, monkeypatch):
    monkeypatch.setenv(DINOV2.folder_variable, str(tmp_path))
    with pytest.raises(InputError, match="holds no model"):
        DINOV2.download(Progress())
    file = tmp_path / "model.safetensors"
    file.write_bytes(b"cut short")
    assert DINOV2.is_available()
    with pytest.raises(InputError, match="is damaged"):
        dinov2.load()
    save_file({"other": np.zeros(3, np.float32)}, file)
    with pytest.raises(InputError, match="not the weights"):
        dinov2.load()
