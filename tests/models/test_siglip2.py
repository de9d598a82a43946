import json

import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from nmfexplorer.features.embeddings import embedder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.models import siglip2
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.siglip2 import SIGLIP2, WIDTH
from nmfexplorer.models.tokenizer import ExcerptTokenizer
from nmfexplorer.models.transformer import OnProcessor
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.benchmarks.networks import TEXTS, synthetic_photo

# Every 96th value, from transformers 5.27.1 on PyTorch 2.13 in float32. Vectors are at unit length.
RECORDED = {
    "token": [-0.6768, -2.3236, 1.7521, 0.5984, 1.6264, 1.374, 0.4692, -0.077],
    "photo": [-0.0011, -0.0311, -0.0085, 0.0004, -0.0528, -0.009, 0.0305, 0.0019],
    "region": [-0.0163, -0.0166, 0.0122, 0.0076, -0.0628, -0.0204, 0.0502, 0.0062],
    "text": [0.0272, -0.082, -0.0379, -0.0132, 0.0171, 0.0131, -0.0066, -0.0223],
}


@pytest.fixture(scope="module")
def weights(data):
    SIGLIP2.download(Progress())
    return SIGLIP2.path("model.safetensors")


def test_photos_agree_with_the_reference_implementation(weights):
    pool, pixels = siglip2.pooling_head(), synthetic_photo()
    network = siglip2.image_encoder()
    layers = OnProcessor(network.transformer, Precision.FLOAT32)
    tokens = network.output_tokens(layers(network.input_tokens(pixels))).reshape(-1, WIDTH)
    assert tokens[47, ::96] == pytest.approx(RECORDED["token"], abs=2e-3)
    assert pool(tokens)[::96] == pytest.approx(RECORDED["photo"], abs=2e-4)
    assert pool(tokens[:42])[::96] == pytest.approx(RECORDED["region"], abs=2e-4)
    assert pool(network.embed([pixels])[0].reshape(-1, WIDTH)) @ pool(tokens) > 0.99


def test_texts_agree_with_the_reference_implementation(weights):
    exact = siglip2.TextEncoder(weights, Precision.FLOAT32)(TEXTS[0])
    assert exact[::96] == pytest.approx(RECORDED["text"], abs=2e-4)
    assert siglip2.text_encoder()(TEXTS[0]) @ exact > 0.995
    assert siglip2.calibration() == pytest.approx([112.669, -16.772], abs=1e-3)


@pytest.mark.parametrize("text", ["", "<eos> <pad>", "caf\udce9", "sheep " * 500], ids=range(4))
def test_any_text_ends_once_and_fills_the_sequence(weights, text):
    ids = siglip2.text_encoder().token_ids(text)
    end = ids.index(1)
    assert len(ids) == 64 and 0 not in ids[:end] and not any(ids[end + 1 :])


def test_words_find_their_photos_in_any_language_and_batch(weights):
    words = embedder(FeatureSettings("dinov2+siglip2"))
    pictures = skimage.data.chelsea(), skimage.data.coffee()
    tokens = (each.reshape(-1, WIDTH) for each in siglip2.image_encoder().embed(pictures))
    photos = np.array([siglip2.pooling_head()(each) for each in tokens])
    texts = words.embed_texts(["кошка", "eine Tasse Kaffee", "a rocket"], Progress())
    assert (photos @ texts.T).argmax(1).tolist() == [0, 1]
    assert np.array_equal(words.embed_texts(["A Rocket"], Progress())[0], texts[2])


def test_a_local_folder_must_hold_this_network(tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_SIGLIP2", str(tmp_path))
    file = tmp_path / "model.safetensors"
    file.write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"holds no tokenizer\.json"):
        siglip2.text_encoder()
    (tmp_path / "tokenizer.json").write_text("<html>")
    with pytest.raises(InputError, match=r"tokenizer\.json is damaged"):
        siglip2.text_encoder()
    with pytest.raises(InputError, match=r"safetensors is damaged"):
        siglip2.image_encoder()
    save_file({"other": np.zeros(3, np.float32)}, file)
    for load in (siglip2.image_encoder, siglip2.pooling_head, siglip2.calibration):
        with pytest.raises(InputError, match="not the weights"):
            load()


def test_an_excerpt_of_the_tokenizer_gives_the_ids_of_the_whole(weights):
    from tokenizers import Tokenizer

    file = siglip2.SIGLIP2.path("tokenizer.json")
    whole, excerpt = Tokenizer.from_file(str(file)).compile(), ExcerptTokenizer(file)
    pieces = [
        "a",
        "photo",
        "ß",
        "wheelbarrow",
        "雪の山",
        "кошка",
        "غروب",
        "🐕",
        "\U000e0101",
        "1984",
    ]
    pieces += [" ", "  ", "\n", "\t\t", "▁", "<eos>", "<mask>", "<b>", "<0x41>", "'s", "...", "\0"]
    random = np.random.default_rng(0)
    for length in range(40):
        text = "".join(pieces[each] for each in random.integers(len(pieces), size=length))
        options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None}
        assert excerpt(text) == list(whole.encode(text, **options).ids)


def test_the_merges_follow_from_the_tokens(weights):
    file = siglip2.SIGLIP2.path("tokenizer.json")
    model = json.loads(file.read_bytes())["model"]
    ours, theirs = ExcerptTokenizer(file).merges(model["vocab"]), list(map(tuple, model["merges"]))
    for merges in (ours, theirs):
        merges.remove(("\t", "\t"))  # it ties with ("i", "n"), with which it cannot compete
    assert ours == theirs
