"""Running a transformer on the graphics card, through onnxruntime's WebGPU plug-in.

It runs in a process of its own, so that a driver which crashes or hangs takes nothing with it,
and so that compiling never holds our GIL. That process ends when its input is closed.
"""

import functools
import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import Transformer, whole_model
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.device import CARD_ARGUMENT

_SECONDS_TO_ANSWER = 120
_PIPE_BYTES = 1 << 20  # each read of a pipe must wait for the GIL again
_OPTIONS = {"powerPreference": "high-performance", "enableMatmulFp32Accumulation": "1"}
_MAKERS = {0x1002: "AMD", 0x106B: "Apple", 0x10DE: "NVIDIA", 0x8086: "Intel"}

_registering = threading.Lock()


class CardFailed(Exception):
    """The message is the cause, as a clause."""


@dataclass(frozen=True)
class CardProcess:
    name: str
    identity: str  # changes with the hardware and with the libraries that drive it


def find_card() -> CardProcess | None:
    """Return the graphics card that the system lists, without starting its driver."""
    with _registering:
        devices = _devices()
    if not devices:
        return None
    names = dict.fromkeys(_name(each.device) for each in devices)
    identity = [(d.ep_metadata["version"], d.device.vendor_id, d.device.device_id) for d in devices]
    return CardProcess(" or ".join(names), repr(identity))


class OnCard:
    """A transformer in its own process. Any thread may call it, and they take turns.

    Raises `CardFailed`, after which it is closed.
    """

    def __init__(self, transformer: Transformer, precision: Precision) -> None:
        self._lock, self._owner = threading.Lock(), os.getpid()
        self.process = _start_process()
        self.close = weakref.finalize(self, _stop_process, self.process, self._owner)
        self._ask((transformer, precision))

    @property
    def is_open(self) -> bool:
        """False too in a forked process, whose requests would mix with its parent's."""
        return self.close.alive and self._owner == os.getpid()

    def __call__(self, batch: Array) -> Array:
        """Map batch × count × width tokens to the output of `whole_model`."""
        answer: Array = self._ask(batch)
        return answer

    def _ask(self, request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(_SECONDS_TO_ANSWER, self.process.kill)
        watchdog.daemon = True
        with self._lock:
            try:
                watchdog.start()
                _send(request, self.process.stdin)
                answer = pickle.load(self.process.stdout)
            except BaseException as error:  # after any of them, the pipes are out of step
                self.close()
                if isinstance(error, OSError | EOFError | ValueError | pickle.UnpicklingError):
                    raise CardFailed("the graphics card stopped answering") from error
                raise
            finally:
                watchdog.cancel()
            if isinstance(answer, str):
                self.close()
                raise CardFailed(answer)
        return answer


def serve() -> None:
    """Answer one `OnCard`: a transformer first, and then batches. A string reports a failure."""
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    with suppress(EOFError, OSError):
        try:
            session = _session(*pickle.load(requests))
            _send(None, answers)
            while True:
                (stacked,) = session.run(None, {"tokens": pickle.load(requests)})
                peaks = np.abs(stacked).max(axis=(1, 2))
                if not (np.isfinite(peaks).all() and peaks.all()):
                    raise CardFailed("the graphics card gave a wrong answer")
                _send(stacked, answers)
        except Exception as error:  # onnxruntime's errors have no base class of their own
            _send(_reason(error), answers)
    os._exit(0)  # some drivers crash while they are unloaded


@functools.cache
def _devices() -> list[Any]:
    from nmfexplorer.models.graph import onnxruntime

    try:
        import onnxruntime_ep_webgpu as plug_in

        # Under a name of our own, since a notebook may have registered it too.
        onnxruntime.register_execution_provider_library("nmfexplorer", plug_in.get_library_path())
    except Exception:  # there is no plug-in for this system, or none for this onnxruntime
        return []
    return [each for each in onnxruntime.get_ep_devices() if each.ep_name == plug_in.get_ep_name()]


def _name(device: Any) -> str:
    if device.type.name == "CPU":
        return "software driver"
    maker = device.vendor or _MAKERS.get(device.vendor_id, "unknown maker")
    return str(device.metadata.get("Description") or maker)


def _session(transformer: Transformer, precision: Precision) -> Any:
    from nmfexplorer.models.graph import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_provider_for_devices(_devices()[:1], _OPTIONS)
    model = whole_model(transformer, precision)
    # Left to itself, onnxruntime would quietly carry on with one core of the processor.
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def _reason(error: Exception) -> str:
    if isinstance(error, CardFailed):
        return str(error)
    detail = " ".join(str(error).split())[-200:] or type(error).__name__
    if "adapter" in detail.lower():
        loader = (
            " (it needs Vulkan, as in the package libvulkan1)" if sys.platform == "linux" else ""
        )
        return f"no driver for the graphics card could be started{loader}"
    return f"the graphics card failed ({detail})"


def _send(message: object, stream: BinaryIO | Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _start_process() -> "subprocess.Popen[bytes]":
    if getattr(sys, "frozen", False):
        arguments, variables = [CARD_ARGUMENT], {"PYINSTALLER_RESET_ENVIRONMENT": "1"}
    else:
        arguments = ["-P", "-c", f"from {__name__} import serve; serve()"]
        variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        return subprocess.Popen(
            [sys.executable, *arguments],
            env=os.environ | variables | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Apart from the terminal, so that Ctrl+C reaches only us.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            pipesize=_PIPE_BYTES,
        )
    except OSError as error:
        raise CardFailed(f"no process for the graphics card could be started ({error})") from error


def _stop_process(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:  # which closes the pipes, and waits
            process.kill()
