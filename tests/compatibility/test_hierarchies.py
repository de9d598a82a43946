"""Release 1 knew a path in XMP by its bare names. Its output and its projects still hold."""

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


def test_keywords_are_spelt_as_they_were(project):
    folder, expected = project.with_name("photos"), BEFORE["folder"] | {"04.jpg": ["lake", "tree"]}
    assert keywords_of(run_json("inspect", folder)) == expected
    assert nmfexplorer.open_collection(folder).keywords == expected


def test_answers_and_renames_apply_to_the_paths(project):
    document = run_json("inspect", project)
    assert keywords_of(document) == BEFORE["keywords"]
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


def test_a_script_can_use_the_names_that_it_is_given(project):
    photos = nmfexplorer.open_collection(project.with_name("photos"))
    photos.tag("01.png", remove="Kyoto")
    photos.tag(["02.png", "08.png"], add="Kyoto")
    photos.rename_keyword("kitty", "kitten")
    assert photos.keywords["01.png"] == ["temple"]
    assert photos.keywords["02.png"] == BEFORE["folder"]["02.png"]
    assert photos.keywords["08.png"] == ["Kyoto"]
    assert photos.keywords["06.png"] == ["secret", "kitten"]


def test_an_alias_of_a_bare_name_still_applies(project):
    (project.with_name("photos") / "aliases.csv").write_text("written,keywords\nkitty,kitten\n")
    document = run_json("inspect", project.with_name("photos"))
    assert keywords_of(document)["06.png"] == ["kitten", "secret"]
    assert paths_of(document)["06.png"] == ["kitten", "Admin|secret"]
