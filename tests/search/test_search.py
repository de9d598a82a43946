from datetime import UTC, date, datetime

import numpy as np
import pytest
from PIL import Image

from nmfexplorer.discovery.interpretation.prevalence import (
    prevalence,
    suggest_names,
    suggest_threshold,
)
from nmfexplorer.features.graph import build_graph, centred
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.matching import Matcher
from nmfexplorer.search.ordering import Order, in_order
from nmfexplorer.search.query import Query
from nmfexplorer.search.similarity import by_example, by_region, duplicate_groups
from tests.support.collections import read, washington_part
from tests.support.tagging import photo

PHOTOS = [
    photo("0", "Sky", "car", path="trip/a.jpg", taken=datetime(2020, 5, 1, 23)),
    photo("1", "sky", "blue sky", path="trip/day 2/b.jpg", taken=datetime(2021, 1, 1)),
    photo("2", "carpet", "Paris, France", "-5", path="trips/c.jpg"),
    photo("3", path="IMG_77.jpg", suggestions=("sky",)),
]


TREE = [
    photo("0", "Places|France|Paris"),
    photo("1", "People|Paris"),
    photo("2", "Places|Japan|Kyoto", "temple"),
    photo("3", "Japan", "Placesetting"),
    photo("4", suggestions=("Places|Japan|Nara",)),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (Query("places"), [0, 2]),
        (Query("Places | Japan"), [2]),
        (Query("japan"), [2, 3]),
        (Query("Japan|Kyoto, temple"), [2]),
        (Query("Paris"), [0, 1]),
        (Query("People|Paris"), [1]),
        (Query("Paris, -Places"), [1]),
        (Query("?Places|Japan"), [4]),
        (Query(keyword="Japan"), [3]),
        (Query(keyword="Places"), [0, 2]),
    ],
)
def test_a_parent_finds_its_children(query, expected):
    assert found(Catalogue(TREE, Labelling().answer, None), query) == expected


def test_sorting_reads_numbers_in_names_and_puts_the_undated_last():
    names = ["b/IMG_10.jpg", "c/img_9.jpg", "a/2.jpg"]
    dates = [None, datetime(2020, 1, 1, tzinfo=UTC), datetime(2021, 1, 1)]
    photos = [photo("", path=name, taken=day) for name, day in zip(names, dates, strict=True)]
    orders = [in_order([0, 1, 2], photos, order) for order in list(Order)[:4]]
    assert orders == [[0, 1, 2], [2, 1, 0], [1, 2, 0], [2, 1, 0]]


def found(catalogue, query):
    return Matcher(catalogue, {}).match(query).best_first().tolist()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (Query(), [0, 1, 2, 3]),
        (Query(" SKY "), [0, 1]),
        (Query("car"), [0]),
        (Query("ca"), [0, 2]),
        (Query("sky car"), [0]),
        (Query("blue sky,"), [1]),
        (Query("sky, -car"), [1]),
        (Query("sky, -"), [0, 1]),
        (Query("paris, france"), [2]),
        (Query("-5"), [2]),
        (Query("?sky"), [3]),
        (Query("?sk"), [3]),
        (Query("img_7"), [3]),
        (Query("nothing"), []),
        (Query("sky -car"), [1]),
        (Query("-car -carpet"), [1, 3]),
        (Query("-blue sky"), [0, 2, 3]),
        (Query("-?sky"), [0, 1, 2]),
        (Query("?"), [3]),
        (Query('"Paris, France", trips'), [2]),
        (Query('sky -"blue sky"'), [0]),
        (Query('"'), [0, 1, 2, 3]),
        (Query("(["), []),
        (Query(folder="trip"), [0, 1]),
        (Query(until=date(2020, 5, 1)), [0]),
        (Query(since=date(2020, 5, 2)), [1]),
        (Query(tagged=False), [3]),
    ],
)
def test_queries(query, expected):
    assert found(Catalogue(PHOTOS, Labelling().answer, None), query) == expected


def test_the_catalogue_sees_answers():
    labelling = Edits().tagging(PHOTOS[3:], ["sky"]).tagging(PHOTOS, rejected=["car"]).labelling
    catalogue = Catalogue(labelling.applied(PHOTOS), labelling.answer, None)
    assert [len(found(catalogue, Query(text))) for text in ("sky", "?sky")] == [3, 0]
    assert catalogue.is_keyword("sky") and not catalogue.is_keyword("car")
    assert catalogue.folders == ["trip", "trip/day 2", "trips"]
    assert catalogue.dates == (date(2020, 5, 1), date(2021, 1, 1))


def test_a_basis_is_named_after_the_keyword_that_goes_with_it():
    H = np.array([[9, 8, 0, 0, 5, 0], [1, 0, 7, 9, 0, 0.0]])
    table = LabelMatrix.of(
        [["sea", "all"], ["sea", "all"], ["hill", "all"], ["hill", "all"], [], []]
    )
    assert [[word for word, _ in names] for names in suggest_names(H, table)] == [["sea"], ["hill"]]
    assert suggest_names(H, LabelMatrix.of([[]] * 6)) == [[], []]
    assert prevalence(H).tolist() == [0.5, 0.5]


def test_the_threshold_follows_known_keywords_or_else_the_gap():
    share = np.array([0.0, 0.05, 0.1, 0.15, 0.8, 0.9], np.float32)
    nobody = np.zeros(6, bool)
    assert (share >= suggest_threshold(share, share > 0.07, ~nobody)).sum() == 4
    assert (share >= suggest_threshold(share, nobody, nobody)).sum() == 2


def indexed(folder):
    photos = read(folder).photos
    vocabulary = learn_vocabulary(photos, FeatureSettings(terms=200), Progress())
    return index_photos(photos, vocabulary, Progress())


def test_a_region_finds_photos_with_that_part_and_not_the_rest(tmp_path):
    halves = [("red", "blue"), ("green", "red"), ("blue", "green"), ("white", "black")]
    for number, (left, right) in enumerate(halves):
        picture = Image.new("RGB", (320, 240), left)
        picture.paste(right, (160, 0, 320, 240))
        picture.save(tmp_path / f"{number}.png")
    index = indexed(tmp_path)
    assert {*by_region(index, 0, (0.05, 0.2, 0.3, 0.8))[:2]} == {0, 1}
    assert {*by_region(index, 0, (0.8, 0.5, 0.8, 0.5))[:2]} == {0, 2}


def test_a_smaller_recompressed_copy_is_a_near_duplicate(data, tmp_path):
    washington_part(data, tmp_path, 4)
    original = sorted((tmp_path / "geneva").glob("*.jpg"))[1]
    with Image.open(original) as picture:
        picture.resize((picture.width * 2 // 3, picture.height * 2 // 3)).save(tmp_path / "z.jpg")
    index = indexed(tmp_path)
    looks = centred(summarise(index, Progress()))
    pair = [
        n
        for n, each in enumerate(index.photos)
        if each.file.name == "z.jpg" or each.file == original
    ]
    groups = duplicate_groups(build_graph(looks, 5, Progress()), [p.digest for p in index.photos])
    assert pair in [group.tolist() for group in groups]
    assert by_example(looks, pair[1])[:2].tolist() == pair[::-1]


def test_exact_copies_are_duplicates_even_when_blank():
    graph = build_graph(np.zeros((3, 4), np.float32), 5, Progress())
    assert [group.tolist() for group in duplicate_groups(graph, ["a", "b", "a"])] == [[0, 2]]
