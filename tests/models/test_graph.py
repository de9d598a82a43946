import numpy as np
import pytest
from scipy.special import erf, softmax

from nmfexplorer.models.graph import Graph, submodule

WIDTH, HEADS = 16, 4
RANDOM = np.random.default_rng(0)
TOKENS = RANDOM.standard_normal((7, WIDTH), np.float32)
DENSE = {
    "weight": RANDOM.standard_normal((WIDTH, WIDTH), np.float32),
    "bias": RANDOM.standard_normal(WIDTH, np.float32),
}


@pytest.mark.parametrize(("quantised", "error"), [(False, 1e-6), (True, 0.02)])
def test_a_dense_layer_matches_numpy(quantised, error):
    graph, gain = Graph(), np.geomspace(0.01, 10, WIDTH, dtype=np.float32)
    layer = graph.compile(graph.linear(graph.INPUT, DENSE, quantised=quantised, gain=gain), WIDTH)
    expected = TOKENS @ DENSE["weight"].T + DENSE["bias"]
    assert np.linalg.norm(layer(TOKENS) / gain - expected) < error * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("approximate", "step"),
    [
        ("none", lambda x: erf(x / np.sqrt(2))),
        ("tanh", lambda x: np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    ],
)
def test_gelu_follows_its_formula(approximate, step):
    graph = Graph()
    layer = graph.compile(graph.gelu(graph.INPUT, approximate), WIDTH)
    assert np.allclose(layer(TOKENS), TOKENS * (1 + step(TOKENS)) / 2, atol=1e-5)


def test_attention_pools_tokens_with_a_constant_query():
    graph, query = Graph(), DENSE["bias"]
    pooled = graph.attention(query[None, None], graph.INPUT, graph.INPUT, heads=HEADS)
    heads = TOKENS.reshape(len(TOKENS), HEADS, -1)
    scores = np.einsum("nhd,hd->nh", heads, query.reshape(HEADS, -1)) / np.sqrt(WIDTH / HEADS)
    expected = np.einsum("nh,nhd->hd", softmax(scores, axis=0), heads).reshape(1, WIDTH)
    assert np.allclose(graph.compile(pooled, WIDTH)(TOKENS), expected, atol=1e-5)


def test_a_submodule_is_not_confused_with_a_longer_name():
    assert submodule({"layer.1.bias": 1, "layer.10.bias": 10}, "layer.1") == {"bias": 1}
