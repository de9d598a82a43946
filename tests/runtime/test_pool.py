import threading

import pytest

from nmfexplorer.runtime.errors import Cancelled
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress


def test_results_come_in_order_and_the_last_step_is_reported():
    seen = []
    squares = parallel_map(lambda n: n * n, range(50), Progress(seen.append), "Squaring")
    assert list(squares) == [n * n for n in range(50)]
    assert (seen[-1].label, seen[-1].done, seen[-1].total) == ("Squaring", 50, 50)


def test_cancelling_stops_the_work_and_its_threads():
    progress, started = Progress(), []

    def work(number):
        started.append(number)
        if number == 3:
            progress.cancel()

    with pytest.raises(Cancelled):
        list(parallel_map(work, range(100_000), progress, "Counting"))
    assert len(started) < 1000
    assert not [t for t in threading.enumerate() if t.name.startswith("nmfexplorer-pool")]


def test_a_quiet_step_shares_cancellation_and_warnings_only():
    statuses, warnings = [], []
    progress = Progress(statuses.append, on_warning=warnings.append)
    step = progress.quiet()
    step.begin("Inner", 1)
    step.warn("careful")
    progress.cancel()
    with pytest.raises(Cancelled):
        step.check()
    assert (statuses, warnings) == ([], ["careful"])
