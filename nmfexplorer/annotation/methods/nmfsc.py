"""Sparse NMF: classic NMF under Hoyer's constraint on W, H or both."""

from dataclasses import replace

from nmfexplorer.annotation.methods import nmf

METHOD = replace(
    nmf.METHOD,
    name="nmfsc",
    title="Sparse NMF",
    description="Like classic NMF, but each basis uses few terms, or appears in few photos.",
    position=20,
    parameters=(*nmf.METHOD.parameters, "sparseness_w", "sparseness_h"),
    default_rank=100,
    default_sparseness=0.8,
)
