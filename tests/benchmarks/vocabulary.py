"""SIFT vocabulary and quantisation on Washington, against scikit-learn's KMeans and predict.

Both sides get the same sample and the same threads. Extraction is not timed.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import evaluate
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.kmeans import centre_search, kmeans
from nmfexplorer.features.vocabulary import sample_descriptors
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read

TERMS = 3000


def timed(work, *arguments):
    """The result, and the seconds on the clock and on the processors."""
    start = np.array([time.perf_counter(), time.process_time()])
    return work(*arguments), [time.perf_counter(), time.process_time()] - start


def ours(sample, documents):
    centres, learning = timed(kmeans, sample, TERMS, 0, Progress())
    terms, quantising = timed(
        lambda: list(pool.parallel_map(centre_search(centres).nearest, documents, Progress(), ""))
    )
    return terms, learning, quantising


def scikit_learn(sample, documents, passes):
    with threadpool_limits(pool.job_count()):
        model, learning = timed(KMeans(TERMS, max_iter=passes, random_state=0).fit, sample)
        terms, quantising = timed(lambda: [model.predict(v) if len(v) else [] for v in documents])
    return terms, learning, quantising


def e_ns(photos, terms):
    """Of the vector space model on 20 splits, from 1, 2 and 3 neighbours."""
    counts = np.column_stack([np.bincount(each, minlength=TERMS) for each in terms])
    observations = Observations(sparse.csc_array(counts, dtype=np.float32))
    table = LabelMatrix.of([photo.keywords for photo in photos])
    study = make_study(photos, observations, table, SplitSettings(repeats=20))
    decisions = [Decision(neighbours=count) for count in (1, 2, 3)]
    results = evaluate(study, AnnotationSettings("vsm", weighting="none"), decisions, Progress())
    return " / ".join(f"{result.mean.e_ns:.3f}" for result in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int)
    parser.add_argument(
        "--peer-passes", type=int, default=10, help="10 as ours; scikit-learn's default is 300"
    )
    options = parser.parse_args()
    pool.set_jobs(options.jobs)
    data = Path(os.environ["NMFEXPLORER_DATA"])
    photos = read(data / "washington", aliases=data / "washington-aliases.csv").photos
    sample, _ = sample_descriptors(photos, Extractor.named("sift"), TERMS, 0, Progress())
    documents = [Extractor.named("sift").describe(photo).values for photo in photos]
    print(f"{len(sample):,} sampled of {sum(map(len, documents)):,}; {pool.job_count()} threads")

    totals = []
    for name, run in (
        ("ours", lambda: ours(sample, documents)),
        ("scikit-learn", lambda: scikit_learn(sample, documents, options.peer_passes)),
    ):
        terms, learning, quantising = run()
        totals.append(learning + quantising)
        print(
            f"{name:13} k-means {learning[0]:5.1f} s  quantisation {quantising[0]:5.1f} s  "
            f"processor time {totals[-1][1]:5.1f} s  "
            f"E_ns {e_ns(photos, terms)}",
            flush=True,
        )
    by_clock, by_processor = totals[1] / totals[0]
    print(f"{by_clock:.1f} times as fast; {by_processor:.1f} times by processor time")


if __name__ == "__main__":
    main()
