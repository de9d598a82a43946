"""Release 1 knew a path in XMP by its bare names. Its projects still open whole."""

import json
import shutil

import pytest

import nmfexplorer
from tests.compatibility.hierarchies import write_photos
from tests.compatibility.support import RELEASE_1, keywords_of, run_json

BEFORE = json.loads((RELEASE_1 / "hierarchies.json").read_bytes())


@pytest.fixture
def project(tmp_path):
    write_photos(tmp_path / "photos")
    return shutil.copyfile(RELEASE_1 / "hierarchies.nmfx", tmp_path / "hierarchies.nmfx")


def paths_of(document):
    return {each["path"]: list(map("|".join, each["keyword_paths"])) for each in document["images"]}


def test_answers_and_renames_apply_to_the_paths(project):
    document = run_json("inspect", project)
    for path, words in keywords_of(document).items():  # its parents were keywords of their own
        assert set(BEFORE["keywords"][path]) <= {*words, *"|".join(words).split("|")}
    assert paths_of(document) == {
        "01.png": ["Places|Japan|Kyoto", "temple"],
        "02.png": ["temple", "Places|Japan"],
        "03.png": ["Places|Japan|Kyoto", "temple", "garden"],
        "04.jpg": [],
        "05.png": [],
        "06.png": ["Pets|cat"],
        "07.png": ["Pets|cat"],
        "08.png": ["Places|Japan|Kyoto"],
        "09.png": ["Art|Kabuki"],
        "10.png": ["Trips|summer", "travel"],
        "11.png": ["Food|Sushi", "rice"],
    }


def test_nothing_comes_back_or_doubles_after_saving_and_exporting(project):
    before = paths_of(run_json("inspect", project))
    photos = nmfexplorer.open_collection(project)
    photos.save(project)
    photos.export("xmp", project.with_name("photos"))
    after = paths_of(run_json("inspect", project))
    assert {path: sorted(words) for path, words in after.items()} == {
        path: sorted(words) for path, words in before.items()
    }
    assert b"Kyoto" not in (project.with_name("photos") / "02.png.xmp").read_bytes()


def test_a_script_can_pass_back_the_keywords_that_it_is_given(project):
    photos = nmfexplorer.open_collection(project.with_name("photos"))
    assert photos.keywords["05.png"] == ["Places|Paris", "People|Paris"]
    photos.tag("05.png", remove=photos.keywords["05.png"][0])
    assert photos.keywords["05.png"] == ["People|Paris"]


def test_an_alias_of_a_bare_name_still_applies(project):
    (project.with_name("photos") / "aliases.csv").write_text("written,keywords\nkitty,kitten\n")
    document = run_json("inspect", project.with_name("photos"))
    assert paths_of(document)["06.png"] == ["kitten", "Admin|secret"]
