"""Names from votes, in a space where each word is an axis."""

from dataclasses import replace

import numpy as np

from nmfexplorer.discovery.interpretation.naming import BasisRegions, Candidates, choose_names
from nmfexplorer.discovery.interpretation.part_names import name_parts
from nmfexplorer.features.region_vectors import PARTS, RegionVectors
from nmfexplorer.keywords.everyday import parts_of

PARENTS = {"sky": None, "cloud": "sky", "animal": None, "cat": "animal", "dog": "animal"}
PARENTS |= {"grass": None, "banner": None}
AXES = (*PARENTS, "blue", "grey", "green", "unheard")
THINGS = ["animal", "cat", "dog", "banner"]
SCALE = 10


def photos(*looks, rivals=11):
    """A photo of one part for each look, which gives the logits of some axes."""
    vectors, areas = np.zeros((len(looks), PARTS, len(AXES))), np.zeros((len(looks), PARTS))
    vectors[:, 0] = [[look.get(axis, 0) / SCALE for axis in AXES] for look in looks]
    areas[:, 0] = 1
    return RegionVectors.of(vectors, areas, areas * rivals)


def words(texts, sample, parents=None):
    rows = SCALE * np.eye(len(AXES), dtype=np.float32)[[AXES.index(text) for text in texts]]
    listed = Candidates.of(list(texts), rows, np.isin(list(texts), THINGS), sample)
    return listed if parents is None else replace(listed, parents=parents)


def names(*bases, sample=None, barred=None, framed=0, rivals=11, are_kinds=False):
    """Each basis is a list of looks, which have equal shares in it."""
    vectors = photos(*(look for basis in bases for look in basis), rivals=rivals)
    shares = np.zeros((len(bases), len(vectors), PARTS), np.float32)
    owners = np.repeat(np.arange(len(bases)), list(map(len, bases)))
    shares[owners, np.arange(len(vectors)), 0] = [1 / len(bases[each]) for each in owners]
    sample = sample or photos({})
    parents = np.array([AXES.index(each) if each else -1 for each in PARENTS.values()])
    colours = words(("blue", "grey", "green"), sample)
    regions = BasisRegions(vectors, shares, np.full(len(bases), framed))
    return choose_names(regions, words(PARENTS, sample, parents), colours, barred, are_kinds)


def titles(*bases, **options):
    return [name.title for name in names(*bases, **options)]


CAT, DOG = {"cat": 10}, {"dog": 10}


def test_a_name_is_the_narrowest_word_that_fits_most_of_the_basis():
    mixed, mostly_cats = names([CAT, CAT, DOG, DOG], [CAT, CAT, CAT, DOG])
    assert mixed.title == "animal" and {*mixed.words} == {"animal", "cat", "dog"}
    assert mostly_cats.words == ("cat", "dog")


def test_a_kind_takes_a_narrower_word_more_readily():
    basis = [CAT] * 5 + [DOG] + [{"animal": 10}] * 3
    assert titles(basis) == ["animal"] and titles(basis, are_kinds=True) == ["cat"]
    assert titles([CAT] * 3 + [DOG] * 2, are_kinds=True) == ["animal"]


def test_a_bracket_only_says_what_is_true_of_one_namesake_alone():
    blue, grey = {"sky": 10, "blue": 8}, {"sky": 10, "grey": 8}
    assert titles([blue], [grey]) == ["sky (blue)", "sky (grey)"]
    assert titles([blue]) == ["sky"]
    lawn, bluish = {"grass": 10, "green": 8}, {"grass": 10, "green": 8, "blue": 5}
    assert titles([lawn], [bluish]) == ["grass", "grass"]
    assert titles([{"sky": 10}], [{"sky": 10}] * 2 + [{"cloud": 10}] * 3) == ["sky", "cloud"]


def test_scattered_votes_for_a_large_family_do_not_beat_one_clear_word():
    assert titles([{"sky": 10}] * 5 + [CAT] * 3 + [DOG] * 3) == ["sky"]


def test_a_word_that_fits_everything_does_not_win_by_that():
    sky, sample = {"sky": 7, "banner": 8}, photos(*[{"banner": 6}] * 4)
    assert titles([sky]) == ["banner"] and titles([sky], sample=sample) == ["sky"]


def test_a_backdrop_is_not_named_after_the_thing_before_it():
    near_a_dog = {"dog": 9, "grass": 8.3}
    assert titles([near_a_dog]) == ["dog"]
    assert titles([near_a_dog], framed=0.8) == titles([near_a_dog], rivals=9) == ["grass"]
    assert titles([DOG], framed=1) == ["dog"]  # a close-up


def test_parts_are_told_apart_within_each_photo():
    """The second photo says "cat" all over, but only its first part more than its siblings do."""
    looks = np.zeros((2, PARTS, len(AXES)))
    looks[:, 0, AXES.index("cat")] = looks[:, 1, AXES.index("dog")] = 0.3
    looks[1, :, AXES.index("cat")] += 0.6
    areas = np.tile(np.arange(PARTS) < 3, (2, 1)) / 3
    painted = np.eye(3, PARTS)[:, None] * areas
    painted[2, 0] = 0  # so the third basis is seen only where all says "cat"
    vectors, rows = RegionVectors.of(looks, areas, areas), words(("cat", "dog"), photos({})).rows
    assert name_parts(vectors, painted, ["wheel", "door"], rows) == ["wheel", "door", ""]
    painted[2] *= 5
    rows = np.vstack([rows, rows.mean(axis=0)])
    assert name_parts(vectors, painted, ["head", "legs", "body"], rows) == ["head", "legs", "body"]
    assert parts_of("Pets|Cats") == parts_of("cow") != parts_of("duck") and not parts_of("sky")


def test_nothing_is_suggested_where_no_word_fits_or_is_allowed_or_there_is_no_region():
    for name in names([{"unheard": 10}], [], [CAT], barred=[(), (), range(len(PARENTS))]):
        assert not name.choices
