import hashlib

import huggingface_hub
import pytest

from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress

WEIGHTS, PINNED, LATER = b"the weights", "a" * 40, "b" * 40
TINY = Network(
    name="tiny",
    title="Tiny",
    repository="someone/tiny",
    revision=PINNED,
    files={"model.bin": hashlib.sha256(WEIGHTS).hexdigest()},
    megabytes=2,
    licence="MIT",
)


class Hub:
    """Stands in for the client's download, and writes the cache as it does."""

    def __init__(self, cache):
        self.folder, self.served, self.fetched = cache / "models--someone--tiny", WEIGHTS, []

    def put(self, revision, content):
        file = self.folder / "snapshots" / revision / "model.bin"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def download(self, repository, name, *, revision, force_download, tqdm_class):
        file = self.folder / "snapshots" / revision / name
        if force_download or not file.exists():
            self.fetched.append(revision)
            with tqdm_class(total=2_000_000, initial=0) as bar:
                for _ in range(5):
                    bar.update(400_000)
            self.put(revision, self.served)
        return str(file)


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    yield hub
    assert not huggingface_hub.constants.HF_HUB_DISABLE_XET


def test_the_pinned_revision_is_downloaded_once_with_progress(hub):
    assert not TINY.is_available()
    seen, before = [], TINY.checksum()
    for _ in range(2):
        TINY.download(Progress(on_status=seen.append))
    assert hub.fetched == [PINNED] and seen[-1].done == seen[-1].total == 2
    assert TINY.path("model.bin").read_bytes() == WEIGHTS and TINY.checksum() == before


def test_a_download_can_be_cancelled():
    progress = Progress(on_status=lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        TINY.download(progress)
    assert not TINY.is_available()


@pytest.mark.parametrize(("content", "used"), [(WEIGHTS, True), (b"other weights", False)])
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


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"Check the connection.*NMFEXPLORER_TINY"):
        TINY.download(Progress())


def test_a_local_folder_is_known_by_its_own_checksum(hub, tmp_path, monkeypatch):
    pinned = TINY.checksum()
    monkeypatch.setenv("NMFEXPLORER_TINY", str(tmp_path))
    with pytest.raises(InputError, match=r"holds no model\.bin"):
        TINY.download(Progress())
    (tmp_path / "model.bin").write_bytes(WEIGHTS)
    assert TINY.checksum() == pinned
    (tmp_path / "model.bin").write_bytes(b"fine-tuned")
    TINY.download(Progress())
    assert TINY.checksum() == hashlib.sha256(b"fine-tuned").hexdigest() and not hub.fetched
