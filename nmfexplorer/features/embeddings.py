"""Photos, regions and texts as unit vectors in one space, where a dot product compares them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.model import TextSpace
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import photo_vectors
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class Embedder:
    """A feature type that shares a space with text.

    Each method gives float32 unit rows, and a row never depends on the others. One that needs a
    network which is not on this machine raises `InputError`.
    """

    extractor: Extractor
    space: TextSpace
    width: int

    @property
    def key(self) -> tuple[object, ...]:
        """Everything that the vectors depend on, for the keys of what is made from them."""
        return *self.extractor.key, self.space.version

    @property
    def logit_scale(self) -> float:
        return self.space.calibration()[0]

    def embed_photos(self, photos: Sequence[Photo], progress: Progress) -> Array:
        """Return the photos' cached vectors. An unreadable photo's row is zeros, with a warning."""
        return photo_vectors(photos, self.extractor, progress)

    def embed_texts(self, texts: Sequence[str], progress: Progress) -> Array:
        """Return the texts' vectors.

        Each is cached, so the network is loaded only for a new text.
        """
        self.extractor.check_weights()
        prefix = cache.fingerprint("text", *self.key)
        rows = np.zeros((len(texts), self.width), np.float32)
        missing: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            progress.check()
            if stored := cache.load(cache.fingerprint(prefix, str(text))):
                rows[row] = stored["row"]
            else:
                missing.setdefault(str(text), []).append(row)

        def embed(text: str) -> Array:
            vector = self.space.embed_text(text).astype(np.float16)
            cache.store(cache.fingerprint(prefix, text), {"row": vector})
            return vector

        if missing:
            vectors = parallel_map(embed, list(missing), progress, "Learning words")
            for places, vector in zip(missing.values(), vectors, strict=True):
                rows[places] = vector
        return rows

    def mean_descriptors(self, photo: Photo, mask: Array) -> tuple[Array, Array]:
        """Return the mean descriptors within a region and beyond it, each as one row or none.

        The mask covers the whole photo, at any resolution. `space.pool` takes such rows from
        several photos. Raises `UnreadablePhoto`.
        """
        found = self.extractor.describe(photo)
        inside = np.zeros(len(found.values), bool)
        if mask.any() and len(inside):
            inside[_within(found.positions, mask)] = True
        within, beyond = (
            part.mean(axis=0, keepdims=True) if len(part) else part
            for part in (found.values[inside], found.values[~inside])
        )
        return within, beyond


def embedder(features: FeatureSettings) -> Embedder | None:
    """Return the first of these feature types that shares a space with text. It loads nothing."""
    if (kind := features.word_type) and kind.text and kind.summary:
        return Embedder(Extractor.named(kind.name, features), kind.text, kind.summary.length)
    return None


def _within(positions: Array, mask: Array) -> Array:
    """Return the indices of the positions in a region, or of the one nearest to its centre."""
    size = np.array(mask.shape[::-1])
    x, y = np.minimum(positions * size, size - 1).astype(np.intp).T
    inside = np.flatnonzero(mask[y, x])
    if len(inside):
        return inside
    centre = (np.argwhere(mask).mean(0)[::-1] + 0.5) / size
    return np.linalg.norm(positions - centre, axis=1).argmin(keepdims=True)
