"""The log of renames, against making them one after another."""

import random

import pytest

from nmfexplorer.keywords.keyword import Keyword, apply_edits
from nmfexplorer.keywords.renaming import Renamed, combined

WORDS = [Keyword(letter) for letter in "abcdef"]


@pytest.mark.parametrize("seed", range(30))
def test_the_combined_renames_do_what_the_edits_did_in_turn(seed):
    draw, log, now = random.Random(seed), [], {word: [word] for word in WORDS}
    for order in range(8):
        edit = {old: draw.sample(WORDS, draw.randrange(3)) for old in draw.sample(WORDS, 2)}
        log += [Renamed(order, old, tuple(new)) for old, new in edit.items()]
        for word, names in now.items():
            now[word] = [new for name in names for new in edit.get(name, [name])]
    renames = combined(tuple(log))
    for word, names in now.items():
        assert set(apply_edits([word], renames)) == set(names)
