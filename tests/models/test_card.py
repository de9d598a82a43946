"""Tiny networks on a real WebGPU device, which without a card is Mesa's software driver."""

import subprocess
import sys

import numpy as np
import psutil
import pytest

from nmfexplorer import discover, open_collection
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.models import card, dinov2, encoder, siglip2
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import OnProcessor
from nmfexplorer.runtime.device import VARIABLE, device_status
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.reading.preparation import PhotoWork, prepare
from tests.support import tiny_networks
from tests.support.cli import run, run_json
from tests.support.collections import read
from tests.support.colour_models import colour_folder
from tests.support.tiny_networks import needs_card

RANDOM = np.random.default_rng(0)
SHAPES = [(28, 42), (14, 14), (42, 28), *[(28, 42)] * encoder.BATCH]
PHOTOS = [RANDOM.integers(256, size=(*shape, 3), dtype=np.uint8) for shape in SHAPES]


@pytest.fixture
def use(monkeypatch, tmp_path):
    return lambda choice, **options: tiny_networks.install(monkeypatch, tmp_path, choice, **options)


def least_cosine(network, photos):
    """Against float32 on the processor, which other tests compare with `transformers`."""
    inputs = [network.input_tokens(pixels) for pixels in photos]
    exact = map(OnProcessor(network.transformer, Precision.FLOAT32), inputs)
    a, b = (
        np.vstack([np.vstack([each.firsts, each.tokens]) for each in side])
        for side in (network.encoder(inputs), exact)
    )
    return (np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))).min()


def assert_fell_back(caplog, cause):
    assert least_cosine(dinov2.load(), PHOTOS) > 0.99
    assert least_cosine(siglip2.image_encoder(), PHOTOS[:1]) > 0.99
    (message,) = caplog.messages
    assert cause in message and dict(device_status().networks) == {
        "DINOv2": "cpu",
        "SigLIP 2": "cpu",
    }
    assert encoder.batch_size(dinov2.DINOV2) == 1


@needs_card
def test_both_networks_agree_with_the_processor_in_batches_of_any_shapes(use):
    use("gpu")
    assert least_cosine(dinov2.load(), PHOTOS) > 0.9999
    assert least_cosine(siglip2.image_encoder(), PHOTOS[:2]) > 0.9999
    assert dict(device_status().networks) == {"DINOv2": "gpu", "SigLIP 2": "gpu"}
    alone, among = (dinov2.load().embed(batch)[0] for batch in (PHOTOS[:1], PHOTOS))
    assert np.array_equal(alone.patches, among.patches)
    assert run_json("models", "list")["device"] == "gpu"


@needs_card
def test_weights_that_overflow_float16_run_on_the_card_in_float32(use):
    use("gpu", size=1e5)
    assert least_cosine(dinov2.load(), PHOTOS) > 0.99999 and device_status().on_card


@needs_card
def test_a_card_that_is_lost_while_reading_loses_no_photo(use, tmp_path, caplog):
    use("gpu")
    process = dinov2.load().encoder.card().process
    progress = Progress(lambda status: status.label == "Extracting features" and process.kill())
    work = PhotoWork(FeatureSettings("dinov2"), for_bases=False)
    done = prepare(read(colour_folder(tmp_path / "photos")), work, None, progress)
    assert (done.extracted, done.failed, done.dropped) == (6, {}, 0)
    assert_fell_back(caplog, "stopped answering")


@needs_card
def test_a_card_that_hangs_is_given_up(use, monkeypatch, caplog):
    use("gpu")
    process = dinov2.load().encoder.card().process
    psutil.Process(process.pid).suspend()
    monkeypatch.setattr(card, "_SECONDS_TO_ANSWER", 0.2)
    assert_fell_back(caplog, "stopped answering")
    assert process.poll() is not None


@needs_card
def test_a_wrong_answer_is_found_on_first_use(use, monkeypatch, caplog):
    use("gpu")
    right = card.OnCard.__call__
    monkeypatch.setattr(card.OnCard, "__call__", lambda *call: right(*call) + 0.2)
    assert_fell_back(caplog, "differs from the processor's")


@needs_card
@pytest.mark.parametrize(
    ("batch", "cause"),
    [(np.full((1, 3, 384), np.nan, np.float32), "wrong answer"), (np.zeros(3), "card failed")],
    ids=["not finite", "an error, as when memory runs out"],
)
def test_a_later_fault_ends_the_cards_process(use, batch, cause):
    use("gpu")
    on_card = dinov2.load().encoder.card()
    with pytest.raises(card.CardFailed, match=cause):
        on_card(batch)
    assert on_card.process.poll() is not None


@needs_card
@pytest.mark.skipif(sys.platform != "linux", reason="needs Vulkan's loader")
def test_a_missing_driver_is_named(use, monkeypatch, tmp_path, caplog):
    use("auto")
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    assert_fell_back(caplog, "no driver")


@pytest.mark.parametrize("choice", ["auto", "gpu"])
def test_the_lack_of_a_card_is_mentioned_only_if_one_was_asked_for(
    use, monkeypatch, caplog, choice
):
    use(choice)
    monkeypatch.setattr(card, "_devices", list)
    assert least_cosine(dinov2.load(), PHOTOS) > 0.99
    assert len(caplog.messages) == (choice == "gpu")
    assert "Device: the processor, since no graphics card" in run("models", "list").out


@needs_card
@pytest.mark.parametrize(("allowance", "winner"), [(1e9, "gpu"), (1e-9, "cpu")])
def test_the_faster_device_is_chosen_and_remembered(use, monkeypatch, caplog, allowance, winner):
    use("auto")
    monkeypatch.setattr(encoder, "_ALLOWANCE", allowance)
    dinov2.load().embed(PHOTOS[:1])
    assert device_status().networks == (("DINOv2", winner),) and not caplog.messages
    monkeypatch.setattr(encoder, "_ALLOWANCE", 1 / allowance)
    afresh = dinov2.Dinov2(dinov2.load().transformer.file)
    assert bool(afresh.encoder.card()) == (winner == "gpu")
    assert (encoder.batch_size(dinov2.DINOV2) > 1) == (winner == "gpu")


@needs_card
@pytest.mark.parametrize(("first", "second"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_project_opens_on_the_other_device_with_its_fit(
    use, monkeypatch, tmp_path, first, second
):
    use(first)
    photos, project = colour_folder(tmp_path / "photos"), tmp_path / "work.nmfx"
    options = "--features", "dinov2", "--terms", 20, "--rank", 3, "--out", tmp_path / "out"
    run_json("discover", photos, *options, "--save", project)
    made = discover(open_collection(project))
    assert device_status().networks == (("DINOv2", first),)

    monkeypatch.setenv(VARIABLE, second)
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "another cache"))
    run_json("discover", project, "--out", tmp_path / "again", "--label-maps")
    opened = discover(open_collection(project))
    assert device_status().networks == (("DINOv2", second),)
    assert np.array_equal(made.W, opened.W)


@needs_card
def test_the_cards_process_ends_with_a_killed_app(use):
    use("gpu")
    script = """
from nmfexplorer.models import card, dinov2, precision
on_card = card.OnCard(dinov2.load().transformer, precision.Precision.FLOAT32)
print(on_card.process.pid, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as app:
        server = psutil.Process(int(app.stdout.readline()))
        app.kill()
    _, alive = psutil.wait_procs([server], timeout=10)
    assert not alive or server.status() == psutil.STATUS_ZOMBIE


def test_the_option_outranks_the_variable_and_both_are_checked(monkeypatch):
    monkeypatch.setenv(VARIABLE, "cuda")
    assert "Device: the processor, as chosen" in run("models", "list", "--device", "cpu").out
    for options, source in (((), VARIABLE), (("--device", "tpu"), "--device")):
        outcome = run("models", "list", *options)
        assert outcome.status == 2 and f"{source} must be auto, cpu or gpu" in outcome.err
