"""How lists of keywords are split, in the cells of a table and in tag files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.formats.labels.lists import ListSplitter
from nmfexplorer.keywords.keyword import distinct
from tests.support.collections import read
from tests.support.label_files import lay_out, photos, problems

WORDS = st.lists(
    st.from_regex(r"[a-zé草]{3,6}( [a-z]{3})?", fullmatch=True), min_size=1, max_size=4
)


def opened(folder, kind, texts):
    photos(folder, *(f"p{n}.jpg" for n in range(len(texts))))
    rows = "".join(f'p{n}.jpg,"{text}"\n' for n, text in enumerate(texts))
    files = {f"p{n}.txt": text for n, text in enumerate(texts)}
    return read(
        lay_out(folder, {"labels.csv": f"image,tags\n{rows}"} if kind == "table" else files)
    )


@pytest.mark.parametrize("kind", ["table", "tag files"])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["sea, sky", "sea, boat", "car; road"], ("sea", "sky")),
        (["car; road", "sea, sky", "sea, boat"], ("car", "road")),
        (["Paris, France;sky", "sea;sky", "sea;sky"], ("Paris, France", "sky")),
        (["Paris, France", "Paris, France;sky", "sea;sky"], ("Paris, France",)),
        (["Paris, France;", "sea, sky", "sea, boat"], ("Paris, France",)),
        (["sea, sky", "sea;boat", "tree;sky"], ("sea", "sky")),
        (["sea, sky; boat", "sea, sky", "sea, boat"], ("sea", "sky", "boat")),
        (["Places|Japan", "Places|Peru;sky", "sea;sky"], ("Places|Japan",)),
        (["sea|sky", "sky|boat", "boat|sea"], ("sea", "sky")),
        (["草地，天空"], ("草地", "天空")),
        (["東京、桜", "草地；天空", "sea, sky"], ("東京", "桜")),
        (["سماء، مدينة"], ("سماء", "مدينة")),
    ],
)
def test_each_list_is_split_at_its_own_separator(tmp_path, kind, texts, expected):
    collection = opened(tmp_path, kind, texts)
    assert (collection.photos[0].keywords, problems(collection)) == (expected, [])


@pytest.mark.parametrize(("kind", "place"), [("table", "labels.csv, line 2"), ("tags", "p0.txt")])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Paris, France", "sea;sky", "sea;boat"], ("Paris, France",)),
        (["Paris, France;road", "sea, sky", "sea, boat"], ("Paris, France", "road")),
        (["Places|Japan", "Places|Peru"], ("Places", "Japan")),
        (["sea|sky", "sky|boat", "car;road"], ("sea", "sky")),
    ],
)
def test_an_ambiguous_list_is_named(tmp_path, kind, place, texts, expected):
    collection = opened(tmp_path, kind, texts)
    (warning,) = problems(collection)
    assert warning.startswith(f"{place}: the separator in “{texts[0]}” is ambiguous")
    assert collection.photos[0].keywords == expected


@given(st.lists(st.tuples(WORDS, st.sampled_from([",", ", ", ";", " ; ", "，", "\n"])), min_size=1))
def test_any_mixture_of_separators_is_read_rightly_or_named(lists):
    texts = [mark.join(words) for words, mark in lists]
    for text, (words, _) in zip(texts, lists, strict=True):
        splitter = ListSplitter(texts)
        assert distinct(splitter.split(text, "here")) == distinct(words) or splitter.warnings()


def test_tag_files_with_spaces_and_with_semicolons_lie_side_by_side(tmp_path):
    texts = ["blue_sky tree", "long_hair smile", "Golden Gate; fog", "red_boat sea"]
    found = [photo.keywords for photo in opened(tmp_path, "tags", texts).photos]
    assert found[1:3] == [("long_hair", "smile"), ("Golden Gate", "fog")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rating: general, boat, harbour", ("rating: general", "boat", "harbour")),
        ("boat, sky;;;cloud;;;day", ("boat", "sky", "cloud", "day")),
        ("{oak|birch} tree, road", ("oak tree", "road", "birch tree")),
        ("tree, {sea, sky|}", ("tree", "sea", "sky")),
        ("tree, = =, ;d, re:zero, 16:9", ("tree", "= =", ";d", "re:zero", "16:9")),
        ("{{tree}}, ((sky)), [sea], crane (bird)", ("tree", "sky", "sea", "crane (bird)")),
        ("1girl, steins;gate, smile", ("1girl", "steins;gate", "smile")),
        ("blue_sky red_boat", ("blue_sky", "red_boat")),
    ],
)
def test_the_syntax_of_trainers(tmp_path, text, expected):
    assert opened(tmp_path, "tags", [text, "tree, road", "sea, sky"]).photos[0].keywords == expected
