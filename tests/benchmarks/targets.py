"""The headline speeds in one run, each beside release 2's where that has one.

python -m tests.benchmarks.targets make FOLDER
python -m tests.benchmarks.targets time FOLDER --earlier CHECKOUT --peer PYTHON [--rows ROW ...]

`make` leaves the inputs in FOLDER: 12-megapixel JPEGs, and the `archive` benchmark's. CHECKOUT is
a copy of release 2, and PYTHON has torch and transformers. It needs a display, both models, and
Washington in the usual cache. Everything runs on the processor, on all its cores.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parents[2]
FEW, MANY, PEER_PHOTOS = 4, 124, 24
FIRST_TEXT = """
import sys, time, nmfexplorer
photos = nmfexplorer.open_collection(sys.argv[1])
photos.search("dog", by_look=True)  # a built-in word, which needs no text network
began = time.perf_counter()
photos.search(f"a red boat at {time.time()}", by_look=True)
print(time.perf_counter() - began)
"""


def washington():
    return Path(os.environ["NMFEXPLORER_DATA"], "washington")


def python(checkout, *arguments, **variables):
    """Run Python in a checkout, and return what it prints."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "NMFEXPLORER_DEVICE": "cpu"}
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": checkout, "env": environment | variables, "stdout": subprocess.PIPE}
    return subprocess.run(command, text=True, check=True, **options).stdout


def figure(pattern, output):
    return float(re.search(pattern, output)[1])


def say(what, ours, others, unit):
    """`others` is by name, and less is better."""
    ratios = "".join(f"; {n} {each:.3g} ({each / ours:.2f}×)" for n, each in others.items())
    print(f"{what}: {ours:.3g} {unit}{ratios}", flush=True)


def prepared(checkout, folder):
    """Return the seconds and the bytes of cache that `prepare` takes from an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        began, command = time.perf_counter(), "from nmfexplorer.cli import main; main()"
        arguments = "prepare", folder, "--features", "dinov2+siglip2"
        python(checkout, "-c", command, *arguments, NMFEXPLORER_CACHE=cache)
        seconds = time.perf_counter() - began
        return seconds, sum(file.stat().st_size for file in Path(cache).glob("entries/*/*"))


def prepare(given):
    costs = []
    for checkout in (HERE, given.earlier):
        prepared(checkout, given.folder / "few")  # which compiles the kernels
        few, many = (prepared(checkout, given.folder / name) for name in ("few", "many"))
        costs.append([(more - less) / (MANY - FEW) for less, more in zip(few, many, strict=True)])
    (seconds, size), (earlier_seconds, earlier_size) = costs
    files = sorted((given.folder / "many").iterdir())[:PEER_PHOTOS]
    script = Path(__file__).with_name("targets_peer.py")
    peer = subprocess.check_output([given.peer, "-P", script, *files], text=True)
    others = {"release 2": 1000 * earlier_seconds, "PyTorch": 1000 * float(peer)}
    say("prepare, each further 12-megapixel photo", 1000 * seconds, others, "ms")
    say("Cache for each of those", size / 1000, {"release 2": earlier_size / 1000}, "kB")


def montages(given):
    runs = {HERE: [], given.earlier: []}
    for checkout in [*runs] * 3:
        output = python(checkout, "-m", "tests.benchmarks.streaming", "--first")
        runs[checkout].append(figure(r"Names for .*?([\d.]+) s ", output))
    ours, earlier = map(statistics.median, runs.values())
    say("First named montages on Washington (median of 3)", ours, {"release 2": earlier}, "s")


def slider(given):
    command = "-m", "tests.benchmarks.window", washington(), "models"
    outputs = [python(checkout, *command) for checkout in (HERE, given.earlier)]
    for name in ("rank", "sparseness"):
        pattern = rf"discovery.{name}: new montages \(median\) +(\d+)"
        ours, earlier = (figure(pattern, output) for output in outputs)
        say(f"A slider step of {name}, with both models", ours, {"release 2": earlier}, "ms")


def text(given):
    ours, earlier = (
        statistics.median(
            float(python(each, "-c", FIRST_TEXT, given.folder / "few")) for _ in "123"
        )
        for each in (HERE, given.earlier)
    )
    say("The first new text searched (median of 3)", ours, {"release 2": earlier}, "s")


def archive(given):
    print(python(HERE, "-m", "tests.benchmarks.archive", "time", given.folder / "archive"), end="")


def make(folder):
    from tests.benchmarks.card import enlarge

    files = sorted(washington().rglob("*.jpg"))
    folder.mkdir(parents=True, exist_ok=True)
    for name, count in (("few", FEW), ("many", MANY)):
        shutil.rmtree(folder / name, ignore_errors=True)
        enlarge(files[:: len(files) // count], folder / name, count)
    print(python(HERE, "-m", "tests.benchmarks.archive", "make", folder / "archive"), end="")


def main():
    rows = {each.__name__: each for each in (prepare, montages, slider, text, archive)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["make", "time"])
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--rows", nargs="+", choices=rows, default=list(rows))
    given = parser.parse_args()
    if given.action == "make":
        make(given.folder)
    else:
        for row in given.rows:
            rows[row](given)


if __name__ == "__main__":
    main()
