import numpy as np

from nmfexplorer.discovery.regions import segmentation


def test_the_banded_solver_agrees_with_lapack():
    random = np.random.default_rng(0)
    near = np.abs(np.subtract.outer(range(80), range(80))) < 12
    joins = np.triu(random.exponential(3, (80, 80)) * near * (random.random((80, 80)) < 0.3), 1)
    joins += joins.T
    system = np.diag(joins.sum(axis=1) + random.uniform(0.3, 2, 80)) - joins
    sides = random.normal(size=(80, 7))
    found = segmentation._solved(system.astype(np.float32), sides.astype(np.float32))
    assert np.allclose(found, np.linalg.solve(system, sides), atol=1e-4)
