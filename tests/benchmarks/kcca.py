"""How KCCA's training time and memory grow with the number of keywords.

python -m tests.benchmarks.kcca [--photos 2000] [--terms 500]
"""

import argparse
import time
import tracemalloc

import numpy as np

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.annotation.training import train
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import examples, planted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--terms", type=int, default=500)
    given = parser.parse_args()
    observations, _ = planted(given.photos, terms=given.terms)
    for words in (50, 500, 5000):  # the first only warms up
        keywords = np.random.default_rng(0).random((given.photos, words)) < 15 / words
        tracemalloc.start()
        started = time.process_time()
        train(examples(observations, keywords), AnnotationSettings("kcca"), Progress())
        seconds, (_, peak) = time.process_time() - started, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        if words > 50:
            print(f"{words:>5} keywords{seconds:>7.2f} s of CPU{peak / 1e6:>6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
