import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from nmfexplorer.models.dinov2 import DINOV2, WIDTH, load
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import OnProcessor
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

PIXELS = skimage.data.astronaut()[:448:2, 32:424:2]
# Every 24th value of four tokens of PIXELS, from transformers 5.27.1 on PyTorch 2.13 in float32.
# fmt: off
RECORDED = {
    "class": [-2.189, 1.347, 2.48, -2.743, 3.095, 5.894, 2.823, 1.905,
              0.842, 4.855, -0.719, -2.554, 0.425, 0.379, -2.367, -0.509],
    (3, 7): [0.094, -4.765, 5.974, 2.833, 1.028, 0.662, 1.489, -3.207,
             -5.136, -2.044, -3.69, 1.048, -3.149, -1.006, -1.324, 1.586],
    (10, 2): [-2.768, -0.009, 0.489, 2.341, -0.235, 4.131, 1.731, 2.275,
              0.388, -1.381, 1.269, 1.833, -0.06, 0.08, 0.971, 1.64],
    (15, 13): [3.874, -1.247, 1.541, -4.124, -0.99, 4.597, 0.935, -0.981,
               0.042, -2.567, 0.92, -3.878, -1.044, -0.528, -2.057, 4.545],
}
# fmt: on


@pytest.fixture(scope="module")
def exact(data):
    DINOV2.download(Progress())
    network = load()
    layers = OnProcessor(network.transformer, Precision.FLOAT32)
    return network.output_tokens(PIXELS, layers(network.input_tokens(PIXELS)))


def test_in_float32_the_tokens_are_the_reference_implementations(exact):
    for place, recorded in RECORDED.items():
        token = exact.classes[-1] if place == "class" else exact.patches[place]
        assert np.abs(token[::24] - recorded).max() < 0.002


def test_eight_bits_change_the_tokens_little(exact):
    a, b = (
        np.vstack([tokens.classes[-1], tokens.patches.reshape(-1, WIDTH)])
        for tokens in (exact, *load().embed([PIXELS]))
    )
    cosines = np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
    assert cosines.mean() > 0.98 and cosines[0] > 0.97


def test_a_photos_tokens_do_not_depend_on_its_batch(exact):
    photo = PIXELS[:56, :70]
    (alone,) = load().embed([photo])
    _, among, _ = load().embed([np.full_like(photo, 255), photo, PIXELS[:14, :28]])
    assert np.array_equal(alone.patches, among.patches)
    assert np.array_equal(alone.classes, among.classes)


def test_a_local_folder_must_hold_this_network(tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_DINOV2", str(tmp_path))
    file = tmp_path / "model.safetensors"
    file.write_bytes(b"cut short")
    with pytest.raises(InputError, match="is damaged"):
        load()
    save_file({"other": np.zeros(3, np.float32)}, file)
    with pytest.raises(InputError, match="not the weights"):
        load()
