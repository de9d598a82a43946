"""The search command and `photos.search`."""

import pytest
import skimage.data
from PIL import Image

import nmfexplorer
from tests.support import colour_models
from tests.support.cli import run, run_json


@pytest.fixture
def hub(monkeypatch):
    return colour_models.install(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    return colour_models.colour_folder(tmp_path / "photos")


def test_each_text_is_ranked_by_itself_with_one_model(hub, folder, tmp_path, monkeypatch):
    red, blue = run_json("search", folder, "Red", "blue, -red", "--top", 4)["results"]
    assert (red["query"], red["good_matches"], hub.downloads) == ("Red", 3, ["siglip2"])
    assert [each["match"] for each in red["images"]] == ["look"] * 3 + ["weak"]
    boxes = {image["path"]: image["box"] for image in red["images"][:3]}
    assert boxes == {"0.png": None, "1.png": None, "5.png": pytest.approx([0, 0, 0.5, 1], abs=0.05)}
    assert (blue["good_matches"], blue["images"][0]["path"]) == (1, "4.png")
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "empty"))
    assert run_json("search", folder, "blue, -red", "--top", 4)["results"] == [blue]


def test_the_listing_says_where_good_matches_end(hub, folder):
    lines = run("search", folder, "green", "a unicorn", "--top", 3).out.splitlines()
    assert (lines[0], lines[3].strip()) == ("green: 2 good matches", "The good matches end here.")
    assert lines[5] == "a unicorn: no good match"


@pytest.mark.parametrize(
    ("arguments", "cause"), [([" "], "blank"), (["red", "--top", 0], "--top"), ([], "TEXT")]
)
def test_mistakes_are_refused_before_any_download(hub, folder, arguments, cause):
    outcome = run("search", folder, *arguments)
    assert outcome.status == 2 and cause in outcome.err and not hub.downloads


def test_python_never_downloads_and_a_model_on_disk_changes_no_result(hub, folder):
    def searches():
        photos = nmfexplorer.open_collection(folder)
        photos.tag("2.png", add="red")
        assert photos.search("red") == [("2.png", 1.0)]
        assert photos.search("4.png") == [("4.png", 1.0)]
        assert photos.search("blue", by_look=False) == []
        return photos

    with pytest.raises(nmfexplorer.InputError, match="not on this machine"):
        searches().search("blue")
    assert not hub.downloads
    (result,) = run_json("search", folder, "blue")["results"]
    photos = searches()
    assert photos.search("blue") == [(each["path"], each["score"]) for each in result["images"]]
    assert [score >= 0.5 for _, score in photos.search("red", 5, by_look=True)].count(True) == 4
    hub.here.clear()
    with pytest.raises(nmfexplorer.InputError, match="not on this machine"):
        searches().search("blue")  # although all that it needs is cached


def test_the_real_model_finds_photos_in_several_languages(data, tmp_path):
    for number, name in enumerate(("astronaut", "chelsea", "coffee", "rocket")):
        Image.fromarray(getattr(skimage.data, name)()).save(tmp_path / f"{number}.png")
    texts = {"a cat": "1.png", "eine Tasse Kaffee": "2.png", "宇宙飛行士": "0.png"}
    *found, absent = run_json("search", tmp_path, *texts, "a giraffe")["results"]
    assert {each["query"]: each["images"][0]["path"] for each in found} == texts
    assert found[0]["good_matches"] == 1 and absent["good_matches"] == 0
