"""Downloading a public file from the Hugging Face Hub, without saying who is asking."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, hf_hub_download
from tqdm import tqdm

from nmfexplorer.runtime.progress import Progress

_MEGABYTE = 1_000_000
_SECONDS_BETWEEN_CHECKS = 0.1

_settings_lock = threading.Lock()


class DownloadFailed(Exception):
    """The message is the cause, as a clause."""


def download(repository: str, revision: str, name: str, progress: Progress) -> Path:
    """Fetch one file into the Hub's cache, and advance `progress` by its megabytes."""
    received = 0

    def count(size: int) -> None:
        nonlocal received
        before, received = received, received + size
        progress.advance(received // _MEGABYTE - before // _MEGABYTE)

    def fetch() -> str:
        with _without_telemetry():
            progress.check()
            bar = _bar_calling(count)
            return hf_hub_download(repository, name, revision=revision, token=False, tqdm_class=bar)

    if constants.HF_HUB_OFFLINE:
        raise DownloadFailed("HF_HUB_OFFLINE forbids it")
    # On another thread, so that Cancel need not wait for a retry or for the next 10 MB.
    executor = ThreadPoolExecutor(1)
    fetching = executor.submit(fetch)
    executor.shutdown(wait=False)
    try:
        while not wait([fetching], _SECONDS_BETWEEN_CHECKS).done:
            progress.check()
        return Path(fetching.result())
    except KeyboardInterrupt:
        progress.cancel()
        raise
    except (OSError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        raise DownloadFailed(_cause(error)) from error


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """Keep the client from reporting on this machine, and leave it as it was for a notebook.

    Its Xet transport is turned off too, which has telemetry of its own and cannot be cancelled.
    """
    with _settings_lock:
        before = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET
        constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
        try:
            yield
        finally:
            constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET = before


def _bar_calling(count: Callable[[int], None]) -> Any:
    """Return a class of progress bar that draws nothing, and passes on the bytes that arrive."""

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # or tqdm starts a thread

        def __init__(self, **_: object) -> None:
            super().__init__(disable=True)

        def update(self, n: Any = 1) -> None:
            count(n)

    return Bar


def _cause(error: BaseException) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.HfHubHTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason_phrase}"
    if isinstance(error, OSError) and error.strerror:
        return f"{constants.HF_HUB_CACHE} cannot be written ({error.strerror})"
    return f"the connection failed ({str(error) or type(error).__name__})"
