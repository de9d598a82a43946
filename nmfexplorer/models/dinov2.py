"""DINOv2-small (Oquab et al. 2023): its weights, and loading them."""

import functools
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from nmfexplorer.models.weights import Network

if TYPE_CHECKING:
    from nmfexplorer.models.transformer import Transformer

_FILE = "model.safetensors"

DINOV2 = Network(
    name="dinov2",
    title="DINOv2",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files={_FILE: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    megabytes=88,
    licence="Apache 2.0",
)

_loading = threading.Lock()


def load() -> "Transformer":
    """The network, built once for each process."""
    with _loading:
        return _build(DINOV2.path(_FILE), DINOV2.checksum())


@functools.lru_cache(maxsize=1)
def _build(file: Path, checksum: str) -> "Transformer":
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from nmfexplorer.models.transformer import Transformer

    try:
        return Transformer(load_file(file))
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise DINOV2.unusable(file) from error
