"""The baselines of Russell et al. (2006): topic models in which each segment is a document."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import entr

from nmfexplorer.discovery.segment_table import scaled_documents
from nmfexplorer.discovery.settings import DiscoveryMethod, DiscoverySettings
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.settings import RANK, FitSettings
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import SEED

if TYPE_CHECKING:
    from nmfexplorer.discovery.segment_table import SegmentTable

_MOST_DOCUMENTS = 30_000
_SMOOTHING = 0.01  # the share of a topic spread over all terms, so that no segment is impossible
_EM_PASSES = 80
_BATCH = 128
_BATCHES = 400
_QUICK_BATCHES = 15


class TopicModel(DiscoveryMethod):
    """Ranks segments by the Kullback-Leibler divergence of their terms from a topic."""

    learns_from_segments = True
    needs_counts = True

    def documents(self, table: SegmentTable, weighting: Weighting) -> Sparse:
        return super().documents(table, weighting)[:, :_MOST_DOCUMENTS]

    def candidates(self, table: SegmentTable, weighting: Weighting) -> tuple[SegmentTable, Sparse]:
        return table, scaled_documents(table.counts, 1 / table.counts.sum(axis=0))

    def score(self, vectors: Sparse, W: Array) -> Array:
        topics = (1 - _SMOOTHING) * W / W.sum(axis=0) + _SMOOTHING / len(W)
        entropies = np.add.reduceat(entr(vectors.data), vectors.indptr[:-1])
        return np.exp(vectors.T @ np.log(topics) + entropies[:, None])

    def fit_settings(self, settings: DiscoverySettings) -> FitSettings:
        return replace(settings.fit(max_iter=_EM_PASSES), solver="multiplicative-kl")


class PLSA(TopicModel):
    """pLSA, fitted as NMF under the Kullback-Leibler loss, which maximises its likelihood."""


class LDA(TopicModel):
    """Online variational Bayes, a small batch at a time so that it can be cancelled."""

    def learn(
        self,
        documents: Matrix,
        settings: DiscoverySettings,
        progress: Progress,
        start: Factorisation | None,
    ) -> Factorisation:
        from sklearn.decomposition import LatentDirichletAllocation

        fit, count = settings.fit(), documents.shape[1]
        random = np.random.RandomState(np.random.MT19937(fit.seed))
        model = LatentDirichletAllocation(
            fit.rank, total_samples=count, mean_change_tol=0.01, random_state=random
        )
        batches = _BATCHES if start is None else _QUICK_BATCHES
        progress.begin("Finding topics", batches)
        for _ in range(batches):
            model.partial_fit(documents[:, random.choice(count, min(_BATCH, count), False)].T)
            progress.advance()
        topics = model.components_.T.astype(np.float32)
        return Factorisation(unit_rows(topics.T).T, np.zeros((fit.rank, 0), np.float32))


PLSA_METHOD = PLSA(
    "plsa",
    "pLSA",
    "Probabilistic latent semantic analysis, with each segment a document.",
    position=30,
    parameters=(RANK, SEED),
)
LDA_METHOD = LDA(
    "lda",
    "LDA",
    "Latent Dirichlet allocation, with each segment a document.",
    position=40,
    parameters=(RANK, SEED),
)
