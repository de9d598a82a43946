"""A script's own features or classifier, in place of the installed ones for one call."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from scipy import sparse

from nmfexplorer.annotation.estimator import estimator_settings
from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.settings import WEIGHTING, FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_TERMS
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results
from nmfexplorer.session.workspace import Workspace


class _VectorWorkspace(Workspace):
    """A collection described by one vector for each photo, which may hold negative values."""

    def __init__(self, collection: Collection, rows: sparse.csr_array) -> None:
        counts = sparse.csc_array(rows.T)
        super().__init__(replace(collection, matrix=counts))
        key = fingerprint(self.digests, counts.shape, counts.data, counts.indices, counts.indptr)
        self._index = TermIndex(collection.photos, Vocabulary({}, {}), counts, key)
        self.negative = bool((counts.data < 0).any())

    def index(self, features: FeatureSettings, progress: Progress) -> TermIndex:
        return self._index

    def summaries(self, features: FeatureSettings, progress: Progress) -> Array:
        # Summaries should be about 1 long. A power of two changes no digit.
        counts = self._index.counts
        length = np.linalg.norm(counts.data.astype(np.float64)) / np.sqrt(counts.shape[1])
        return np.ldexp(dense(counts.T), -np.frexp(length)[1])


def with_features(results: Results, features: Any, progress: Progress) -> Results:
    """Return the results from a script's own features.

    `features` is a function from a PIL image to a vector, or an array of photos × values.
    """
    collection = results.workspace.collection
    if not collection.photos:
        raise InputError(f"{collection.root} holds no readable photos. Choose another folder.")
    if callable(features):
        features = _described(collection.photos, features, progress)
    return replace(
        results, workspace=_VectorWorkspace(collection, _rows(features, collection.photos))
    )


def is_estimator(method: object) -> bool:
    return hasattr(method, "fit")


def with_estimator(results: Results, estimator: Any) -> Results:
    """Return the results from a script's own classifier.

    It is given the script's own features as they are, or else each photo's summary.
    """
    settings, own = results.settings, isinstance(results.workspace, _VectorWorkspace)
    annotation = estimator_settings(estimator, settings.annotation.seed, needs_summaries=not own)
    return results.using(settings.using(annotation=annotation))


def check_methods(results: Results, names: Iterable[str]) -> None:
    """Refuse negative features for the annotation methods that factorise or weight them."""
    weighting = results.settings.annotation.weighting
    for method in map(ANNOTATORS.named, names):
        if method.reads(SOLVER):
            require_non_negative(results, method.title)
        if method.reads(WEIGHTING) and weighting != "none":
            require_non_negative(results, f"The weighting {weighting}")


def require_non_negative(results: Results, subject: str) -> None:
    if isinstance(results.workspace, _VectorWorkspace) and results.workspace.negative:
        raise InputError(
            f"{subject} needs features without negative values. Split each value in two, as "
            "np.hstack([X.clip(min=0), (-X).clip(min=0)]) does."
        )


def _described(photos: Sequence[Photo], describe: Callable[..., Any], progress: Progress) -> Array:
    """Describe the photos one by one on this thread, as `describe` need not be thread-safe."""
    rows = np.zeros((0, 0))
    progress.begin("Describing photos", len(photos))
    for number, photo in enumerate(photos):
        image = Image.fromarray(photo_pixels(photo, max(photo.width, photo.height)))
        try:
            vector = np.squeeze(_numbers(describe(image)))
        except Exception as error:
            error.add_note(f"The features function was describing {photo.path}.")
            raise
        if not number:
            _check_width(vector.size)
            rows = np.empty((len(photos), vector.size))
        if vector.ndim > 1 or vector.size != rows.shape[1]:
            raise InputError(
                f"The features function gave shape {vector.shape} for {photo.path}. It must give "
                f"every photo one vector of the same length, here {rows.shape[1]:,}."
            )
        rows[number] = vector
        progress.advance()
    return rows


def _rows(features: Any, photos: Sequence[Photo]) -> sparse.csr_array:
    given: Any = features if sparse.issparse(features) else _numbers(features)
    if given.ndim != 2 or given.shape[0] != len(photos):
        raise InputError(
            f"The features have shape {given.shape}. They need a row for each of the "
            f"{len(photos):,} photos, in the order of `paths`."
        )
    _check_width(given.shape[1])
    with np.errstate(over="ignore"):
        rows = sparse.csr_array(given, dtype=np.float32, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if len(bad := np.flatnonzero(~np.isfinite(rows.data))):
        path = photos[np.searchsorted(rows.indptr, bad[0], "right") - 1].path
        raise InputError(f"The features of {path} hold missing or infinite values. Remove them.")
    if not rows.nnz:
        raise InputError("The features are all zero, so they tell no two photos apart.")
    return rows


def _numbers(values: Any) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("The features must have the same length for every photo.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(
            "The features must be a name, a function that returns numbers or an array of numbers, "
            f"not {values!r:.60}."
        )
    return array.astype(np.result_type(array, np.float32), copy=False)


def _check_width(width: int) -> None:
    if not 1 <= width <= MAX_TERMS:
        raise InputError(f"The features need 1 to {MAX_TERMS:,} values a photo, not {width:,}.")
