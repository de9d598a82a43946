import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from nmfexplorer.discovery.interpretation.likeness import likeness, map_cells
from nmfexplorer.runtime.progress import Progress


@pytest.mark.parametrize("rank", [1, 2, 3, 36])
def test_each_basis_has_a_cell_of_its_own_near_its_kin(rank):
    random = np.random.default_rng(rank)
    families = random.permutation(rank) // 4
    W = np.eye(9).repeat(5, axis=0)[:, families] + 0.2 * random.random((45, rank))
    alike = likeness(W)
    assert alike.cosines == pytest.approx(squareform(1 - pdist(W.T, "cosine")))
    assert np.count_nonzero(np.diff(families[alike.order])) == families.max()
    cells = map_cells(alike, Progress())
    assert len(np.unique(cells, axis=0)) == rank and not cells.min()
    assert np.all(pdist(cells)[pdist(families[:, None]) == 0] < 3)
