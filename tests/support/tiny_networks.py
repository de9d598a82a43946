"""Both networks with four thin layers of random weights, in the place of the real ones."""

import numpy as np
import pytest
from safetensors.numpy import save_file

from nmfexplorer.models import card, encoder
from nmfexplorer.runtime import device

LAYERS = 4  # the last is the first to be in float16
HIDDEN = 32

needs_card = pytest.mark.skipif(
    card.find_card() is None,
    reason="needs a graphics card, or the software driver that .ci/run sets up",
)


def install(monkeypatch, folder, choice, size=1.0):
    """Start as a new process would, with an empty cache. `size` scales DINOv2's hidden values."""
    random = np.random.default_rng(list(folder.name.encode()))  # so each test loads afresh
    for name, tensors in (("dinov2", _dinov2(random, size)), ("siglip2", _siglip2(random))):
        (folder / name).mkdir()
        floats = {key: tensor.astype(np.float32) for key, tensor in tensors.items()}
        save_file(floats, folder / name / "model.safetensors")
        monkeypatch.setenv(f"NMFEXPLORER_{name.upper()}", str(folder / name))
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(folder / "cache"))
    monkeypatch.setenv(device.VARIABLE, choice)
    monkeypatch.setattr(device, "_requested", None)
    monkeypatch.setattr(device, "_status", device.DeviceStatus())
    monkeypatch.setattr(encoder, "_PROBE_SHAPE", (56, 70))


def _dense(random, name, inputs, outputs, gain=1.0):
    weight = random.normal(0, gain / inputs**0.5, (outputs, inputs))
    return {f"{name}.weight": weight, f"{name}.bias": random.normal(0, 0.1, outputs)}


def _norm(random, name, width):
    return {f"{name}.weight": random.normal(1, 0.1, width), f"{name}.bias": np.zeros(width)}


def _dinov2(random, size, width=384):
    tensors = {
        "embeddings.cls_token": random.normal(size=width),
        "embeddings.position_embeddings": random.normal(0, 0.1, (1 + 37**2, width)),
        **_dense(random, "embeddings.patch_embeddings.projection", 3 * 14**2, width),
        **_norm(random, "layernorm", width),
    }
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            tensors |= _dense(random, f"{layer}.attention.{name}", width, width)
        for number in "12":
            tensors |= _norm(random, f"{layer}.norm{number}", width)
            tensors[f"{layer}.layer_scale{number}.lambda1"] = random.uniform(0.5, 1, width)
        tensors |= _dense(random, f"{layer}.mlp.fc1", width, HIDDEN, size)
        tensors |= _dense(random, f"{layer}.mlp.fc2", HIDDEN, width, 1 / size)
    return tensors


def _siglip2(random, width=768):
    tensors = {
        "embeddings.position_embedding.weight": random.normal(0, 0.1, (14**2, width)),
        **_dense(random, "embeddings.patch_embedding", 3 * 16**2, width),
        **_norm(random, "post_layernorm", width),
    }
    for layer in (f"encoder.layers.{number}" for number in range(LAYERS)):
        for name in ("q", "k", "v", "out"):
            tensors |= _dense(random, f"{layer}.self_attn.{name}_proj", width, width)
        for number in "12":
            tensors |= _norm(random, f"{layer}.layer_norm{number}", width)
        tensors |= _dense(random, f"{layer}.mlp.fc1", width, HIDDEN)
        tensors |= _dense(random, f"{layer}.mlp.fc2", HIDDEN, width)
    return {f"vision_model.{name}": tensor for name, tensor in tensors.items()}
