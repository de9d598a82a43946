"""Our numerics against independent ways of getting the same answer."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg, optimize
from sklearn.metrics.pairwise import cosine_similarity, polynomial_kernel, rbf_kernel
from sklearn.preprocessing import normalize

from nmfexplorer.annotation.algorithms import kernels
from nmfexplorer.annotation.algorithms import retrieval as neighbours
from nmfexplorer.annotation.algorithms.margin import solve_dual
from nmfexplorer.annotation.methods import lsi
from nmfexplorer.annotation.methods.kcca import canonical_directions
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.annotation.training import train
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import examples, planted

TRAIN, TEST = np.arange(30), np.arange(30, 60)


def rows_of(observations):
    return normalize(observations.counts.T.toarray().astype(float))


def respond(**settings):
    observations, keywords = planted()
    wanted = AnnotationSettings(weighting="none", **settings)
    model = train(examples(observations.take(TRAIN), keywords[TRAIN]), wanted, Progress())
    return model.respond(observations.take(TEST), Progress())


def dual_kcca(x, y, tau, count):
    """The textbook generalised eigenproblem on the two kernel matrices."""
    kx, ky = x @ x.T, y @ y.T
    zero = np.zeros_like(kx)
    between = np.block([[zero, kx @ ky], [ky @ kx, zero]])
    within = linalg.block_diag(*((1 - tau) * k @ k + tau * k for k in (kx, ky)))
    values, vectors = linalg.eigh(between, within + 1e-10 * np.eye(len(within)))
    alpha, beta = np.split(vectors[:, ::-1][:, :count] * np.sqrt(2), 2)
    return alpha, beta, values[::-1][:count]


@pytest.mark.parametrize("widths", [(40, 6), (12, 6), (6, 12), (12, 90), (40, 90)])
@pytest.mark.parametrize("tau", [0.05, 0.2, 1.0])
def test_kcca_solves_the_generalised_eigenproblem(tau, widths):
    random = np.random.default_rng(1)
    x, y = (random.random((25, width)) for width in widths)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    alpha, beta, expected = dual_kcca(x, y, tau, 4)
    of_x, of_y, correlations = canonical_directions(x, y, tau, 4, Progress())
    signs = np.sign((of_x * (x.T @ alpha)).sum(axis=0))
    np.testing.assert_allclose(correlations, expected, rtol=1e-5)
    np.testing.assert_allclose(of_x * signs, x.T @ alpha, atol=1e-5)
    np.testing.assert_allclose(of_y * signs, y.T @ beta, atol=1e-5)


def test_kcca_holds_no_matrix_of_words_by_words():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 20)), random.normal(size=(30, 3000))
    tracemalloc.start()
    canonical_directions(x, y, 0.2, 5, Progress())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * y.nbytes


@pytest.mark.parametrize("tau", [0, 0.2])
@pytest.mark.parametrize("copies", [1, 5, 20])
def test_kcca_finds_no_more_directions_than_the_keywords_support(tau, copies):
    random = np.random.default_rng(0)
    x, y = random.random((40, 12)), np.tile(random.random((40, 3)), copies)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    assert len(canonical_directions(x, y, tau, 10, Progress())[2]) == 3


def test_printed_kcca_generates_by_the_papers_rule():
    observations, keywords = planted()
    x, y = rows_of(observations), keywords[TRAIN].astype(float)
    x, y = x - x[TRAIN].mean(axis=0), y - y.mean(axis=0)
    alpha, beta, _ = dual_kcca(x[TRAIN], y, 0.2, 5)
    f = x[TEST] @ x[TRAIN].T @ alpha
    response = respond(method="kcca", variant="printed", rank=5)
    np.testing.assert_allclose(response.scores, f @ (y.T @ beta).T, atol=1e-3)


@pytest.mark.parametrize("cost", [0.5, 10])
def test_the_mmr_dual_matches_a_general_optimiser(cost):
    observations, keywords = planted(photos=40)
    x, y = rows_of(observations), normalize(keywords.astype(float))
    kernel = (x @ x.T) * (y @ y.T)

    def dual(alpha):
        return alpha @ kernel @ alpha / 2 - alpha.sum(), kernel @ alpha - 1

    best = optimize.minimize(dual, np.zeros(40), jac=True, bounds=[(0, cost)] * 40, tol=1e-14)
    alpha, W = solve_dual(x, y, cost, 0, Progress())
    assert alpha.min() >= 0 and alpha.max() <= cost
    assert dual(alpha)[0] == pytest.approx(best.fun, rel=1e-4)
    np.testing.assert_allclose(W, y.T @ (best.x[:, None] * x), atol=0.01)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "quadratic"])
def test_kernel_coordinates_reproduce_the_kernel(kernel):
    observations, _ = planted()
    rows = rows_of(observations)
    space = kernels.kernel_space(observations.take(TRAIN), kernel, 0, Progress())
    expected = {
        "linear": cosine_similarity(rows),
        "rbf": rbf_kernel(rows, gamma=1 / space.width),
        "quadratic": polynomial_kernel(rows, degree=2, gamma=0.5, coef0=0.5),
    }[kernel]
    coordinates = space.embed(observations, Progress())
    np.testing.assert_allclose(coordinates @ coordinates[TRAIN].T, expected[:, TRAIN], atol=1e-4)


@pytest.mark.parametrize("method", ["kcca", "mmr"])
def test_the_low_rank_form_is_close_to_the_exact_one(method, monkeypatch):
    observations, keywords = planted(photos=300)
    settings = AnnotationSettings(method, kernel="rbf")
    exact = train(examples(observations, keywords), settings, Progress())
    monkeypatch.setattr(kernels, "MOST_LANDMARKS", 100)
    low_rank = train(examples(observations, keywords), settings, Progress())
    assert len(low_rank.annotator.space.landmarks) == 100
    scores = [m.respond(observations, Progress()).scores.ravel() for m in (exact, low_rank)]
    assert np.corrcoef(scores)[0, 1] > 0.95


@pytest.mark.parametrize("variant", ["cosine", "whitened"])
def test_lsi_matches_a_plain_svd(variant):
    counts = planted()[0].counts.toarray().astype(float)
    U, values, _ = np.linalg.svd(counts[:, TRAIN])
    coordinates = counts.T @ U[:, :6]
    coordinates = normalize(coordinates) if variant == "cosine" else coordinates / values[:6]
    expected = coordinates[TEST] @ coordinates[TRAIN].T
    response = respond(method="lsi", variant=variant, rank=6)
    np.testing.assert_allclose(response.similarities, -np.sort(-expected), atol=1e-4)


def test_sketched_singular_values_match_exact_ones(monkeypatch):
    rows = planted(photos=200, terms=160)[0].counts.T.toarray()
    monkeypatch.setattr(lsi, "_LARGEST_EXACT_SIDE", 10)
    _, values = lsi.singular_vectors(rows, 8, 0, Progress())
    np.testing.assert_allclose(values, np.linalg.svd(rows, compute_uv=False)[:8], rtol=1e-3)


def test_search_in_blocks_matches_a_full_sort_even_with_ties(monkeypatch):
    random = np.random.default_rng(0)
    queries, references = (random.integers(0, 3, (n, 4)).astype(np.float32) for n in (50, 90))
    monkeypatch.setattr("nmfexplorer.runtime.linalg._CELLS_PER_BLOCK", 600)
    found, _ = neighbours.nearest(queries, references, Progress())
    expected = np.argsort(-queries @ references.T, axis=1, kind="stable")[:, : found.shape[1]]
    np.testing.assert_array_equal(found, expected)


def test_very_sparse_counts_give_the_same_neighbours(monkeypatch):
    expected = respond(method="vsm")
    monkeypatch.setattr(neighbours, "_DENSE_CELLS_ALLOWED", 0)
    np.testing.assert_allclose(respond(method="vsm").similarities, expected.similarities, atol=1e-5)
