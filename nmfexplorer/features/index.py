"""Photos as documents of visual terms: the counts behind V, and where each term lies."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.features.pictures import located_pixels
from nmfexplorer.features.steps import UnreadablePhoto
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays, Matrix, Sparse
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map, single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_NOTHING = LocatedTerms(np.zeros((0, 2), np.float32), np.zeros(0, np.float32), np.zeros(0, np.intp))


@dataclass(frozen=True, eq=False)
class TermIndex:
    """Some photos' visual terms. The counts are in memory, and any thread may call `located`."""

    photos: tuple[Photo, ...]
    vocabulary: Vocabulary  # empty for a researcher's own matrix
    counts: Sparse  # CSC, float32, terms × photos
    key: str  # changes whenever the counts might
    #: The paths of the photos that could not be read, by this index or by any work done with it.
    unreadable: set[str] = field(default_factory=set)

    @property
    def features(self) -> tuple[str, ...]:
        return self.vocabulary.features

    @property
    def has_positions(self) -> bool:
        return bool(self.features)

    def located(self, photo: int) -> LocatedTerms:
        """Return the terms of each feature type in turn, or none if the photo is unreadable."""
        if not self.has_positions:
            return _NOTHING
        try:
            return _locate(self.photos[photo], self.vocabulary)
        except UnreadablePhoto:
            self.unreadable.add(self.photos[photo].path)
            return _NOTHING


def index_photos(photos: Sequence[Photo], vocabulary: Vocabulary, progress: Progress) -> TermIndex:
    """Count each photo's terms. One that cannot be read is an empty document, with a warning."""
    for extractor in vocabulary.extractors.values():
        if extractor.kind.store:
            extractor.kind.store.check()
    pictures = [photo.pixels_key for photo in photos]
    key = cache.fingerprint("index", vocabulary.key, pictures, *vocabulary.stored_features)
    cache_key = cache.fingerprint("index", vocabulary.cache_key, pictures)
    if stored := cache.load(cache_key):
        return TermIndex(tuple(photos), vocabulary, _as_matrix(stored, vocabulary.size), key)
    failed: list[Photo] = []

    def count(photo: Photo) -> tuple[Array, Array]:
        try:
            located = _locate(photo, vocabulary)
        except UnreadablePhoto as error:
            progress.warn(f"{photo.path} counts as an empty photo. {error}")
            failed.append(photo)
            located = _NOTHING
        if located.amounts is not None:
            return located.terms, located.amounts
        return np.unique(located.terms, return_counts=True)

    # Not a list of the workers' arrays: each would pin a piece of its heap, gigabytes in all.
    terms, counts, starts = array("i"), array("f"), array("i", [0])
    for present, uses in parallel_map(count, photos, progress, "Counting visual terms"):
        terms.extend(present.tolist())
        counts.extend(uses.tolist())
        starts.append(len(terms))
    stored = {"terms": np.array(terms), "counts": np.array(counts), "starts": np.array(starts)}
    if failed:  # they may be back next time, so nothing made from this may pass for the whole
        key = cache.fingerprint(key, sorted(photo.digest for photo in failed))
    elif not (vocabulary.provisional or vocabulary.picture_shape):  # pixels are cached already
        cache.store(cache_key, stored)
    matrix, unreadable = _as_matrix(stored, vocabulary.size), {photo.path for photo in failed}
    return TermIndex(tuple(photos), vocabulary, matrix, key, unreadable)


def index_matrix(photos: Sequence[Photo], matrix: Matrix) -> TermIndex:
    """Index a researcher's own terms × photos matrix, dense or sparse, in place of features."""
    if matrix.ndim != 2 or matrix.shape[1] != len(photos) or not matrix.shape[0]:
        raise InputError(
            f"The matrix has shape {matrix.shape}. "
            f"It needs a row for each term and a column for each of the {len(photos):,} photos."
        )
    with np.errstate(over="ignore"):
        counts = sparse.csc_array(matrix, dtype=np.float32, copy=True)
    counts.sum_duplicates()
    if not np.isfinite(counts.data).all() or (counts.data < 0).any():
        raise InputError("The matrix holds negative, infinite or missing values. Remove them.")
    counts.eliminate_zeros()
    digests = [photo.digest for photo in photos]
    key = cache.fingerprint(digests, counts.shape, counts.data, counts.indices, counts.indptr)
    return TermIndex(tuple(photos), Vocabulary({}, {}), counts, key)


def term_examples(index: TermIndex, term: int, count: int) -> list[tuple[int, float, float, float]]:
    """Return (photo, x, y, size) of a term in each of the photos that hold it most often."""
    uses = index.counts[[term], :].toarray().ravel()
    examples = []
    for photo in np.argsort(-uses, kind="stable")[: min(count, np.count_nonzero(uses))].tolist():
        located = index.located(photo)
        places = np.flatnonzero(located.terms == term)
        if len(places):
            # Large and away from the border, so that the patch is sharp and whole.
            margins = 0.5 - np.abs(located.positions[places] - 0.5).max(1)
            best = places[np.argmax(np.minimum(located.sizes[places], margins) + 1e-3 * margins)]
            x, y = located.positions[best].tolist()
            examples.append((photo, x, y, float(located.sizes[best])))
    return examples


def _as_matrix(stored: Arrays, terms: int) -> Sparse:
    parts = stored["counts"], stored["terms"], stored["starts"]
    return sparse.csc_array(parts, shape=(terms, len(stored["starts"]) - 1))


def _locate(photo: Photo, vocabulary: Vocabulary) -> LocatedTerms:
    if shape := vocabulary.picture_shape:
        (extractor,) = vocabulary.extractors.values()
        return located_pixels(extractor.describe(photo).whole, shape)

    def quantise() -> Arrays:
        found = {name: each.describe(photo) for name, each in vocabulary.extractors.items()}
        for name, each in found.items():
            length, expected = each.values.shape[1], vocabulary.centres[name].shape[1]
            if length != expected:
                cause = f"its descriptors have length {length}, and its terms {expected}"
                raise vocabulary.extractors[name].fault(photo, cause)
        with single_threaded_blas():
            terms = [vocabulary.quantise(name, each.values) for name, each in found.items()]
        return {
            "x and y": np.hstack([d.positions.T for d in found.values()], dtype=np.float16),
            "sizes": np.concatenate([d.sizes for d in found.values()], dtype=np.float16),
            "terms": np.concatenate(terms).astype(np.min_scalar_type(vocabulary.size)),
        }

    key = cache.fingerprint("located terms", vocabulary.cache_key, photo.pixels_key)
    stored = cache.cached(key, quantise, keep=not vocabulary.provisional)
    return LocatedTerms(
        stored["x and y"].T.astype(np.float32, order="C"),
        stored["sizes"].astype(np.float32),
        stored["terms"].astype(np.intp),
    )
