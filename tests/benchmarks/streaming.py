"""How soon the real window is of use on photos that it has never seen, with both models on disk.

python -m tests.benchmarks.streaming [FOLDER] [--first]     (default: washington; needs a display)

A fresh process opens the folder with an empty cache. Once the first montages are named, it types
a description that is not among the built-in words, and then goes back to the bases until they
have settled; `--first` stops at the search. Times run from the launch of that process. The first
run after an installation also compiles Numba's kernels.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.window import Stopwatch

DESCRIPTION = "snow on a mountain top"


def measure(folder, launched, settle):
    from nmfexplorer.gui import application
    from nmfexplorer.gui.state.models import has_models, remember_models_answer

    def note(what):
        seconds = time.time() - launched
        print(f"{what:60}{seconds:7.1f} s{time.process_time():7.1f} s of CPU", flush=True)
        return seconds

    def leave(problem=None):
        if problem:
            print(problem, file=sys.stderr)
        sys.stdout.flush()
        os._exit(bool(problem))

    remember_models_answer(True)
    window = application.start(folder)
    window.workers.crashed.connect(lambda error: leave(repr(error)))
    window.opener.failed.connect(leave)
    window.resize(1366, 768)
    watch = Stopwatch(window)
    watch.until(lambda: window.explorer and window.explorer.built)
    session = window.opener.session
    if not has_models(session.settings.features):
        leave("This needs both models: nmfexplorer models get dinov2 siglip2")
    session.bases.task.failed.connect(leave)
    note(f"{len(session.photos):,} photos listed")
    watch.phase = "reading"
    watch.until(lambda: session.reading.so_far or session.bases.current)
    note("The first photos read")
    watch.painted()
    note(f"First montages, from {len(session.bases.discovery.seen):,} photos")
    watch.until(lambda: session.names.task.result)
    titles = [name.title for name in session.names.task.result.values()]
    note(f"Names for {sum(map(bool, titles))} of {len(titles)} bases")

    session.navigation.go(view="collection")
    view = window.explorer.view
    view.search.setText(DESCRIPTION)
    view.search.entered.emit()
    watch.until(lambda: (found := view._finding.result) and found.asked.describer)
    watch.until(lambda: not session.pictures.busy)
    found = view._finding.result
    searched = found.photos_searched or len(session.photos)
    first = note(f"A search of {searched:,} photos, with {len(found.photos)} good matches")
    if not settle:
        leave()

    session.navigation.go(view="bases")
    while not session.bases.current:
        shown = session.bases.discovery
        watch.until(lambda old=shown: session.bases.discovery is not old)
        note(f"Montages from {len(session.bases.discovery.seen):,} photos")
    watch.until(lambda: not session.names.task.stale)
    settled = note("Settled and named")
    print(f"First named montages and a working search: {first:.1f} s, ", end="")
    print(f"{first / settled:.0%} of the {settled:.0f} s to settle")
    print(f"Longest stall of the window while it read: {watch.stalls['reading'] * 1000:.0f} ms")
    leave()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--first", action="store_true")
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.launched:
        folder = given.folder or Path(os.environ["NMFEXPLORER_DATA"], "washington")
        measure(folder, given.launched, not given.first)
    with tempfile.TemporaryDirectory() as scratch:
        places = {"NMFEXPLORER_CACHE": f"{scratch}/cache", "NMFEXPLORER_HOME": f"{scratch}/home"}
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], f"--launched={time.time()}"]
        return subprocess.run(command, env=os.environ | places).returncode


if __name__ == "__main__":
    logging.basicConfig()  # the app sends exceptions to its log
    sys.exit(main())
