import json

import pytest
import skimage.data
from PIL import Image

import nmfexplorer
from nmfexplorer.models.siglip2 import SIGLIP2
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import basis_names
from tests.support import text_space
from tests.support.cli import run, run_json

OPTIONS = ("--features", "paint", "--rank", 5)
NAMES = ["", "grass", "sky (blue)", "sky (grey)", "tomato"]


@pytest.fixture
def painted(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    return text_space.painted_folder(tmp_path / "painted")


def test_the_command_python_and_the_files_give_the_same_names(painted, tmp_path):
    bases = run_json("discover", painted, "--out", tmp_path / "out", *OPTIONS)["bases"]
    titles = [basis["suggested_name"] for basis in bases]
    assert sorted(titles) == NAMES
    assert [basis["suggested_names"][:1] for basis in bases] == [t.split()[:1] for t in titles]
    assert [basis["name"] for basis in bases] == [""] * 5
    assert nmfexplorer.discover(painted, features="paint", rank=5).names == titles
    assert (tmp_path / "out/basis-01.png").exists()
    categories = json.loads((tmp_path / "out/segments.json").read_text())["categories"]
    assert [each["name"] for each in categories] == [f"basis {n}" for n in range(1, 6)]
    assert [each.get("suggested_name", "") for each in categories] == titles


def test_a_file_of_names_replaces_the_built_in_list_and_the_keywords(painted, tmp_path):
    (painted / "labels.csv").write_text("file,keywords\n00.png,tomato\n")
    (tmp_path / "names.txt").write_text("<b>lawn</b>\nGran\n", "utf-16")
    arguments = "discover", painted, "--out", tmp_path / "out", "--names", tmp_path / "names.txt"
    bases = run_json(*arguments, *OPTIONS)["bases"]
    assert sorted(basis["suggested_names"] for basis in bases) == [[]] * 4 + [["<b>lawn</b>"]]
    assert "<b>lawn</b>" in run(*arguments, *OPTIONS).out
    refused = run(*arguments)
    assert refused.status == 2 and "dinov2+siglip2" in refused.err


def test_the_users_keywords_are_names_too_as_they_spell_them(painted):
    photos = nmfexplorer.open_collection(painted)
    photos.tag(photos.paths[0], "Food|Tomato")
    photos.tag(photos.paths[1], "GRASS")
    assert {"GRASS", "Food|Tomato"} < {
        *nmfexplorer.discover(photos, features="paint", rank=5).names
    }


@pytest.mark.filterwarnings("ignore:These photos have too little variety")
def test_without_the_model_the_keywords_that_go_with_a_basis_are_offered(painted):
    photos = nmfexplorer.open_collection(painted)
    photos.tag(photos.paths, "paint")
    photos.tag(photos.paths[:4], "lawn")
    bases = nmfexplorer.discover(photos, rank=5)
    assert bases.names == [""] * 5 and ["lawn"] in bases.suggested_names


@pytest.mark.parametrize("names", [[], [" "], [1, 2], map(str, range(20_001))])
def test_python_refuses_what_is_not_a_list_of_words(painted, names):
    with pytest.raises(InputError, match="list of 1 to 20,000 words"):
        nmfexplorer.discover(painted, features="paint", names=names)


def test_the_network_names_two_bases_of_a_single_subject(data, tmp_path):
    SIGLIP2.download(Progress())
    cat = skimage.data.chelsea()
    for number, pixels in enumerate([cat, cat[:, ::-1], cat[:, 50:380]]):
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    bases = nmfexplorer.discover(tmp_path, features="siglip2", rank=2, terms=20)
    assert {"cat", "eye"} & {*bases.names}  # the cat fills the frame, so a part may be a basis


@pytest.mark.parametrize(
    ("parent", "is_backdrop"),
    [("sky", True), ("stormy sky", True), ("cow", False), ("Gran", False)],
)
def test_the_kinds_of_stuff_are_named_as_backdrops(parent, is_backdrop):
    assert basis_names._is_stuff(parent) is is_backdrop
