"""Each feature through the window, the command and Python, on a small and a large collection.

python -m tests.benchmarks.tour SMALL LARGE [--features NAMES] [--fronts window command python]

Both folders need keywords, and it needs a display. Photos are read into the usual cache first, and
that is not timed. Figures are CPU seconds. A command's include starting, opening the folder and
all the fits that it needs. In Python and the window, each feature follows those above it in one
session, and the window's is until it is idle again.
"""

import argparse
import json
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.window import Stopwatch

TEXT, RENAMES = "a boat on a lake", 300


def command(*arguments):
    """Return the CPU seconds of a command."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, program = used(), "from nmfexplorer.cli import main; main()"
    line = [sys.executable, "-c", program, *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def by_command(folder, features, out):
    source, project = (folder, "--features", features), out / "tour.nmfx"
    lines = {
        "Open": ("inspect", folder),
        "Bases": ("discover", *source, "--out", out / "bases", "--save", project),
        "Kinds of a basis": ("discover", project, "--inside", 1, "--out", out / "kinds"),
        "Search": ("search", project, TEXT),
        "Suggest keywords": ("annotate", project, "--all", "--out", out / "suggested.csv"),
        "Evaluate": ("evaluate", project, "--repeats", 1),
        "Audit": ("audit", project, "--out", out / "audit"),
        "Export sidecars": ("export", project, "--format", "xmp", "--out", out / "xmp"),
    }
    return {name: command(*line) for name, line in lines.items()}


def timed(steps):
    seconds = {}
    for name, step in steps.items():
        began = time.process_time()
        step()
        seconds[name] = time.process_time() - began
    return seconds


def in_python(folder, features, out):
    import nmfexplorer

    photos = bases = None

    def open_photos():
        nonlocal photos
        photos = nmfexplorer.open_collection(folder)

    def find_bases():
        nonlocal bases
        bases = nmfexplorer.discover(photos, features=features)
        assert bases.montage(1) and bases.suggested_names

    def suggest():
        photos.tag(photos.paths[0], "first")
        nmfexplorer.annotate(photos, features=features)

    def rename():
        for number in range(RENAMES):
            photos.rename_keyword(f"name {number}" if number else "first", f"name {number + 1}")

    steps = {
        "Open": open_photos,
        "Bases": find_bases,
        "Kinds of a basis": lambda: bases.inside(1),
        "Parts of a basis": lambda: bases.inside(1, kind="parts"),
        "Pin a basis": lambda: bases.pin(2),
        "Search": lambda: photos.search(TEXT),
        "Suggest keywords": suggest,
        "Evaluate": lambda: nmfexplorer.evaluate(photos, features=features, repeats=1),
        "Audit": lambda: nmfexplorer.audit(photos, features=features),
        f"{RENAMES} renames": rename,
        "Save": lambda: photos.save(out / "python.nmfx"),
        "Export sidecars": lambda: photos.export("xmp", out / "xmp"),
    }
    return timed(steps)


def in_window(folder, features, out):
    from nmfexplorer.gui import application
    from nmfexplorer.gui.state.models import remember_models_answer

    remember_models_answer("siglip2" in features)
    window = application.start(folder)
    window.workers.crashed.connect(lambda error: (logging.error(error), os._exit(1)))
    watch = Stopwatch(window, milliseconds=50)

    def visit(view, text=""):
        window.opener.session.navigation.go(view=view)
        if text:
            window.explorer.view.search.setText(text)
            window.explorer.view.search.entered.emit()
        watch.idle()

    steps = {
        "Open": lambda: watch.until(lambda: window.explorer and window.explorer.built),
        "Bases": lambda: visit("bases"),
        "Heat maps": lambda: visit("factorisation"),
        "Search": lambda: visit("collection", TEXT),
        "Suggest keywords": lambda: visit("review"),
        "Evaluate": lambda: visit("annotations"),
        "Audit": lambda: visit("audit"),
    }
    return timed(steps)


FRONTS = {"window": in_window, "command": by_command, "python": in_python}


def in_new_process(front, folder, features):
    with tempfile.TemporaryDirectory() as out:
        line = [sys.executable, "-m", __spec__.name, folder, out, "--features", features]
        variables = os.environ | {"NMFEXPLORER_HOME": f"{out}/home"}
        return json.loads(subprocess.check_output([*line, "--as", front], env=variables))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--features", default="dinov2+siglip2")
    parser.add_argument("--fronts", nargs="+", choices=FRONTS, default=list(FRONTS))
    parser.add_argument("--as", dest="front", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.front:
        folder, out = given.folders
        print(json.dumps(FRONTS[given.front](folder, given.features, out)), flush=True)
        os._exit(0)
    columns = {}
    for folder in given.folders:
        command("prepare", folder, "--features", given.features)
        for front in given.fronts:
            columns[f"{folder.name}, {front}"] = in_new_process(front, folder, given.features)
    print("| Feature |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        cells = (f"{column[name]:.1f}" if name in column else "" for column in columns.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
