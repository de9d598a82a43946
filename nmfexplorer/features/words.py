"""Keywords as vectors that can be compared with photos."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.features.embeddings import Embedder


def word_vectors(embedder: "Embedder", words: Sequence[str], progress: Progress) -> Array:
    """One float32 unit row for each keyword."""
    return embedder.embed_texts([caption(word) for word in words], progress)


def caption(word: str) -> str:
    """A sentence like those the network learned from. `Places|Japan` is read by its leaf."""
    leaf = Keyword(word).levels[-1].replace("_", " ")
    return f"this is a photo of {leaf.lower()}."
