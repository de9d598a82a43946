"""Where the user wants the networks to run, and where they do run in this process."""

import logging
import os
import threading
from dataclasses import dataclass, replace

from nmfexplorer.runtime.errors import InputError

CHOICES = ("auto", "cpu", "gpu")
VARIABLE = "NMFEXPLORER_DEVICE"
#: Makes the self-contained app act as the card's process, since it has no Python to start.
CARD_ARGUMENT = "--serve-graphics-card"


@dataclass(frozen=True)
class DeviceStatus:
    #: "cpu" or "gpu", for each network that has been used, by its title.
    networks: tuple[tuple[str, str], ...] = ()
    #: Why the graphics card has been given up, as a message for the user.
    failure: str = ""

    @property
    def on_card(self) -> bool:
        return not self.failure and any(device == "gpu" for _, device in self.networks)


_lock = threading.Lock()
_requested: str | None = None
_status = DeviceStatus()


def set_device(choice: str | None) -> None:
    """Choose for this process. None leaves it to the environment variable."""
    global _requested
    _requested = choice and _checked(choice, "--device")
    wanted_device()


def wanted_device() -> str:
    """Return one of `CHOICES`."""
    return _requested or _checked(os.environ.get(VARIABLE) or "auto", VARIABLE)


def device_status() -> DeviceStatus:
    return _status


def report_use(network: str, device: str) -> None:
    """Record where a network has just run."""
    global _status
    with _lock:
        networks = dict(_status.networks) | {network: device}
        _status = replace(_status, networks=tuple(networks.items()))


def report_failure(reason: str) -> None:
    """Give the card up for the rest of this process, and say so the first time."""
    global _status
    with _lock:
        if not _status.failure:
            _status = replace(_status, failure=f"The models run on the processor, since {reason}.")
            logging.getLogger(__name__).warning(_status.failure)


def _checked(choice: str, source: str) -> str:
    if choice.strip().lower() not in CHOICES:
        raise InputError(f"{source} must be auto, cpu or gpu, not {choice!r}.")
    return choice.strip().lower()
