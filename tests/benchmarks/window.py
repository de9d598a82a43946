"""How quickly the real window answers, in a fresh process with an empty cache and then again.

python -m tests.benchmarks.window [FOLDER]     (default: labelmefacade; needs a display)
python -m tests.benchmarks.window FOLDER heat-maps     (only those, with the usual cache)
python -m tests.benchmarks.window FOLDER models     (the sliders and the tree with both models)
"""

import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Stopwatch:
    """Drives the window, and keeps the longest gap between two ticks of a timer in each phase.

    It also keeps the most CPU time that the GUI thread spent in a gap, which a busy machine
    does not inflate.
    """

    def __init__(self, window, milliseconds=2):
        from PySide6.QtCore import Qt, QTimer

        self.window = window
        self.stalls, self.work = {}, {}
        self.phase = "opening"
        self._last, self._last_cpu = time.perf_counter(), time.thread_time()
        self._timer = QTimer(interval=milliseconds, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        now = time.perf_counter()
        self.stalls[self.phase] = max(self.stalls.get(self.phase, 0), now - self._last)
        cpu = time.thread_time()
        self.work[self.phase] = max(self.work.get(self.phase, 0), cpu - self._last_cpu)
        self._last, self._last_cpu = now, cpu

    def until(self, condition):
        """Seconds until `condition` holds, in a real event loop."""
        from PySide6.QtCore import QEventLoop

        began, loop = time.perf_counter(), QEventLoop()
        check = lambda: condition() and loop.quit()  # noqa: E731
        self._timer.timeout.connect(check)
        loop.exec()
        self._timer.timeout.disconnect(check)
        return time.perf_counter() - began

    def rest(self, seconds=0.3):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def idle(self):
        for _ in range(2):
            self.rest(1.1)
            self.until(
                lambda: not self.window.workers.busy and not self.window.opener.session.bases.busy
            )

    def _view_class(self):
        return sys.modules["nmfexplorer.gui.views.bases.view"].BasesView

    def painted(self, wanted=lambda found: True):
        """Until bases that are `wanted` are on screen with every visible tile."""

        def shown():
            session = self.window.opener.session
            found = session and session.bases.discovery
            views = self.window.findChildren(self._view_class()) if found and wanted(found) else []
            return any(view.isVisible() and not view.refresh_due for view in views)

        seconds, began = self.until(shown), time.perf_counter()
        self.window.explorer.view.cards.viewport().repaint()
        self.until(lambda: not self.window.opener.session.pictures.busy)
        return seconds + time.perf_counter() - began


def say(what, seconds):
    print(f"{what:66}{seconds * 1000:8.0f} ms", flush=True)


def step(watch, name, right):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    began, slider = time.perf_counter(), watch.window.explorer.parameters.controls[name].slider
    QTest.keyClick(slider, Qt.Key.Key_Right if right else Qt.Key.Key_Left)
    return time.perf_counter() - began


def sliders(watch):
    session = watch.window.opener.session
    for name in ("discovery.rank", "discovery.sparseness"):
        watch.phase, first, settled = f"steps of {name}", [], []
        for _ in range(7):
            before = session.bases.discovery
            seconds = step(watch, name, name == "discovery.rank")
            first.append(seconds + watch.painted(lambda found, old=before: found is not old))
            settled.append(first[-1] + watch.until(lambda: session.bases.current))
            watch.rest()
        say(f"A step of {name}: new montages (median)", statistics.median(first))
        say(f"A step of {name}: settled (median)", statistics.median(settled))
    session.set_options({"rank": None, "sparseness": None}, "discovery")


def tree(watch):
    session = watch.window.opener.session
    watch.idle()
    top = session.bases.tracker
    for opening in ("kinds", "parts"):
        watch.phase, opened, steps = f"opening a basis into {opening}", [], []
        for identity in top.identities[::7]:  # from the heaviest to a light one
            began = time.perf_counter()
            session.look_inside(identity, opening)
            watch.painted(lambda found: found.inside is not None)
            opened.append(time.perf_counter() - began)
            watch.idle()
            before = session.bases.discovery
            seconds = step(watch, "discovery.rank", True)
            steps.append(seconds + watch.painted(lambda found, old=before: found is not old))
            session.navigation.go(level=0)
            watch.idle()
        for what, times in (("montages", opened), ("a step of its slider", steps)):
            say(f"A basis opened into {opening}: {what} (median)", statistics.median(times))
            say("    the slowest", max(times))


def neighbours(watch):
    watch.phase = "opening the other views"
    watch.window.opener.session.navigation.go(view="annotations")
    watch.idle()
    view, times = watch.window.explorer.view, []
    watch.phase = "steps of M"
    for _ in range(7):
        began, before = time.perf_counter(), view.rows.predictions
        step(watch, "neighbours", True)
        watch.until(lambda old=before: view.rows.predictions is not old)
        watch.until(lambda: True)  # a turn of the event loop, which paints
        times.append(time.perf_counter() - began)
        watch.rest()
    say("A step of M (median)", statistics.median(times))
    watch.window.opener.session.change("neighbours", None)


def scrolling(watch):
    from nmfexplorer.gui.kit.grid import Grid

    for name in ("annotations", "collection", "bases"):
        watch.phase = "opening the other views"
        watch.window.opener.session.navigation.go(view=name)
        watch.idle()
        watch.phase = "scrolling"
        grid = next(g for g in watch.window.explorer.view.findChildren(Grid) if g.isVisible())
        for _ in range(100):
            grid.verticalScrollBar().setValue(grid.verticalScrollBar().value() + 90)
            watch.rest(0.016)


def heat_maps(watch):
    from PySide6.QtCore import QPointF
    from PySide6.QtTest import QTest

    from tests.support.driver import scroll

    session = watch.window.opener.session
    watch.phase = "opening the heat maps"
    session.navigation.go(view="factorisation")
    watch.idle()
    view = watch.window.explorer.view
    maps, area, times = view.maps, view.maps.areas["V"], []
    watch.phase = "pointing at the heat maps"
    for turn in range(100):
        point = area.topLeft() + QPointF(area.width(), area.height()) * turn / 100
        QTest.mouseMove(maps, point.toPoint())
        watch.rest(0.016)
    watch.phase = "zooming the heat maps"
    for notches in [1] * 20 + [-1] * 20:
        before, began = maps.drawn, time.perf_counter()
        scroll(maps, area.center(), notches)
        watch.rest(0.03)
        watch.until(lambda: maps.drawn.spans == tuple(span.places for span in maps.spans))
        times += [time.perf_counter() - began] * (maps.drawn is not before)
    say("A notch of zoom: sharp again (slowest)", max(times))
    watch.phase, times = "the heat maps under the sliders", []
    for turn, name in enumerate(["discovery.rank"] * 4 + ["discovery.sparseness"] * 4):
        view.tabs.setCurrentIndex(turn % 2)
        before = maps.drawn.matrices
        seconds = step(watch, name, True)
        times.append(seconds + watch.until(lambda old=before: maps.drawn.matrices is not old))
        watch.until(lambda: session.bases.current and maps.drawn.matrices.found.stage == "settled")
    say("A step of a slider: new heat maps (median)", statistics.median(times))
    session.set_options({"rank": None, "sparseness": None}, "discovery")


def cancelling(watch):
    watch.phase, times = "cancelling", []
    for change in ({"features": "sift"}, {"terms": 2000}, {"rank": 150}, {"solver": "hoyer"}):
        before = watch.window.opener.session.settings
        watch.window.opener.session.set_options(change, "discovery")
        watch.rest(1.5)
        watch.window.workers.cancel_all()
        times.append(watch.until(lambda: not watch.window.workers.busy))
        watch.window.opener.session.set_settings(before)
        watch.idle()
    say("Cancel (slowest of four kinds of work)", max(times))


def measure(folder, state, launched):
    from nmfexplorer.gui import application
    from nmfexplorer.gui.state.models import remember_models_answer

    remember_models_answer(state == "models")
    window = application.start(folder)
    window.resize(1366, 768)
    watch = Stopwatch(window)
    watch.until(lambda: window.windowHandle().isExposed())
    say(f"{state}: the window is up", time.time() - launched)
    watch.painted()
    say(f"{state}: first montages", time.time() - launched)
    watch.until(lambda: window.opener.session.bases.current)
    say(f"{state}: settled on all photos", time.time() - launched)
    watch.idle()
    parts = {
        "Saved project": (sliders, neighbours, scrolling, heat_maps, cancelling),
        "heat-maps": (heat_maps,),
        "models": (sliders, tree),
    }
    for part in parts.get(state, ()):
        part(watch)
    for phase, seconds in watch.stalls.items():
        say(f"{state}: longest stall, {phase}", seconds)
        say("    most CPU time of the GUI thread in one", watch.work[phase])
    window.close()
    os._exit(0)


def main(folder=None, only=None):
    folder = folder or Path(os.environ["NMFEXPLORER_DATA"], "labelmefacade")
    with tempfile.TemporaryDirectory() as scratch:
        places = {"NMFEXPLORER_CACHE": f"{scratch}/cache", "NMFEXPLORER_HOME": f"{scratch}/home"}
        if only:
            del places["NMFEXPLORER_CACHE"]
        for state in (only,) if only else ("Empty cache", "Saved project"):
            command = [sys.executable, "-m", __spec__.name, folder, state, str(time.time())]
            subprocess.run(command, env=os.environ | places, check=True)


if __name__ == "__main__":
    logging.basicConfig()  # the app sends exceptions to its log
    if len(sys.argv) == 4:
        measure(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
    else:
        main(*sys.argv[1:])
