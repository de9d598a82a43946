import huggingface_hub.constants
import pytest

from tests.support.cli import run, run_json


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    for name in ("DINOV2", "SIGLIP2"):
        monkeypatch.delenv(f"NMFEXPLORER_{name}", raising=False)


def test_the_list_says_what_is_on_this_machine(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").touch()
    for name in ("DINOV2", "SIGLIP2"):  # the second lacks its tokenizer
        monkeypatch.setenv(f"NMFEXPLORER_{name}", str(tmp_path))
    models = {each["name"]: each for each in run_json("models", "list")["models"]}
    assert (models["dinov2"]["path"], models["siglip2"]["path"]) == (str(tmp_path), None)
    assert run_json("models", "get", "DINOv2") == models["dinov2"]
    shown = run("models", "list").out
    assert all(part in shown for part in ("1,535 MB", "Apache 2.0", "Not downloaded"))


@pytest.mark.parametrize(
    ("name", "remedy"), [("clip", "dinov2, siglip2"), ("siglip2", "NMFEXPLORER_SIGLIP2")]
)
def test_a_model_that_cannot_be_had_is_explained(name, remedy):
    outcome = run("models", "get", name)
    assert outcome.status == 2 and remedy in outcome.err
