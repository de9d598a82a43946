from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.features.region_vectors import PARTS, RegionVectors
from nmfexplorer.project.edits import Edits
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.matching import Match, Matcher, matching_bases
from nmfexplorer.search.meaning import GOOD, PhotoSpace
from nmfexplorer.search.query import Query, Term, parse
from tests.support.tagging import photo

PHOTOS = [
    photo("0", "Gran", path="home/a.jpg"),
    photo("1", "boat", path="home/b.jpg"),
    photo("2", path="vacation/IMG_2.jpg"),
    photo("3", path="cats/c.jpg"),
    photo("4", path="home/d.jpg"),
]
LOOKS = {
    "gran": [0.1, 0.1, 0.1, 0.1, 0.99],
    "boat": [0.7, 0.2, 0.9, 0.3, 0.8],
    "at sea": [0.6, 0.4, 0.9, 0.1, 0.95],
    "cat": [0.9, 0.2, 0.1, 0.1, 0.3],
}
BASES = {"harbour": np.array([0.0, 0.3, 0.0, 0.8, 0.05])}
LETTERS = dict(zip(Match, "KDPBLw-", strict=True))


def matcher(edits=None, look=lambda text: np.array(LOOKS.get(text.lower(), [0.1] * 5))):
    labelling = (edits or Edits()).labelling
    return Matcher(Catalogue(labelling.applied(PHOTOS), labelling.answer, None), BASES, look)


def listed(matcher, text, **filters):
    matches = matcher.match(Query(text, **filters))
    return " ".join(f"{n}{LETTERS[matches.kinds[n]]}" for n in matches.best_first())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at sea", "4L 2L 0L 1w 3w"),
        ("boat", "1K 2L 4L 0L 3w"),
        ('"boat"', "1K"),
        ("cat", "0L 3P 2P 4w 1w"),  # a real cat, and only then cats/ and vaCATion
        ("Gran, at sea", "0L 4L 1w 2w 3w"),  # the keyword outranks a better look
        ('"Gran", at sea', "0L"),
        ("at sea -cat", "4L 2L 1w"),
        ("at sea, -boat", "0L 3w"),  # 0 looks like one, but is tagged, and not so
        ('at sea, -"boat"', "4L 2L 0L 3w"),
        ("at sea without cat", "4L 2L 1w"),
        ("img_2", "2P"),
        ("at sea, vacation", "2L 0w 1w 3w 4w"),
        ("Harbour", "3B 1B 0w 2w 4w"),
        ("at sea, -harbour", "4L 2L 0L"),
    ],
)
def test_terms_combine(text, expected):
    assert listed(matcher(), text) == expected


def test_filters_and_rejections_apply_to_look_alikes():
    assert listed(matcher(), "boat", folder="home", tagged=False) == "4L"
    refused = matcher(Edits().tagging(PHOTOS[2:3], rejected=["Boat"]))
    assert listed(refused, "boat") == "1K 4L 0L 3w"
    assert listed(refused, "at sea, -boat") == "2L 0L 3w"


def test_a_named_basis_is_found_without_a_model():
    assert listed(matcher(look=None), "harbour") == "3B 1B"
    assert listed(matcher(look=None), "harbour, boat") == "1B"


def test_only_what_nothing_else_explains_needs_a_model():
    assert matcher().descriptions('boat, harbour, IMG_2, ?x, "y", at sea -cat') == ["at sea", "cat"]


def test_a_description_reaches_the_model_as_typed():
    assert parse("große Straße - bei Nacht -Autos", lambda _: False) == [
        Term("große Straße bei Nacht"),
        Term("Autos", excluded=True),
    ]
    assert parse("black-and-white dog", lambda _: False) == [Term("black-and-white dog")]


@given(st.lists(st.sampled_from([*LOOKS, "harbour", "home", *' ,-?"|']), max_size=8))
def test_any_text_gives_good_matches_first_and_falling_scores(parts):
    matches = matcher().match(Query("".join(parts)))
    order = matches.best_first()
    assert (np.diff(matches.scores[order]) <= 0).all()
    assert ((matches.scores[order] >= GOOD) == (matches.kinds[order] < Match.WEAK)).all()


def test_bases_are_found_by_the_photos_that_show_them():
    shares = np.array([[0, 0.9, 0, 0.9, 0], [0.5, 0.1, 1, 0.1, 0], [0.5, 0, 0, 0, 1], [0.0] * 5])
    assert matching_bases(shares, matcher().match(Query("at sea"))) == [2, 1]


@pytest.mark.parametrize(
    ("standings", "good"),
    [([6, 3.4, 3.2, 0], 2), ([2.8, 2.1, 1.9, 0], 2), ([2.6, 2.5, 0, 0], 0), ([3, 3, 3, 3], 4)],
)
def test_good_matches_stand_out_from_what_any_word_scores(standings, good):
    vectors, areas = np.zeros((5, PARTS, 2)), np.zeros((5, PARTS))
    vectors[:4, 3], areas[:4, 3] = np.column_stack([np.ones(4), standings]), 1
    regions, words = RegionVectors.of(vectors, areas, 0 * areas), np.float32([[1, 0], [-1, 0]])
    scores = PhotoSpace.of(regions, np.zeros((5, 2)), words).scores(np.float32([0, 1]))
    assert (scores >= GOOD).tolist() == [True] * good + [False] * (5 - good)
    assert scores[4] == 0 and (np.diff(scores) < 1e-9).all()


def test_unreadable_photos_alone_match_nothing():
    space = PhotoSpace.of(RegionVectors.blank(2, 3), np.zeros((2, 3)), np.eye(3))
    assert not space.scores(np.ones(3)).any() and not space.shows(np.ones(3)).any()


def test_a_thing_that_is_seen_at_all_leaves_a_photo_out():
    seen = replace(matcher(), shows=lambda text: np.arange(5) == 4)
    assert listed(seen, "at sea, -people") == listed(seen, "at sea without people") == "2L 0L 1w 3w"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, "0D 1D")
            for text in ("August 2019", "aug 2019", "2019-08", "8/2019", "2019年8月")
        ),
        *((text, "1D") for text in ("31 August 2019", "August 31st 2019", "2019-08-31")),
        ("2019", "0D 1D 2D 4P"),
        ("August", "0D 1D 3D"),
        ("boat in August 2019", "1D"),
        ("boat, -2019", "3K"),
        ('"2019"', "4P"),
        ("May", ""),
        ("IMG_2019", "4P"),
    ],
)
def test_a_date_finds_the_photos_that_were_taken_then(text, expected):
    days = (2019, 8, 1), (2019, 8, 31), (2019, 5, 1), (2020, 8, 1)
    photos = [
        photo(str(n), *["boat"] * (n % 2), taken=datetime(*day)) for n, day in enumerate(days)
    ]
    catalogue = Catalogue([*photos, photo("IMG_2019")], Edits().labelling.answer, None)
    assert listed(Matcher(catalogue, {}), text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"東京{mark}桜", "0K") for mark in (", ", "，", "、", "；", "; ")),
        ("桜，－東京", "1K"),
        ("Trebon", "2K"),
        ("czechia|trebon", "2K"),
        ("treb", "2K"),
        ("izmir", "3K"),
        ("lodz", "3K"),
        ("cote", "4K 5K"),
        ("côte", "4K"),
        ("malmo", "5P"),
        ("かき", "1K"),  # and not かぎ, which is another word
    ],
)
def test_any_keyboard_finds_a_keyword(text, expected):
    lists = ["東京 桜 かぎ", "桜 かき", "Czechia|Třeboň", "İzmir Łódź", "côte", "cote"]
    photos = [
        photo(str(n), *words.split(), path="Malmö.jpg" if n == 5 else f"{n}.jpg")
        for n, words in enumerate(lists)
    ]
    assert listed(Matcher(Catalogue(photos, Edits().labelling.answer, None), {}), text) == expected
