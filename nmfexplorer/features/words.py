"""Keywords as vectors that can be compared with photos."""

import functools
from collections.abc import Sequence

import numpy as np

from nmfexplorer.features.embeddings import Embedder
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.paths import bundled
from nmfexplorer.runtime.progress import Progress

#: The built-in words' vectors for the pinned weights, which take minutes to compute.
SHIPPED = bundled("resources") / "everyday-words.npz"


def word_vectors(embedder: Embedder, words: Sequence[str], progress: Progress) -> Array:
    """Return one float32 unit row for each keyword. Built-in words need no network to be loaded."""
    phrases = [caption(word) for word in words]
    known = _shipped(text_key(embedder))
    if missing := [text for text in phrases if text not in known]:
        known = known | dict(zip(missing, embedder.embed_texts(missing, progress), strict=True))
    return np.array([known[text] for text in phrases], np.float32).reshape(-1, embedder.width)


@functools.lru_cache(maxsize=1 << 15)
def caption(word: str) -> str:
    """Return a keyword as it goes into a caption. `Places|Japan` is read by its leaf."""
    return Keyword(word).levels[-1].replace("_", " ").lower()


def text_key(embedder: Embedder) -> str:
    """Return a key for everything that the vector of a text depends on."""
    extractor, space = embedder.extractor, embedder.space
    weights = sorted(extractor.checksums.items())
    return fingerprint(extractor.name, weights, space.version, space.captions)


@functools.lru_cache(maxsize=2)
def _shipped(key: str) -> dict[str, Array]:
    with np.load(SHIPPED) as stored:
        if stored["key"].item() != key:
            return {}
        vectors = stored["codes"] * stored["step"] + stored["low"]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return dict(zip(stored["phrases"].tolist(), vectors, strict=True))
