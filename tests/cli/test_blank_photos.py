"""A photo with no descriptors gets no keywords, and the user is told."""

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.annotation.settings import ANNOTATORS
from tests.support.cli import run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("flat"), np.random.default_rng(0)
    for number in range(9):
        noise = Image.fromarray(random.integers(256, size=(12, 12, 3), dtype=np.uint8))
        noise.resize((96, 96)).save(root / f"{number}.png")
    Image.new("RGB", (96, 96), "grey").save(root / "flat.png")
    rows = [f"{number}.png,{'ab'[number % 2]}" for number in range(8)]
    (root / "labels.csv").write_text("\n".join(["image,keywords", *rows]))
    return root


@pytest.mark.parametrize("method", ANNOTATORS)
def test_no_method_gives_a_flat_photo_keywords(folder, method):
    with pytest.warns(UserWarning, match="flat.png"):
        found = nmfexplorer.annotate(folder, features="sift", terms=10, method=method)
    assert found["flat.png"] == []
    assert found["8.png"]


def test_nor_does_a_saved_model(folder, tmp_path):
    out, model = tmp_path / "out.csv", tmp_path / "model.nmfx"
    run("annotate", folder, "--features", "sift", "--terms", 10, "--out", out, "--save", model)
    outcome = run("annotate", folder, "--model", model, "--out", out, "--json")
    assert "flat.png" in outcome.err
    assert '"path":"flat.png","keywords":[]' in "".join(outcome.out.split())
