"""NMF of whole photos, with segments ranked by their cosine to a basis (Tang and Lewis 2008)."""

from dataclasses import replace

from nmfexplorer.discovery.methods.base import Method
from nmfexplorer.discovery.settings import DEFAULT_SPARSENESS
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Matrix
from nmfexplorer.runtime.progress import Progress


class ClassicNMF(Method):
    def learn(
        self, documents: Matrix, fit: FitSettings, progress: Progress, start: Factorisation | None
    ) -> Factorisation:
        free = replace(fit, sparseness_w=None, sparseness_h=None)
        return super().learn(documents, free, progress, start)


class SparseNMF(Method):
    def learn(
        self, documents: Matrix, fit: FitSettings, progress: Progress, start: Factorisation | None
    ) -> Factorisation:
        if fit.sparseness_w is None and fit.sparseness_h is None:
            fit = replace(fit, sparseness_w=DEFAULT_SPARSENESS)
        return super().learn(documents, fit, progress, start)
