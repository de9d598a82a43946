"""Telling the bases that surround a photo's subject from the subject itself.

A network that knows words sees the whole scene in every part of it, so the sky behind an athlete
is often called "person". An audit is about just such backdrops, and names them as places.
"""

from collections.abc import Sequence

import numpy as np

from nmfexplorer.discovery.model import RankedSegment, Ranking, SuggestedName
from nmfexplorer.keywords.everyday import Kind, built_in, concepts

_LEAST_BORDER = 0.4  # the share of a photo's border that a backdrop's segments usually hold


def misnamed_backdrops(ranking: Ranking, names: Sequence[SuggestedName]) -> list[int]:
    """Return the backdrops that have no name, or that of a thing with a basis of its own."""
    borders = [np.mean([_border(each) for each in segments] or [0]) for segments in ranking]
    words = [name.words[0] if name.words else "" for name in names]
    subjects = {word for word, border in zip(words, borders, strict=True) if border < _LEAST_BORDER}
    return [
        basis
        for basis, word in enumerate(words)
        if borders[basis] >= _LEAST_BORDER
        and (not word or (word in subjects and not _is_stuff(word)))
    ]


def _border(segment: RankedSegment) -> float:
    mask = segment.mask
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def _is_stuff(word: str) -> bool:
    known = built_in(word)
    return known is not None and concepts()[known].kind is Kind.STUFF
