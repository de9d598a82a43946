import numpy as np
import pytest

from nmfexplorer.discovery.cuts.kinds import explained_counts
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.features.index import index_matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.discovery import chosen

QUIET = Progress()


def test_the_bases_share_out_every_count_that_they_explain(discoverer, index):
    bases = discoverer.fit(chosen("nmf"), QUIET)
    counts, product = index.counts.toarray(), bases.W @ bases.H
    shares = [explained_counts(index.counts, bases, b).toarray() for b in range(bases.rank)]
    assert sum(shares) == pytest.approx(counts * (product > 0), rel=1e-4)
    first = np.outer(bases.W[:, 0], bases.H[0]) / np.maximum(product, 1e-30)
    assert shares[0] == pytest.approx(counts * first, rel=1e-4)


@pytest.mark.parametrize("method", ["auto", "nmf"])
def test_kinds_lie_inside_their_parent_at_every_depth(discoverer, method):
    outer, bases = discoverer, discoverer.fit(chosen(method, rank=3), QUIET)
    for _ in range(2):
        inner = outer.inside(bases, 0, "kinds")
        kinds = inner.fit(chosen(method, rank=2), QUIET)
        assert kinds.H.any() and not kinds.H[:, bases.H[0] == 0].any()
        assert all(inner.rank(kinds, 3, QUIET))
        covered = 0
        for photo in range(6):
            parent = outer.label_map(bases, photo, (60, 80)) == 0
            labelled = inner.label_map(kinds, photo, (60, 80)) >= 0
            assert not labelled[~parent].any()
            covered += labelled.sum()
        assert covered
        outer, bases = inner, kinds


def test_a_matrix_has_kinds_but_no_parts(index):
    discoverer = Discoverer(index_matrix(index.photos, index.counts))
    bases = discoverer.fit(chosen(rank=3), QUIET)
    assert discoverer.inside(bases, 1, "kinds").fit(chosen(rank=2), QUIET).rank == 2
    with pytest.raises(InputError, match="no parts"):
        discoverer.inside(bases, 1, "parts")
