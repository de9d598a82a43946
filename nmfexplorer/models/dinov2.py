"""Finding, downloading and loading the DINOv2 weights. Only `download` uses the network."""

import functools
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.models.transformer import Transformer

DOWNLOAD_MEGABYTES = 88
FOLDER_VARIABLE = "NMFEXPLORER_DINOV2"

_REPOSITORY = "facebook/dinov2-small"
_FILE = "model.safetensors"
_BY_HAND = (
    f"fetch {_FILE} from https://huggingface.co/{_REPOSITORY} on any machine "
    f"and set {FOLDER_VARIABLE} to its folder. The other features need no download."
)

_loading = threading.Lock()


def is_available() -> bool:
    return _weights_file() is not None


def download(progress: Progress) -> None:
    """Fetch the weights into the Hugging Face cache, unless they are here already."""
    if is_available():
        return
    if os.environ.get(FOLDER_VARIABLE):
        raise _missing()
    from huggingface_hub import constants, hf_hub_download

    # Plain HTTP reports on this thread, so it can be cancelled; the Xet transfer does not.
    xet_was_off, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    progress.begin(f"Downloading DINOv2 ({DOWNLOAD_MEGABYTES} MB)", DOWNLOAD_MEGABYTES)
    try:
        hf_hub_download(_REPOSITORY, _FILE, tqdm_class=_bar_for(progress))
    except Cancelled:
        raise
    except Exception as error:  # the hub's errors and its HTTP client's share no other base
        progress.check()
        raise InputError(
            f"DINOv2 could not be downloaded ({type(error).__name__}). "
            f"Check the connection and the free space and try again, or {_BY_HAND}"
        ) from error
    finally:
        constants.HF_HUB_DISABLE_XET = xet_was_off


def load() -> "Transformer":
    """The network, built once for each process."""
    file = _weights_file()
    if file is None:
        raise _missing()
    with _loading:
        return _build(file)


@functools.lru_cache(maxsize=1)
def _build(file: Path) -> "Transformer":
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from nmfexplorer.models.transformer import Transformer

    try:
        return Transformer(load_file(file))
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"{file} is damaged, or is not the weights of {_REPOSITORY}. "
            f"Delete it and download it again, or {_BY_HAND}"
        ) from error


def _weights_file() -> Path | None:
    if folder := os.environ.get(FOLDER_VARIABLE):
        file = Path(folder).expanduser() / _FILE
        return file if file.is_file() else None
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(_REPOSITORY, _FILE)
    return Path(found) if isinstance(found, str) else None


def _missing() -> InputError:
    if folder := os.environ.get(FOLDER_VARIABLE):
        return InputError(
            f"{FOLDER_VARIABLE} is {folder}, which holds no {_FILE}. Unset it, or {_BY_HAND}"
        )
    return InputError(
        f"The dinov2 features need a model of {DOWNLOAD_MEGABYTES} MB that is not on this machine. "
        f"Choose them in the window or on the command line to download it, or {_BY_HAND}"
    )


def _bar_for(progress: Progress) -> Any:
    """A progress bar class for the hub, which draws nothing and reports whole megabytes."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})
            self._received = 0

        def update(self, n: float | None = 1) -> None:
            before = self._received // 1_000_000
            self._received += int(n or 0)
            progress.advance(self._received // 1_000_000 - before)

    return Bar
