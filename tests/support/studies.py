"""A small annotation problem with a known answer: each keyword has terms of its own."""

from pathlib import Path

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.collection.model import Photo
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.matrix import LabelMatrix


def planted(photos=60, words=8, terms=48, seed=0):
    """Observations, and keywords as bool photos × words. Each photo has two or three."""
    random = np.random.default_rng(seed)
    keywords = random.random((photos, words)).argsort(axis=1) < random.integers(2, 4, (photos, 1))
    owners = np.arange(terms) % words
    counts = random.poisson(0.3 + 8 * keywords[:, owners].T).astype(np.float32)
    summaries = counts.T / np.linalg.norm(counts.T, axis=1, keepdims=True)
    return Observations(sparse.csc_array(counts), summaries), keywords


def examples(observations, keywords, rejected=None):
    """Training examples from bool photos × words."""
    words = tuple(Keyword(f"word {word}") for word in range(keywords.shape[1]))
    rejected = np.zeros_like(keywords) if rejected is None else rejected
    return Examples(observations, LabelMatrix(words, keywords, rejected))


def photos_of(keywords, folders=5):
    return [
        Photo(
            f"{number % folders}/{number}.jpg",
            Path(f"{number}.jpg"),
            4,
            3,
            str(number),
            tuple(f"word {word}" for word in np.flatnonzero(row)),
        )
        for number, row in enumerate(keywords)
    ]


def planted_study(repeats=3, split="random", **sizes):
    observations, keywords = planted(**sizes)
    photos = photos_of(keywords)
    table = LabelMatrix.of([photo.keywords for photo in photos])
    return make_study(photos, observations, table, SplitSettings(split=split, repeats=repeats))
