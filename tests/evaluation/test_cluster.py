"""Sweeps on a real Dask scheduler and two workers, all on the loopback interface."""

import socket
import sys

import pytest
from distributed import Client

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation import cluster as cluster_module
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.sweep import sweep
from nmfexplorer.runtime import cluster as connection
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.cluster import local_cluster, skip_under_wine
from tests.support.studies import planted_study

POINTS = SweepGrid((2, 4, 6, 8), (0.6,), references=("kcca", "mmr")).points(
    AnnotationSettings(), 30
)


def run(scheduler=None, progress=None, store=None):
    store = {} if store is None else store
    study, decisions = planted_study(repeats=10), [Decision(neighbours=1), Decision(words=2)]
    return sweep(study, POINTS, decisions, store, progress or Progress(), scheduler)


def after(cells, action):
    return Progress(on_partial=lambda so_far: so_far.done == cells and action())


@pytest.fixture(scope="module")
def local():
    return run()


@pytest.fixture
def cluster(tmp_path):
    with local_cluster(tmp_path) as started:
        yield started


@pytest.fixture
def closed_port():
    skip_under_wine()
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # but never listens
        yield f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


def test_matches_local_results_also_when_a_worker_is_killed(cluster, local):
    assert run(cluster.address) == local
    with Client(cluster.address, set_as_default=False) as client:
        loaded = client.run(lambda: set(sys.modules)).values()
    assert all("nmfexplorer.annotation.training" in modules for modules in loaded)
    assert not any("PySide6" in modules for modules in loaded)

    assert run(cluster.address, after(3, cluster.workers[0].kill)) == local
    assert cluster.workers[0].poll() is not None


def test_a_lost_scheduler_is_reported_and_the_sweep_can_be_finished_here(
    cluster, local, monkeypatch
):
    monkeypatch.setattr(cluster_module, "_CELLS_IN_FLIGHT", 4)
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 2)
    store = {}
    with pytest.raises(InputError, match="Lost the Dask scheduler"):
        run(cluster.address, after(3, cluster.scheduler.kill), store)
    assert store
    assert run(store=store) == local


def test_an_unreachable_scheduler_gives_a_clear_error(closed_port, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 0.5)
    with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {closed_port}"):
        run(closed_port)


def test_connecting_can_be_cancelled(closed_port, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 2)
    progress = Progress(on_status=lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        run(closed_port, progress)


def test_without_dask_the_message_names_the_extra(closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*\[cluster\]"):
        run(closed_port)
