"""NMF of the segments that look most like whole things, ranked by cosine times wholeness.

A photo mixes many things and a good segment holds one, so bases learnt from segments are purer,
and small things such as cars get bases of their own. These steps serve features without a
network. With one, `region_model` supplies the documents and ranks the segments.
"""

import numpy as np

from nmfexplorer.discovery.score_parts import COSINE, Factor, ScoreParts
from nmfexplorer.discovery.segment_table import SegmentTable, scaled_documents, shuffled
from nmfexplorer.discovery.settings import DiscoveryMethod, DiscoverySettings
from nmfexplorer.factorisation.methods import SPARSE_NMF
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress

_DOCUMENTS_PER_PHOTO = 24
_CANDIDATES_PER_PHOTO = 72
_MERGED_PENALTY = 0.72  # merging makes the very contrast that wholeness rewards
_MOST_DOCUMENTS = 10_000
_DENSITY_SAMPLE = 1000
_DENSITY_POWER = 0.15
_VARIETY_POWER = 0.6
_BLOCK = 2000
_MOST_STARTS, _BASES_IN_ALL_STARTS = 4, 64
_WHOLENESS = "How large it is, how sharp its border, and how unlike the rest of its photo."
_PREFERENCE = "Less than 1 if another basis suits it better."


class Auto(DiscoveryMethod):
    learns_from_segments = True
    seeks_objects = True

    def documents(self, table: SegmentTable, weighting: Weighting) -> Sparse:
        best = _most_whole(table, _DOCUMENTS_PER_PHOTO)
        chosen = best[shuffled(len(best))[:_MOST_DOCUMENTS]]
        documents = unit_rows(weighting.apply(table.counts[:, chosen]).T).T
        # Plain and common things count for less, or sky would take a basis for each of its shades.
        variety = documents.sum(axis=0)  # at unit length, the root of the number of terms in use
        weights = variety**_VARIETY_POWER / _density(documents) ** _DENSITY_POWER
        return scaled_documents(documents, weights)

    def learn(
        self,
        documents: Matrix,
        settings: DiscoverySettings,
        progress: Progress,
        start: Factorisation | None,
    ) -> Factorisation:
        """Learn the bases.

        At a low rank it keeps the best of several starts, since a poor minimum then loses a whole
        thing.
        """
        learn, fit = super().learn, settings.fit()
        fits = [learn(documents, settings, progress, start)]
        starts = 1 if start else min(_MOST_STARTS, _BASES_IN_ALL_STARTS // fit.rank)
        for seed in np.random.default_rng(fit.seed).integers(2**31, size=max(starts - 1, 0)):
            fits.append(learn(documents, settings.using(seed=int(seed)), progress.quiet(), None))
        return min(fits, key=lambda each: each.errors[-1])

    def candidates(self, table: SegmentTable, weighting: Weighting) -> tuple[SegmentTable, Sparse]:
        table, vectors = super().candidates(
            table.take(_most_whole(table, _CANDIDATES_PER_PHOTO)), weighting
        )
        penalties = np.where(table.is_merged, _MERGED_PENALTY, 1)
        return table, scaled_documents(vectors, table.wholeness * penalties)

    def score(self, vectors: Sparse, W: Array) -> Array:
        """Return cosines, reduced where another basis suits a segment better.

        That makes the montages differ.
        """
        scores = super().score(vectors, W)
        preference = scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-12)
        scores *= np.square(preference, out=preference)
        return scores

    def parts(self, vector: Sparse, W: Array, basis: int) -> ScoreParts:
        values = vector.toarray().ravel()
        wholeness = float(np.linalg.norm(values))
        cosines = values @ W / wholeness
        factors = (
            Factor("Cosine", COSINE, float(cosines[basis])),
            Factor("Wholeness", _WHOLENESS, wholeness),
            Factor("Preference", _PREFERENCE, float(cosines[basis] / cosines.max()) ** 2),
        )
        return ScoreParts(factors, values / wholeness * W[:, basis])


METHOD = Auto(
    "auto",
    "Automatic",
    "The strongest: NMF of well-defined segments, ranked to favour whole things.",
    position=0,
    parameters=SPARSE_NMF,
)


def _most_whole(table: SegmentTable, per_photo: int) -> Array:
    order = np.lexsort((-table.wholeness, table.photos))
    photos = table.photos[order]
    places = np.arange(len(order)) - np.searchsorted(photos, photos)
    return order[places < per_photo]


def _density(documents: Sparse) -> Array:
    """Estimate how many documents of a sample each document resembles."""
    sample = documents[:, :_DENSITY_SAMPLE].toarray()
    density = np.ones(documents.shape[1], np.float32)
    for first in range(0, len(density), _BLOCK):
        block = slice(first, first + _BLOCK)
        squared = np.square(documents[:, block].T @ sample)
        density[block] += np.vecdot(squared, squared)
    return density
