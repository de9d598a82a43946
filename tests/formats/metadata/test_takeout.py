"""Google Takeout's JSON files find their photos, and the copies that Google made of them."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.cli import run_json
from tests.support.tagging import paint

LONG = "A_long_walk_along_the_river_with_all_the_cousins_and_dogs"


def describe(file, title, year, **more):
    seconds = int(datetime(year, 6, 1, tzinfo=UTC).timestamp())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"title": title, "photoTakenTime": {"timestamp": seconds}, **more}))


@pytest.mark.parametrize(
    ("titles", "photos"),
    [
        ({"a.jpg": "a.jpg"}, {f"a{m}.jpg": 0 for m in ("", "-SMILE", "-MIX", "-EFFECTS-edited")}),
        ({"a.jpg": "a.jpg"}, {"a.jpg": 0, "a-sunset.jpg": None, "a(1).jpg": None, "a.png": None}),
        ({"a.webp": "a.webp"}, {"a.webp": 0, "a-edited.jpg": 0}),
        ({"a.jpg": "a.jpg", "a.png": "a.png"}, {"a.jpg": 0, "a.png": 1, "a-edited.png": 1}),
        ({"a.jpg": "a.jpg", "a.png": "a.png"}, {"a.png": 1}),
        ({"a.jpg": "a.jpg", "a-MIX.jpg": "a-MIX.jpg"}, {"a.jpg": 0, "a-MIX.jpg": 1}),
        ({"St.Ives": "St.Ives", "b.mp4": "b.mp4"}, {"St.Ives.jpg": 0, "b.jpg": None}),
        ({LONG[:46]: f"{LONG}.jpg"}, {f"{LONG[:47]}.jpg": 0, f"{LONG[:47]}(1).jpg": 0}),
        (
            {LONG[:46]: f"{LONG}.jpg", f"{LONG[:46]}(1)": f"{LONG}_2.jpg"},
            {f"{LONG[:47]}.jpg": 0, f"{LONG[:47]}(1).jpg": 1},
        ),
    ],
)
def test_each_photo_gets_the_date_that_fits_it_best(tmp_path, titles, photos):
    for number, (name, title) in enumerate(titles.items()):
        describe(tmp_path / f"{name}.json", title, 2000 + number)
    for seed, name in enumerate(photos):
        paint(tmp_path / name, seed)
    found = run_json("inspect", tmp_path)
    years = {each["path"]: each["taken"] and int(each["taken"][:4]) for each in found["images"]}
    assert years == {name: None if at is None else 2000 + at for name, at in photos.items()}
    assert not found["unmatched"]
