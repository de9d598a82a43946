"""The solvers as a scikit-learn estimator. Here alone, rows are samples: X is V transposed."""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from nmfexplorer.factorisation.fit import factorise
from nmfexplorer.factorisation.projection import project
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.factorisation.solvers.multiplicative import kl_divergence, kl_weights
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_KL_TRANSFORM_PASSES = 200


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Non-negative matrix factorisation, X ≈ weights @ components_, with Hoyer's constraints.

    X may be dense or sparse. float32 is kept, and is about twice as fast as float64.

    Parameters
    ----------
    n_components : int or None
        The rank: at most the smaller side of X, which is what None means.
    solver : str
        "hals", "projected-gradient" (Lin), "hoyer", "multiplicative" or "multiplicative-kl".
    sparseness_components : float or None
        Hoyer's sparseness, from 0 to 1, of each row of `components_`: the papers' S_w.
    sparseness_weights : float or None
        The same for each column that `fit_transform` returns: the papers' S_h. It ties the
        training samples together, so `transform` does not apply it. Only "hals" and "hoyer"
        accept either sparseness.
    max_iter : int or None
        The most passes to run; None is the solver's own number.
    tol : float or None
        Stop once a pass lowers the error by less than this share of it; None is the solver's
        own. 0 runs all `max_iter` passes.
    random_state : int, RandomState or None
        Seeds the start.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        Rows of unit length, in descending order of total weight.
    reconstruction_err_ : float
        ‖X − weights @ components_‖, or for "multiplicative-kl" the root of twice the divergence.
    errors_ : array of shape (n_iter_,)
        After each pass, that norm over ‖X‖, or the divergence over the sum of X.
    n_components_, n_iter_, n_features_in_ : int
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str = "hals",
        sparseness_components: float | None = None,
        sparseness_weights: float | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.sparseness_components = sparseness_components
        self.sparseness_weights = sparseness_weights
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Learn the components of X (samples × features)."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Matrix, y: Any = None) -> Array:
        """Learn the components of X, and return its weights (samples × components)."""
        X = self._validated(X, reset=True)
        settings = FitSettings(
            rank=min(X.shape) if self.n_components is None else self.n_components,
            sparseness_w=self.sparseness_components,
            sparseness_h=self.sparseness_weights,
            solver=self.solver,
            seed=self._seed(),
            max_iter=self.max_iter,
            tol=self.tol,
        )
        fit = factorise(X.T, settings, Progress())
        self.components_ = np.ascontiguousarray(fit.W.T)
        self.n_components_ = self._n_features_out = fit.rank
        self.errors_ = np.array(fit.errors)
        self.n_iter_ = len(fit.errors)
        # A solver's last H lags half a pass behind W, and would not agree with `transform`.
        H = self._weights(X) if self.sparseness_weights is None else fit.H
        self.reconstruction_err_ = self._error(X, H)
        return np.ascontiguousarray(H.T)

    def transform(self, X: Matrix) -> Array:
        """The non-negative weights that best rebuild each sample from the components."""
        check_is_fitted(self)
        return np.ascontiguousarray(self._weights(self._validated(X, reset=False)).T)

    def inverse_transform(self, X: Matrix) -> Array:
        """The samples that these weights stand for."""
        check_is_fitted(self)
        return check_array(X, accept_sparse=True) @ self.components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _validated(self, X: Matrix, reset: bool) -> Matrix:
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)
        check_non_negative(X, "NMF (input X)")
        return X

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _weights(self, X: Matrix) -> Array:
        bases = self.components_.astype(X.dtype)
        if SOLVERS[self.solver].loss == "frobenius":
            return project(bases.T, X.T, "nnls")
        with single_threaded_blas():
            target = Target(X.T, Progress())
            return kl_weights(target.V, bases, _KL_TRANSFORM_PASSES) * target.scale

    def _error(self, X: Matrix, H: Array) -> float:
        with single_threaded_blas():
            target, bases = Target(X.T, Progress()), self.components_
            H = H / target.scale
            if SOLVERS[self.solver].loss == "kullback-leibler":
                return math.sqrt(2 * target.scale * kl_divergence(target.V, bases, H))
            relative = target.error(H, H @ H.T, bases @ bases.T, target.times_bases(bases))
            return relative * math.sqrt(target.energy) * target.scale
