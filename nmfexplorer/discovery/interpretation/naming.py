"""Choosing words for bases, given both as vectors in one space."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nmfexplorer.discovery.model import SuggestedName
from nmfexplorer.runtime.arrays import Array

_MOST_WORDS = 5
_QUALITIES = 3  # that may be said of a basis
_SYNONYMS = 0.97  # cosine
_CONTEXT = 0.4
# In logits.
_MARGIN = 1.0
_CHANCE = 1.5  # about the spread of wrong words' scores
_RUNNERS_UP = 3.0  # how far below the best word they may be
_KEYWORD_BONUS = 0.5
_SHORTEST_LIST = 10


class Looks(NamedTuple):
    """For each basis, a unit row for its segments and one for the rest of their photos.

    A row is zeros where there is nothing to look at.
    """

    inside: Array
    outside: Array
    logit_scale: float  # turns the network's cosines into logits


class Words(NamedTuple):
    """Words with their unit vectors."""

    texts: Sequence[str]
    vectors: Array


def choose_names(
    looks: Looks,
    candidates: Words,
    everyday: Array,
    qualities: Words,
    keywords: Sequence[Collection[str]],
) -> list[SuggestedName]:
    """Suggest a name for each basis. Its words never depend on the other bases.

    Parameters
    ----------
    looks
        Of the bases.
    candidates
        The words to choose from.
    everyday
        Vectors of many unrelated words, which show what score a wrong word gets.
    qualities
        Words such as colours, to tell apart bases that have the same name.
    keywords
        For each basis, the keywords that go with it in the collection, which win close calls.
    """
    scores = word_scores(looks, candidates.vectors - everyday.mean(axis=0))
    for row, favoured in zip(scores, keywords, strict=True):
        row += _KEYWORD_BONUS * np.array([text in favoured for text in candidates.texts])
    chosen = [_best_words(row, candidates.vectors) for row in scores]
    namesakes = defaultdict(list)
    for basis, words in enumerate(chosen):
        if words:
            namesakes[candidates.texts[words[0]]].append(basis)
    titles = [""] * len(chosen)
    for name, group in namesakes.items():
        details = [""]
        if len(group) > 1:
            runners_up = [chosen[basis][1:] for basis in group]
            details = _differences(looks.inside[group], runners_up, candidates, qualities)
        for basis, detail in zip(group, details, strict=True):
            titles[basis] = f"{name} ({detail})" if detail else name
    return [
        SuggestedName(title, tuple(candidates.texts[word] for word in words))
        for title, words in zip(titles, chosen, strict=True)
    ]


def word_scores(looks: Looks, words: Array) -> Array:
    """Return how well each word fits each basis, as bases × words in logits.

    Every patch knows about its whole photo, so the sky around an aeroplane says "aeroplane". Part
    of what the surroundings say is therefore taken away, and more from a word that is at home
    there.
    """
    inside, outside = (looks.logit_scale * rows @ words.T for rows in (looks.inside, looks.outside))
    scores = inside - _CONTEXT * outside - np.maximum(outside + _MARGIN - inside, 0)
    return np.where(looks.inside.any(axis=1, keepdims=True), scores, -np.inf)


def best_bases(looks: Looks, words: Array, everyday: Array) -> list[int]:
    """Return the bases that fit all the words better than any would by chance, best first."""
    scores = word_scores(looks, words - everyday.mean(axis=0)).min(axis=1)
    least = max(_best_by_chance(len(scores)), scores.max() - _RUNNERS_UP)
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= least)].tolist()


def _best_by_chance(count: int) -> float:
    """Return what the best of n wrong matches scores: about √(2 ln n) times their spread."""
    return float(_CHANCE * np.sqrt(2 * np.log(max(count, _SHORTEST_LIST))))


def _best_words(scores: Array, vectors: Array) -> list[int]:
    """Return the words that fit, best first, without two that mean the same."""
    if scores.max() < _best_by_chance(len(scores)):
        return []
    fitting = np.flatnonzero(scores >= scores.max() - _RUNNERS_UP)
    chosen: list[int] = []
    for word in fitting[np.argsort(-scores[fitting], kind="stable")].tolist():
        if (vectors[chosen] @ vectors[word] < _SYNONYMS).all():
            chosen.append(word)
        if len(chosen) == _MOST_WORDS:
            break
    return chosen


def _differences(
    group: Array, runners_up: list[list[int]], candidates: Words, qualities: Words
) -> list[str]:
    """Return, for each of several bases, a different quality or runner-up that it has more of."""
    from scipy.optimize import linear_sum_assignment

    offered = sorted({word for words in runners_up for word in words})
    texts = [*(candidates.texts[word] for word in offered), *qualities.texts]
    vectors = np.vstack([candidates.vectors[offered], qualities.vectors])
    excess = (group - group.mean(axis=0)) @ (vectors - vectors.mean(axis=0)).T
    # Being less unlike yellow than the others does not make a tree yellow.
    ranks = np.argsort(np.argsort(-group @ qualities.vectors.T))
    true = np.hstack([[np.isin(offered, words) for words in runners_up], ranks < _QUALITIES])
    details = [""] * len(group)
    for basis, word in zip(*linear_sum_assignment(true * (1 + excess), maximize=True), strict=True):
        details[basis] = texts[word] if true[basis, word] else ""
    return details
