import hashlib
import random
import threading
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
    """Serves one file on loopback, and records the first byte that each request asks for."""

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Reply)
        self.folder, self.served, self.starts = cache / "models--someone--tiny", WEIGHTS, []
        self.honours_ranges, self.hangs_up_at = True, None

    def put(self, revision, content):
        file = self.folder / "snapshots" / revision / "model.bin"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def partial(self):
        (file,) = self.folder.glob("blobs/*.incomplete")
        return file

    def interrupt(self):
        self.hangs_up_at = 700_000
        with pytest.raises(InputError, match=r"Check the connection.*NMFEXPLORER_TINY"):
            TINY.download(Progress())
        self.hangs_up_at = None


class Reply(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.starts.append(int(self.headers["Range"].removeprefix("bytes=").rstrip("-")))
        start = hub.starts[-1] if hub.honours_ranges else 0
        if self.path != f"/someone/tiny/{PINNED}/model.bin" or start >= len(hub.served):
            self.send_error(416 if start else 404)
            return
        self.send_response(206 if hub.honours_ranges else 200)
        self.send_header("Content-Length", str(len(hub.served) - start))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(hub.served[start : hub.hangs_up_at])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with Hub(tmp_path) as hub:
        template = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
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


def test_a_cancelled_download_carries_on_where_it_stopped(hub):
    class Impatient(Progress):
        def advance(self, steps=1):
            if steps:
                self.cancel()
            super().advance(steps)

    with pytest.raises(Cancelled):
        TINY.download(Impatient())
    assert not TINY.is_available()
    seen = []
    TINY.download(Progress(on_status=seen.append))
    assert hub.starts == [0, 1_000_000] and seen[-1].done == 2
    assert TINY.path("model.bin").read_bytes() == WEIGHTS


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_broken_connection_says_what_to_do_and_is_resumed(hub, honours_ranges):
    hub.interrupt()
    hub.honours_ranges = honours_ranges
    TINY.download(Progress())
    assert hub.starts == [0, 700_000] and TINY.path("model.bin").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("kept", "starts"),
    [(b"wrong", [5, 0]), (WEIGHTS, [2_000_000]), (WEIGHTS + b"!", [2_000_001, 0])],
    ids=["damaged", "whole", "too long"],
)
def test_what_was_kept_is_used_only_if_it_is_right(hub, kept, starts):
    hub.interrupt()
    hub.partial().write_bytes(kept)
    TINY.download(Progress())
    assert hub.starts[1:] == starts and TINY.path("model.bin").read_bytes() == WEIGHTS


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
    assert not TINY.is_available()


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
