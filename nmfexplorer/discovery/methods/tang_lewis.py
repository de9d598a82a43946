"""NMF of whole photos, with segments ranked by their cosine to a basis (Tang and Lewis 2008)."""

from nmfexplorer.discovery.settings import DiscoveryMethod
from nmfexplorer.factorisation.methods import CLASSIC_NMF, SPARSE_NMF

CLASSIC = DiscoveryMethod(
    "nmf",
    "Classic NMF",
    "NMF of whole photos, with segments ranked by cosine, as in Tang & Lewis.",
    position=10,
    parameters=CLASSIC_NMF,
)
SPARSE = DiscoveryMethod(
    "nmfsc",
    "Sparse NMF",
    "Classic NMF under Hoyer's sparseness constraints.",
    position=20,
    parameters=SPARSE_NMF,
    default_sparseness=0.8,
)
