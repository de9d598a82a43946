"""Features of the user's own, in any form that `features=` and `--features` take."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from PIL import Image
from scipy import sparse

from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import FeatureType
from nmfexplorer.features.own import choosing
from nmfexplorer.features.own.reference import OWN, REFERENCE, HeldReference, Reference
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.project.settings import TaskName
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_TERMS
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results
from nmfexplorer.session.workspace import Workspace


class VectorWorkspace(Workspace):
    """A collection described by one vector for each photo, which may hold negative values.

    `source` is the function that gave the vectors, if one did.
    """

    def __init__(self, collection: Collection, rows: sparse.csr_array, source: object) -> None:
        counts = sparse.csc_array(rows.T)
        super().__init__(replace(collection, matrix=counts))
        key = fingerprint(self.digests, counts.shape, counts.data, counts.indices, counts.indptr)
        self._index = TermIndex(collection.photos, Vocabulary({}, {}), counts, key)
        self.source = source
        self.negative = bool((counts.data < 0).any())

    def index(self, features: FeatureSettings, progress: Progress) -> TermIndex:
        return self._index

    def summaries(self, features: FeatureSettings, progress: Progress) -> Array:
        # Summaries should be about 1 long. A power of two changes no digit.
        counts = self._index.counts
        length = np.linalg.norm(counts.data.astype(np.float64)) / np.sqrt(counts.shape[1])
        return np.ldexp(dense(counts.T), -np.frexp(length)[1])


def is_own(features: object) -> bool:
    """Return whether a value of `features` is anything but the names of feature types."""
    return not isinstance(features, str) or choosing.names_file(features)


def with_features(
    results: Results, options: Mapping[str, Any], task: TaskName, progress: Progress
) -> Results:
    """Return the results with a script's options, whose `features` are its own."""
    others = dict(options)
    features, collection = others.pop("features"), results.workspace.collection
    declared = features.parameters if isinstance(features, FeatureType) else ()
    values = {p.name: p.check(others.pop(p.name)) for p in declared if p.name in others}
    settings = results.settings.with_options(others, task)
    own = read_own(features, collection, settings.features.using(**values), progress)
    if isinstance(own, Workspace):
        settings = settings.with_options({"weighting": others.get("weighting", "none")}, task)
        return replace(results, workspace=own, settings=settings)
    if collection.matrix is not None:
        results = replace(results, workspace=Workspace(replace(collection, matrix=None)))
    return results.using(settings.using(features=own.using(**dict.fromkeys(values))))


def read_own(
    features: Any,
    collection: Collection,
    settings: FeatureSettings,
    progress: Progress,
    like: Reference | None = None,
) -> FeatureSettings | VectorWorkspace:
    """Return settings that refer to patch features, or a workspace of one vector for each photo.

    With `like`, patch features are to be used with terms that were learnt from those.
    """
    photos, source = collection.photos, None
    if not photos:
        raise InputError(f"{collection.root} holds no readable photos. Choose another folder.")
    if choosing.names_file(features):
        return choosing.from_file(features, collection, settings, progress, like)
    if isinstance(features, FeatureType):
        return choosing.from_type(features, collection, settings, progress, like)
    if isinstance(features, Mapping):
        return choosing.from_grids(features, collection, settings, progress, like)
    if callable(features):
        results = _described(photos, source := features, progress)
        first = next(results)
        features = chain([first], results)
        are_grids = _is_grid(first)
        if not are_grids:
            features = _stacked(features, photos)
    elif are_grids := _holds_grids(features):
        _check_count(len(features), f"{len(features):,} grids", photos)
    if are_grids:
        return choosing.from_grids(features, collection, settings, progress, like, source)
    return VectorWorkspace(collection, _rows(features, photos), source)


def with_grids(vocabulary: Vocabulary, features: FeatureSettings) -> Vocabulary:
    """Return the same terms, reading the user's own features that these settings refer to."""
    extractors = {**vocabulary.extractors, OWN: Extractor.named(OWN, features)}
    return replace(vocabulary, extractors=extractors)


def source_of(workspace: Workspace, features: FeatureSettings) -> object:
    """Return the script's function or feature type that described these photos, or None."""
    if isinstance(workspace, VectorWorkspace):
        return workspace.source
    reference = dict(features).get(REFERENCE.name)
    is_in_use = any(kind.store for kind in features.types)
    return reference.store.source if is_in_use and isinstance(reference, HeldReference) else None


def _is_grid(values: Array) -> bool:
    return values.ndim >= 3 and np.squeeze(values).ndim > 1


def _holds_grids(features: Any) -> bool:
    """Return whether this is a grid for each photo: one array, or a list of any sizes."""
    if isinstance(features, list | tuple):
        return bool(features) and _numbers(features[0]).ndim >= 3
    return getattr(features, "ndim", 0) >= 4


def _described(
    photos: Sequence[Photo], describe: Callable[..., Any], progress: Progress
) -> Iterator[Array]:
    """Describe the photos one by one on this thread, as `describe` need not be thread-safe."""
    progress.begin("Describing photos", len(photos))
    for photo in photos:
        image = Image.fromarray(photo_pixels(photo, max(photo.width, photo.height)))
        try:
            values = _numbers(describe(image))
        except Exception as error:
            error.add_note(f"The features function was describing {photo.path}.")
            raise
        progress.advance()
        yield values


def _stacked(vectors: Iterable[Array], photos: Sequence[Photo]) -> Array:
    rows = np.zeros((0, 0))
    for number, vector in enumerate(map(np.squeeze, vectors)):
        if not number and vector.ndim <= 1:
            _check_width(vector.size)
            rows = np.empty((len(photos), vector.size))
        if vector.ndim > 1 or vector.size != rows.shape[1]:
            raise InputError(
                f"The features function gave shape {vector.shape} for {photos[number].path}. It "
                "must give every photo one vector of the same length, or a grid of rows × columns "
                "× values."
            )
        rows[number] = vector
    return rows


def _check_count(count: int, given: str, photos: Sequence[Photo]) -> None:
    if count != len(photos):
        raise InputError(
            f"The features have {given}. They need a row for each of the {len(photos):,} photos, "
            "in the order of `paths`: a vector, or a grid of rows × columns × values."
        )


def _rows(features: Any, photos: Sequence[Photo]) -> sparse.csr_array:
    given: Any = features if sparse.issparse(features) else _numbers(features)
    _check_count(given.shape[0] if given.ndim == 2 else 0, f"shape {given.shape}", photos)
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
