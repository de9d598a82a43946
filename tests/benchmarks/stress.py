"""2,000 random actions in the real window, watching for errors and for growth in memory.

python -m tests.benchmarks.stress [STEPS [SEED]]
"""

import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from nmfexplorer.gui import application
from nmfexplorer.gui.state.models import remember_models_answer
from tests.support.collections import facade_part, washington_part
from tests.support.driver import Driver
from tests.support.monkey import Monkey


def megabytes():
    """Without and with the libraries' pages, which the system drops and reloads as it likes."""
    memory = psutil.Process().memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 1e6, memory.rss / 1e6


def rest(driver, folder):
    """Open a collection, and wait out the 10 s between the window's full garbage collections."""
    driver.open(folder)
    until = time.monotonic() + 12
    driver.wait_until(lambda: time.monotonic() > until)


def main(steps=2000, seed=0):
    data = Path(os.environ["NMFEXPLORER_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_HOME"] = f"{scratch}/home"
        for model in ("DINOV2", "SIGLIP2"):  # the same with or without the models
            os.environ[f"NMFEXPLORER_{model}"] = scratch
        remember_models_answer(False)
        folders = [
            washington_part(data, Path(scratch, "a"), 12),
            facade_part(data, Path(scratch, "b")),
        ]
        # Memory is compared on this one, as the actions change the others' features and ranks.
        untouched = facade_part(data, Path(scratch, "c"))
        window, errors = application.start(folders[0]), []
        window.workers.crashed.connect(errors.append)
        driver = Driver(window).settle()

        monkey, samples = Monkey(driver, folders, seed), []

        def report(step):
            if errors:
                raise errors[0]
            samples.append(megabytes())
            if len(samples) == steps // 10:
                monkey.dismiss()
                rest(driver, untouched)
                own, whole = megabytes()
                busy = np.median(samples, axis=0)[0]
                print(
                    f"{step + 1:5} actions: at rest {own:.0f} MB, {whole:.0f} with libraries; "
                    f"in use, median {busy:.0f}; with libraries at most {np.max(samples):.0f}",
                    flush=True,
                )
                samples.clear()
                driver.open(folders[0])

        try:
            monkey.run(steps, report)
        finally:
            window.close()
    print("No exception, and nothing stale shown as current.")


if __name__ == "__main__":
    logging.basicConfig()  # the app sends exceptions to its log
    main(*map(int, sys.argv[1:]))
    sys.stdout.flush()
    os._exit(0)
