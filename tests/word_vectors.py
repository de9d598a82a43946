"""Remake the shipped vectors after changing the built-in words: `python -m tests.word_vectors`."""

import numpy as np

from nmfexplorer.features.embeddings import embedder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.words import SHIPPED, caption, text_key
from nmfexplorer.keywords.everyday import PART_WORDS, QUALITIES, UNFAMILIAR_PICTURES, concepts
from nmfexplorer.runtime.progress import Progress

WORDS = *concepts(), *QUALITIES, *UNFAMILIAR_PICTURES, *PART_WORDS
PHRASES = list(dict.fromkeys(map(caption, WORDS)))


def main():
    network = embedder(FeatureSettings("siglip2"))
    vectors = network.embed_texts(PHRASES, Progress())
    low, step = vectors.min(axis=0), np.ptp(vectors, axis=0) / 255
    codes = np.rint((vectors - low) / step).astype(np.uint8)
    np.savez_compressed(
        SHIPPED, key=text_key(network), phrases=PHRASES, codes=codes, low=low, step=step
    )


if __name__ == "__main__":
    main()
