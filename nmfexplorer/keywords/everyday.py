"""The built-in list of words for what everyday photos show."""

import functools

from nmfexplorer.keywords.keyword import Keyword, distinct
from nmfexplorer.runtime.paths import bundled

#: How two things of one kind can differ.
QUALITIES = (
    *("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white"),
    *("grey", "dark", "pale", "close-up", "distant"),
)


@functools.cache
def everyday_words() -> tuple[Keyword, ...]:
    """Things, materials, people, rooms, food and scenes, in English."""
    lines = (bundled("resources") / "everyday-words.txt").read_text("utf-8").splitlines()
    return distinct(line for line in lines if not line.startswith("#"))
