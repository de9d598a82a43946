"""A few existing keywords must not spoil the suggestions."""

import numpy as np
import pytest
from PIL import Image

from nmfexplorer.annotation.model import Examples
from nmfexplorer.annotation.suggestions.few_examples import _least_by_name
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.session import Session
from tests.support import text_space
from tests.support.cli import run, run_json
from tests.support.tagging import tinted_folder

PHOTOS = 150


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Photos of random blocks of colour, of which no two are much alike."""
    folder, random = tmp_path_factory.mktemp("varied"), np.random.default_rng(0)
    for number in range(PHOTOS):
        blocks = random.integers(0, 256, (3, 3, 3), np.uint8)
        Image.fromarray(blocks.repeat(20, 0).repeat(20, 1)).save(folder / f"{number:03}.png")
    return folder


@pytest.fixture
def painted(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    return text_space.painted_folder(tmp_path / "photos")


def opened(folder, **options):
    return Session.open(folder, Progress(), configure=lambda old: old.with_options(options))


def found_by(session, text):
    return set(session.results.search.find_text(text)(Progress()).photos)


@pytest.mark.parametrize(
    "tags",
    [
        {"People|Nonna": [0, 1, 2]},
        {"Nonna": [0, 1, 2]},
        {"Nonna": [0, 1, 2], "Lisbon": [0, 1, 2], "2019": [0, 1]},
        {"People|Nonna": [0, 1, 2], "People|Bob": [3, 4, 5]},
        {"Nonna": [0, 1, 2], "Bob": [3, 4, 5], "Mei": [6, 7, 8], "Kofi": [9, 10, 11]},
    ],
)
def test_a_name_on_three_photos_is_rare(varied, tags):
    session = opened(varied)
    for word, photos in tags.items():
        session.tag(photos, [word])
    session.tag([20], remove=[next(iter(tags))])
    given = [dict(words) for _, words in session.results.keywords.predictions()(Progress())]
    for word in tags:
        confidences = [each[word] for each in given if word in each]
        assert len(confidences) < 0.05 * PHOTOS and max(confidences, default=0) < 0.5


def test_a_few_examples_of_classes_that_look_different_tag_every_photo(tmp_path):
    session = opened(tinted_folder(tmp_path, ["red", "blue"] * 20))
    session.tag([0, 2, 4], ["A"])
    session.tag([1, 3, 5], ["B"])
    given = [words for _, words in session.results.keywords.predictions()(Progress())]
    assert [words[0][0] for words in given] == ["A", "B"] * 17
    assert min(words[0][1] for words in given) > 0.5


@pytest.mark.parametrize("keyword", ["tomato", "Food|tomato"])
def test_one_example_finds_all_that_none_did(painted, keyword):
    session = opened(painted, features="paint")
    before = found_by(session, "?tomato")
    session.tag([first := min(before)], [keyword])
    assert len(before) == 8 and found_by(session, "?tomato") >= before - {first}
    found = session.results.keywords.suggestions()(Progress())
    assert set(np.flatnonzero(found.offered[:, found.labels.column(keyword)])) == before - {first}
    why = session.results.keywords.explanation(max(before), keyword)(Progress())
    shown = found.confidences[max(before), found.labels.column(keyword)]
    assert why.given and 1 / (1 + np.exp(-why.breakdowns[0].total)) == pytest.approx(shown, 0.02)


def test_a_broad_keyword_does_not_hide_a_narrow_word(painted):
    session = opened(painted, features="paint")
    before = found_by(session, "?tomato")
    session.tag(sorted(before)[:5], ["food"])
    assert found_by(session, "?tomato") == before


def test_a_place_is_not_suggested_for_a_slight_likeness_to_its_name():
    labels = LabelMatrix.of([["Places|Japan", "Pets|cat"]])
    least = _least_by_name(Examples(None, labels), np.arange(2))
    assert dict(zip(labels.words, least <= 0.5, strict=True)) == {
        "Places|Japan": False,
        "Pets|cat": True,
    }


def test_annotate_counts_the_photos_that_got_a_keyword(painted):
    (words := painted.parent / "words.txt").write_text("tomato")
    options = "--features", "paint", "--keywords", words, "--threshold", 0.5
    said = run("annotate", painted, *options, "--out", painted.parent / "out.csv").out
    assert "Wrote keywords for 8 of 20 photos" in said


def test_examples_that_do_not_fit_a_name_silence_it(painted):
    session = opened(painted, features="paint")
    red = found_by(session, "?tomato")
    session.tag(sorted(set(range(20)) - red)[:3], ["People|Tomato"])
    found = session.results.keywords.suggestions()(Progress())
    assert not found.offered[sorted(red), found.labels.column("People|Tomato")].any()


def test_the_built_in_words_yield_only_to_a_vocabulary_and_then_say_so(painted):
    def annotate(*rows):
        (painted / "labels.csv").write_text("\n".join(["image,keywords", *rows]))
        return "annotate", painted, "--features", "paint", "--out", painted.parent / "out.csv"

    for few in ("People|Nonna", "Nonna;Lisbon"):
        document = run_json(*annotate(*(f"0{n}.png,{few}" for n in range(3))))
        assert any("grass" in image["keywords"] for image in document["images"])
    assert run_json(*annotate(*(f"{n:02}.png,Places|Oslo;2019" for n in range(18))))[
        "built_in_words"
    ]
    classes = annotate(*(f"{n:02}.png,{'AB'[n % 2]}" for n in range(16)))
    assert not run_json(*classes)["built_in_words"] and "--built-in" in run(*classes).out
    assert run_json(*classes, "--built-in")["built_in_words"]
