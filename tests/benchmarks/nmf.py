"""The fast solver against scikit-learn's NMF, RcppML and Hoyer's solver, on real matrices.

Both sides get the same float32 input and the same threads. Ours is the median over seeds.
Usage: python -m tests.benchmarks.nmf [classic] [rcppml] [sparse] [ranks] [large] [--jobs N] [--cpu]
`rcppml` needs an Rscript with RcppML on the path.
"""

import argparse
import math
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
from sklearn.decomposition import NMF, non_negative_factorization
from threadpoolctl import threadpool_limits

from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.evaluation.advice import advise
from nmfexplorer.factorisation.fit import factorise
from nmfexplorer.factorisation.matching import match_bases
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.progress import Progress
from tests.support.real_matrices import term_index, washington_sift_study

SEEDS = range(5)
ROUNDS = 5
PEER_STEP = 5
RCPPML = """
given <- commandArgs(TRUE); sizes <- as.integer(given[-1])
suppressMessages({library(Matrix); library(RcppML)}); setRcppMLthreads(sizes[4])
V <- matrix(readBin(given[1], "double", sizes[1] * sizes[2]), sizes[1])
for (A in list(V, Matrix(V, sparse = TRUE))) for (seed in 1:3) {
  took <- system.time(fit <- nmf(A, sizes[3], verbose = FALSE, seed = seed))
  error <- norm(V - fit$w %*% (fit$d * fit$h), "F") / norm(V, "F")
  cat(took[["elapsed"]], took[["user.self"]] + took[["sys.self"]], error, "")
}
"""


def washington():
    study = washington_sift_study()
    return study.observations.counts[:, study.splits[0].train].toarray()


def facades():
    return term_index("labelmefacade", FeatureSettings())


def timed(clock, work, *arguments):
    began = clock()
    return work(*arguments), clock() - began


def race(clock, V, settings, goal):
    """Over seeds: the time to `goal`, the time to stop by itself, the final error, the misses."""
    factorise(V, replace(settings, max_iter=2), Progress())  # loads the kernels
    rows = []
    for seed in SEEDS:
        began, times = clock(), []
        progress = Progress(on_partial=lambda _, times=times: times.append(clock()))
        errors = factorise(V, replace(settings, seed=seed), progress).errors
        reached = (when for when, error in zip(times, errors, strict=True) if error <= goal)
        rows.append((next(reached, math.inf) - began, clock() - began, errors[-1]))
    return *np.median(rows, axis=0), sum(math.isinf(row[0]) for row in rows)


def peer_passes_to(X, rank, goal):
    """Coordinate descent keeps no state, so a run can be resumed until it gets there."""
    start = {}
    for passes in range(PEER_STEP, 201, PEER_STEP):
        W, H, _ = non_negative_factorization(
            X, n_components=rank, max_iter=PEER_STEP, tol=0, random_state=0, **start
        )
        if np.linalg.norm(X - W @ H) <= goal * np.linalg.norm(X):
            return passes
        start = {"init": "custom", "W": W, "H": H}
    return passes


def classic(clock):
    sift, ratios = washington(), []
    for name, V, rank in (
        ("Washington SIFT", sift, 40),
        ("Washington SIFT", sift, 100),
        ("LabelMeFacade", np.sqrt(facades().counts.toarray()), 35),
    ):
        X = np.ascontiguousarray(V.T)
        peer_error = NMF(rank, random_state=0).fit(X).reconstruction_err_ / np.linalg.norm(X)
        passes = peer_passes_to(X, rank, 1.001 * peer_error)
        rounds = [  # in turn, since a shared machine's speed drifts
            (
                timed(clock, NMF(rank, random_state=0).fit, X)[1],
                timed(clock, NMF(rank, max_iter=passes, random_state=0).fit, X)[1],
                *race(clock, V, FitSettings(rank), 1.001 * peer_error),
            )
            for _ in range(ROUNDS)
        ]
        whole, stopped, ours, settled, error, misses = np.median(rounds, axis=0)
        ratios.append((whole / ours, stopped / ours, whole / settled))
        print(
            f"{name} {V.shape}, r = {rank}: scikit-learn {whole:.2f} s, or {stopped:.2f} s stopped "
            f"within 0.1%; ours {ours:.3f} s ({whole / ours:.1f}×, {stopped / ours:.1f}×), missed "
            f"by {misses:.0f} of {len(SEEDS)} seeds; settled in {settled:.3f} s at "
            f"{error / peer_error:.4f} of its error"
        )
    means = np.exp(np.log(ratios).mean(axis=0))
    print("Geometric means: {:.1f}×; against it stopped {:.1f}×; settled {:.1f}×".format(*means))


def rcppml(clock):
    """The peer is the median of three seeds, on a dense or a sparse matrix, whichever is faster."""
    V = washington()
    for rank in (40, 100):
        with tempfile.NamedTemporaryFile() as file:
            V.T.astype(float).tofile(file.name)
            sizes = map(str, (*V.shape, rank, pool.job_count()))
            said = subprocess.check_output(
                ["Rscript", "-", file.name, *sizes], input=RCPPML.encode()
            )
        runs = np.median(np.array(said.split(), float).reshape(2, 3, 3), axis=1)
        peer, peer_error = min(runs[:, [int(clock is time.process_time), 2]].tolist())
        ours, settled, error, misses = race(clock, V, FitSettings(rank), 1.001 * peer_error)
        print(
            f"Washington SIFT, r = {rank}: RcppML {peer:.2f} s; ours {ours:.3f} s "
            f"({peer / ours:.1f}×), missed by {misses} of {len(SEEDS)} seeds; settled in "
            f"{settled:.3f} s at {error / peer_error:.4f} of its error"
        )


def sparse(clock):
    V, settings = washington(), FitSettings(100, sparseness_w=0.8)
    factorise(V, replace(settings, solver="hoyer", max_iter=2), Progress())
    hoyer, slow = timed(clock, factorise, V, replace(settings, solver="hoyer"), Progress())
    ours, settled, error, misses = race(clock, V, settings, hoyer.errors[-1])
    print(
        f"r = 100, S_w = 0.8: hoyer {slow:.1f} s to {hoyer.errors[-1]:.4f} in {len(hoyer.errors)} "
        f"passes; ours {ours:.2f} s ({slow / ours:.0f}×), missed by {misses} of {len(SEEDS)} "
        f"seeds; settled in {settled:.2f} s at {error:.4f}"
    )


def ranks(clock):
    finder = Discoverer(facades())

    def bases(rank, seed):
        return finder.fit(DiscoverySettings(rank=rank, seed=seed), Progress()).W

    def kept(a, b):
        found = match_bases(a, b)
        pairs = zip(found.previous, found.cosines, strict=True)
        return sum(old is not None and cosine > 0.9 for old, cosine in pairs)

    fits = [bases(35, seed) for seed in SEEDS]
    print("LabelMeFacade, bases of 35 found again with a cosine above 0.9, for each seed")
    print("  at r = 36:", *(kept(fits[seed], bases(36, seed)) for seed in SEEDS))
    print("  by another seed:", *(kept(fits[seed], fits[seed - 1]) for seed in SEEDS))
    documents = finder.documents(DiscoverySettings(), Progress())
    advice, seconds = timed(clock, advise, documents, FitSettings(1), Progress())
    print(f"Rank advice: r = {advice.suggested} in {seconds:.1f} s")


def large(clock):
    counts, random = facades().counts.toarray(), np.random.default_rng(0)
    V = np.sqrt(
        random.poisson(counts[:, random.integers(counts.shape[1], size=50_000)]), dtype="f4"
    )
    fit, seconds = timed(clock, factorise, V, FitSettings(35), Progress())
    tracemalloc.start()
    factorise(V, FitSettings(35, max_iter=2), Progress())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    passes, megabytes = len(fit.errors), peak / 1e6
    print(f"{V.shape}, r = 35: {seconds:.1f} s, {passes} passes, {megabytes:.0f} MB beside V")


def main():
    parts = {part.__name__: part for part in (classic, rcppml, sparse, ranks, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--jobs", type=int, help="threads for each side; all cores by default")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    pool.set_jobs(options.jobs)
    with threadpool_limits(pool.job_count()):
        for name in options.parts or parts:
            parts[name](time.process_time if options.cpu else time.perf_counter)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
