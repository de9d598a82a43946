import hashlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import pytest

from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress

WEIGHTS, PINNED, LATER = random.Random(0).randbytes(2_000_000), "a" * 40, "b" * 40
TINY = Network(
    name="tiny",
    title="Tiny",
    repository="someone/tiny",
    revision=PINNED,
    files={"model.bin": hashlib.sha256(WEIGHTS).hexdigest()},
    megabytes=2,
    licence="MIT",
)


class Hub(ThreadingHTTPServer):
    """Serves one file on loopback. Each of the `faults` spoils one request for its content."""

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Reply)
        self.folder, self.served = cache / "models--someone--tiny", WEIGHTS
        self.starts, self.requests, self.faults, self.refuses = [], [], [], None
        self.flowing = threading.Event()
        self.flowing.set()

    def put(self, revision, content):
        file = self.folder / "snapshots" / revision / "model.bin"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


class Reply(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(self.server.refuses or 200, len(self.server.served))

    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        hub.starts.append(start)
        fault = hub.faults.pop() if hub.faults else None
        if isinstance(fault, int):
            self.answer(fault, 0)
            return
        self.answer(206 if start else 200, len(hub.served) - start)
        hub.flowing.wait(30)
        with suppress(ConnectionError):
            self.wfile.write(hub.served[start : 700_000 if fault == "cut" else None])

    def answer(self, status, length):
        self.server.requests.append((self.path, str(self.headers).lower()))
        self.send_response(status)
        self.send_header("X-Repo-Commit", PINNED)
        self.send_header("ETag", hashlib.sha256(self.server.served).hexdigest())
        self.send_header("Content-Length", length)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with Hub(tmp_path) as hub:
        template = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", template.partition("/{")[0])
        monkeypatch.setenv("HF_TOKEN", "hf_madeup")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.shutdown()


def test_the_pinned_revision_is_downloaded_once_with_progress(hub):
    assert not TINY.is_available()
    seen, before = [], TINY.checksum()
    for _ in range(2):
        TINY.download(Progress(on_status=seen.append))
    assert hub.starts == [0] and seen[-1].done == seen[-1].total == 2
    assert TINY.path("model.bin").read_bytes() == WEIGHTS and TINY.checksum() == before


def test_nothing_is_sent_that_tells_who_is_asking(hub, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "some-tool")
    TINY.download(Progress())
    for path, headers in hub.requests:
        assert path == f"/someone/tiny/{PINNED}/model.bin"
        assert "hf_madeup" not in headers and "agent/" not in headers
    assert len(hub.requests) == 2 and not huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY


def test_cancelling_does_not_wait_for_a_stalled_server(hub):
    hub.flowing.clear()
    progress = Progress()
    with ThreadPoolExecutor() as pool:
        download = pool.submit(TINY.download, progress)
        while not hub.starts and not download.done():
            time.sleep(0.01)
        progress.cancel()
        assert isinstance(download.exception(timeout=5), Cancelled)
    hub.flowing.set()
    assert not TINY.is_available()
    TINY.download(Progress())
    assert TINY.is_available() and not list(hub.folder.rglob("*.incomplete"))


@pytest.mark.parametrize("fault", [429, "cut"])
def test_a_busy_server_or_a_cut_connection_is_tried_again(hub, fault):
    hub.faults = [fault]
    TINY.download(Progress())
    assert len(hub.starts) == 2 and TINY.path("model.bin").read_bytes() == WEIGHTS


@pytest.mark.parametrize("at_once", [True, False])
def test_a_refusal_is_named(hub, at_once):
    hub.refuses, hub.faults = 403 if at_once else None, [403]
    with pytest.raises(InputError, match=r"answered 403 Forbidden.*NMFEXPLORER_TINY"):
        TINY.download(Progress())


def test_a_cache_that_cannot_be_written_is_named(hub):
    hub.folder.write_text("in the way")
    with pytest.raises(InputError, match="cannot be written"):
        TINY.download(Progress())


def test_two_downloads_at_once_fetch_one_copy(hub):
    with ThreadPoolExecutor() as pool:
        list(pool.map(TINY.download, [Progress(), Progress()]))
    assert hub.starts == [0] and TINY.is_available()


@pytest.mark.parametrize(
    ("content", "used"), [(WEIGHTS, True), (b"other weights", False)], ids=["same", "other"]
)
def test_an_unpinned_download_is_used_only_if_it_is_the_same(hub, content, used):
    hub.put(LATER, content)
    (hub.folder / "refs").mkdir()
    (hub.folder / "refs/main").write_text(LATER)
    assert TINY.is_available() == used


def test_a_damaged_copy_is_downloaded_again(hub):
    TINY.download(Progress())
    hub.put(PINNED, WEIGHTS[:-1])
    assert not TINY.is_available()
    TINY.download(Progress())
    assert TINY.path("model.bin").read_bytes() == WEIGHTS


def test_a_download_of_other_bytes_is_refused(hub):
    hub.served = b"a proxy's login page"
    with pytest.raises(InputError, match="checksum"):
        TINY.download(Progress())
    assert not TINY.is_available() and not list(hub.folder.glob("blobs/*"))


def test_offline_mode_is_respected(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"HF_HUB_OFFLINE.*NMFEXPLORER_TINY"):
        TINY.download(Progress())
    assert not hub.starts


def test_a_local_folder_is_known_by_its_own_checksum(hub, tmp_path, monkeypatch):
    pinned = TINY.checksum()
    monkeypatch.setenv("NMFEXPLORER_TINY", str(tmp_path))
    with pytest.raises(InputError, match=r"holds no model\.bin"):
        TINY.download(Progress())
    (tmp_path / "model.bin").write_bytes(WEIGHTS)
    assert TINY.checksum() == pinned
    (tmp_path / "model.bin").write_bytes(b"fine-tuned")
    TINY.download(Progress())
    assert TINY.checksum() == hashlib.sha256(b"fine-tuned").hexdigest() and not hub.starts
