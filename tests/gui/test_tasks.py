import subprocess
import sys
import threading

import pytest

from nmfexplorer.gui.kit.tasks import State, Task, Workers
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.stages import Request


@pytest.fixture
def workers(qtbot):
    workers = Workers()
    yield workers
    assert workers.wait(10)


def after(gate, value, _progress):
    gate.wait()
    return value


@pytest.mark.parametrize(("queue", "expected"), [(False, [3]), (True, [1, 3])])
def test_the_newest_request_wins(qtbot, workers, queue, expected):
    task, gate, delivered = Task(workers, workers), threading.Event(), []
    task.finished.connect(lambda value: delivered.append((value, task.stale)))
    for value in (1, 2, 3):
        task.request(Request(after, gate, value), queue=queue)
    gate.set()
    qtbot.waitUntil(lambda: not workers.busy)
    assert delivered == [(value, value != 3) for value in expected]


def test_a_cancelled_request_waits_to_be_resumed(qtbot, workers):
    task, gate = Task(workers, workers), threading.Event()
    task.request(Request(after, gate, 1))
    workers.cancel_all()
    gate.set()
    qtbot.waitUntil(lambda: not workers.busy)
    task.request(Request(after, gate, 1))
    assert (task.state, task.result) == (State.CANCELLED, None)
    task.retry()
    qtbot.waitUntil(lambda: task.result == 1)


@pytest.mark.parametrize("error", [InputError("bad"), RuntimeError("bad"), StopIteration("bad")])
def test_every_failure_ends_the_job_and_only_ours_is_a_crash(qtbot, workers, error):
    def work(_):
        raise error

    task, crashes = Task(workers, workers), []
    workers.crashed.connect(crashes.append)
    task.request(work)
    qtbot.waitUntil(lambda: task.state is State.FAILED)
    assert "bad" in task.message
    assert crashes == ([] if isinstance(error, InputError) else [error])


RACE = """
import os, sys, threading
from PySide6 import QtCore, QtGui, QtWidgets
from nmfexplorer.gui.kit.tasks import Workers
Workers()
sys.setswitchinterval(1e-6)
names = [(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module)]
threads = [threading.Thread(target=lambda: [getattr(*each) for each in names]) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
os._exit(0)
"""


def test_two_threads_can_name_qt_classes_at_once():
    assert subprocess.run([sys.executable, "-c", RACE], timeout=60).returncode == 0
