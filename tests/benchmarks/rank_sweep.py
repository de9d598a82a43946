"""A sweep over r on Washington SIFT, against a scikit-learn fit for each point.

Both sides run their points on the same number of workers, and are scored by the same code.
The default takes every third rank; `--full` takes r = 10 to 200 in steps of 10.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.decomposition import NMF

from nmfexplorer.annotation.algorithms.retrieval import nearest
from nmfexplorer.annotation.model import Response
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import Trial
from nmfexplorer.evaluation.sweep import sweep
from nmfexplorer.factorisation.projection import project
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from tests.support.real_matrices import washington_sift_study

DECISIONS = [Decision(neighbours=count) for count in (1, 2, 3)]


def ours(study, ranks):
    """E_ns, as ranks × M."""
    points = [AnnotationSettings("nmf", weighting="none", rank=rank) for rank in ranks]
    results = sweep(study, points, DECISIONS, {}, Progress()).results
    return np.reshape([result.mean.e_ns for result in results], (len(ranks), -1))


def scikit_learn(study, ranks):
    counts = study.observations.counts.toarray()

    def score(cell):
        rank, split = cell
        model = NMF(rank, random_state=0)
        weights = model.fit_transform(np.ascontiguousarray(counts[:, split.train].T))
        weights *= np.linalg.norm(model.components_, axis=1)
        queries = project(unit_rows(model.components_).T, counts[:, split.test])
        response = Response(*nearest(unit_rows(queries.T), unit_rows(weights), Progress()))
        trial = Trial(split, study.labels.confirmed, response)
        return [trial.score(decision).e_ns for decision in DECISIONS]

    cells = [(rank, split) for rank in ranks for split in study.splits]
    scores = list(pool.parallel_map(score, cells, Progress(), ""))
    return np.reshape(scores, (len(ranks), len(study.splits), -1)).mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--repeats", type=int, default=1, help="splits")
    parser.add_argument("--jobs", type=int, help="workers for each side; all cores by default")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    pool.set_jobs(options.jobs)
    clock = time.process_time if options.cpu else time.perf_counter
    ranks = range(10, 201, 10) if options.full else range(20, 201, 30)
    study = washington_sift_study(options.repeats)
    ours(study, [10])  # loads the kernels
    scores, seconds = [], []
    for side in (ours, scikit_learn):
        began = clock()
        scores.append(side(study, ranks))
        seconds.append(clock() - began)
    for rank, mine, peer in zip(ranks, *scores, strict=True):
        print(f"r = {rank:3}: E_ns at M = 1, 2, 3: ours {mine.round(3)}, peer {peer.round(3)}")
    gaps = scores[0] - scores[1]
    print(
        f"Ours minus scikit-learn's: mean for each M {gaps.mean(axis=0).round(4)}; "
        f"single points from {gaps.min():+.3f} to {gaps.max():+.3f}"
    )
    print(
        "Ours {:.1f} s, scikit-learn {:.1f} s:".format(*seconds), f"{seconds[1] / seconds[0]:.1f}×"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
