"""Running a sweep's cells on a Dask cluster. Workers need this package, but no photos or Qt."""

import itertools
import queue
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from nmfexplorer.evaluation.cells import VERSION, Cell, Failure, Outcome, run_cell
from nmfexplorer.evaluation.study import Study
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

_SECONDS_TO_CONNECT = 5
_SECONDS_BETWEEN_CHECKS = 0.2
_CELLS_IN_FLIGHT = 2000


def run_on_cluster(
    address: str, study: Study, cells: Sequence[Cell], label: str, progress: Progress
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Yield outcomes as they finish. Cells of a worker that dies are run by another."""
    with _connect(address, progress) as client:
        if not client.nthreads():
            progress.warn(f"The scheduler at {address} has no workers yet. Waiting for some.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task and not scattered data: the scheduler then keeps the one copy that is
            # sent, and can hand it out again even if every worker is replaced.
            shipped = client.submit(_receive, study, VERSION, pure=False)
        progress.begin(f"{label} on the cluster", len(cells))
        try:
            for cell, future in _as_finished(client, shipped, cells, progress):
                yield cell, _outcome(future, cell, address)
                progress.advance()
        except OSError as error:
            raise InputError(
                f"Lost the Dask scheduler at {address}. "
                "Finished cells are kept: run again to go on."
            ) from error


def _as_finished(
    client: Any, shipped: Any, cells: Sequence[Cell], progress: Progress
) -> Iterator[tuple[Cell, Any]]:
    from distributed.client import ClosedClientError

    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, Cell] = {}
    waiting = enumerate(cells)
    for _ in cells:
        for turn, cell in itertools.islice(waiting, _CELLS_IN_FLIGHT - len(running)):
            progress.check()
            try:
                future = client.submit(_run, shipped, cell, pure=False, priority=-turn)
            except ClosedClientError as error:
                raise ConnectionError from error
            running[future] = cell
            future.add_done_callback(finished.put)
        future = _next_finished(finished, client, progress)
        yield running.pop(future), future


def _connect(address: str, progress: Progress) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Sending a sweep to a cluster needs Dask. "
            'Install it with: pip install "nmfexplorer[cluster]"'
        ) from None
    progress.begin(f"Connecting to {address}")
    # On another thread, so that Cancel need not wait for a scheduler that never answers.
    connector = ThreadPoolExecutor(1)
    attempt = connector.submit(
        Client, address.strip(), timeout=_SECONDS_TO_CONNECT, set_as_default=False
    )
    connector.shutdown(wait=False)
    while not wait([attempt], _SECONDS_BETWEEN_CHECKS).done:
        if progress.cancelled:
            attempt.add_done_callback(_close_if_connected)
            progress.check()
    if (error := attempt.exception()) is not None:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check that `dask scheduler` "
            "runs there and that the address reads like tcp://HOST:8786, or leave it out to use "
            "this machine."
        ) from error
    return attempt.result()


def _close_if_connected(attempt: Future[Any]) -> None:
    if attempt.exception() is None:
        attempt.result().close()


def _next_finished(finished: queue.SimpleQueue[Any], client: Any, progress: Progress) -> Any:
    while client.status == "running":
        try:
            return finished.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except queue.Empty:
            progress.check()
    raise ConnectionError


def _outcome(future: Any, cell: Cell, address: str) -> Outcome:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return Failure(cell, "every worker that tried it died, perhaps for lack of memory")
    except Exception as error:
        if future.cancelled() or isinstance(error, OSError):
            raise ConnectionError from error
        raise InputError(
            f"The workers at {address} cannot run the sweep ({error}). "
            "Install this version of nmfexplorer for the scheduler and every worker."
        ) from error


def _receive(study: Study, version: int) -> Study:
    if version != VERSION:
        raise InputError("their methods give other numbers than this machine's")
    return study


def _run(study: Study, cell: Cell) -> Outcome:
    return run_cell(study, cell, Progress())
