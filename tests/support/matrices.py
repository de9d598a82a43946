"""Non-negative matrices whose factors are known."""

import numpy as np


def planted_factors(rank, terms=60, photos=50, seed=0):
    random = np.random.default_rng(seed)
    return random.gamma(0.4, 1, (terms, rank)), random.gamma(0.4, 1, (rank, photos))


def planted(rank, terms=60, photos=50, seed=0, noise=0.0):
    """float32; `noise` is relative to the spread of the entries."""
    V = np.matmul(*planted_factors(rank, terms, photos, seed))
    V += noise * V.std() * np.random.default_rng([seed, 1]).standard_normal(V.shape)
    return np.maximum(V, 0).astype(np.float32)


def thin(terms=80, photos=120, seed=0):
    """Counts with so many zeros that the solvers keep them sparse."""
    V = planted(6, terms, photos, seed)
    return np.random.default_rng(seed).poisson(0.15 * V / V.mean()).astype(np.float32)


def relative_error(V, W, H):
    return np.linalg.norm(V - W.astype(float) @ H) / np.linalg.norm(V.astype(float))
