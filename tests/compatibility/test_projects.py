"""Projects that release 1 saved give the answers that it gave."""

import json
import shutil
import zipfile

import pytest

import nmfexplorer
from tests.compatibility.support import (
    RELEASE_1,
    files_in,
    keywords_of,
    part,
    rows_of,
    run,
    run_json,
)

each_project = pytest.mark.parametrize("name", ["archive", "corner", "sparse"])


def answer(name, question):
    return json.loads((RELEASE_1 / f"{name}.json").read_bytes())[question]


def assert_same_tags(images, expected):
    """Keywords of equal confidence may change places on another processor."""

    def confidences(image):
        return dict(zip(image["keywords"], image["confidences"], strict=True))

    assert [image["path"] for image in images] == [image["path"] for image in expected]
    for image, before in zip(images, expected, strict=True):
        assert confidences(image) == pytest.approx(confidences(before), abs=0.03), image["path"]


def assert_same_bases(bases, expected):
    for basis, before in zip(bases, expected, strict=True):
        exact = ("basis", "name", "photos")
        assert part(basis, exact) == part(before, exact)
        assert basis["weight"] == pytest.approx(before["weight"], rel=1e-3)
        assert basis["prevalence"] == pytest.approx(before["prevalence"], abs=0.04)


@each_project
def test_keywords(saved, name):
    project, expected = saved / f"{name}.nmfx", answer(name, "keywords")
    assert keywords_of(run_json("inspect", project)) == expected
    assert nmfexplorer.open_collection(project).keywords == expected


def test_answers_and_keyword_edits_are_applied(saved):
    keywords = keywords_of(run_json("inspect", saved / "archive.nmfx"))
    assert keywords["beach/01.png"] == ["sky", "sea", "boat", "Côte d'Azur", "McDonald's"]
    assert keywords["beach/02.png"] == keywords["beach/05.png"] == ["sky", "sea"]
    assert keywords["forest/04.jpg"] == ["Tree", "grass"]
    assert keywords["street/02.png"] == ["brick", "wall", "road", "Places|Japan", "東京"]


@each_project
def test_bases(saved, tmp_path, name):
    document = run_json("discover", saved / f"{name}.nmfx", "--out", tmp_path)
    expected = answer(name, "discover")
    assert part(document["settings"], expected["settings"]) == expected["settings"]
    assert_same_bases(document["bases"], expected["bases"])


@each_project
def test_an_export_leaves_the_saved_annotator_whole(own, tmp_path, name):
    model = own / f"{name}.nmfx"
    run_json("export", model, "--format", "xmp", "--out", tmp_path / "sidecars")
    shutil.rmtree(own / "photos")
    document = run_json("annotate", own / "new", "--model", model, "--out", tmp_path / "tags.csv")
    assert_same_tags(document["images"], answer(name, "annotate --model")["images"])


@each_project
def test_the_annotator_needs_none_of_its_photos(saved, tmp_path, name):
    model = shutil.copy(saved / f"{name}.nmfx", tmp_path)
    command = ("annotate", saved / "new", "--model", model, "--out", tmp_path / "tags.csv")
    document, expected = run_json(*command), answer(name, "annotate --model")
    assert part(document["settings"], expected["settings"]) == expected["settings"]
    assert_same_tags(document["images"], expected["images"])
    sure = run_json(*command, "--threshold", 0.5)["images"]
    assert_same_tags(sure, answer(name, "annotate --model --threshold 0.5"))


@each_project
def test_the_exported_table(saved, tmp_path, name):
    options = ("--format", "csv", "--suggestions", "none", "--out", tmp_path / "out.csv")
    run_json("export", saved / f"{name}.nmfx", *options)
    expected = answer(name, "export csv")
    assert [part(row, expected[0]) for row in rows_of(tmp_path / "out.csv")] == expected


@pytest.mark.parametrize("number", [2, 3, 4])
def test_runs_keep_their_settings(saved, number):
    document = run_json("compare", saved / "archive.nmfx", "--a", "run=1", "--b", f"run={number}")
    runs = answer("archive", "runs")
    assert part(document["a"], runs[0]) == runs[0]
    assert part(document["b"], runs[0]) == runs[number - 1]


def test_options_and_named_settings_override_a_run(saved):
    sides = ("--a", "run=2", "--b", "run=2", "--b", "words=2", "--b", "sparseness_h=none")
    document = run_json("compare", saved / "archive.nmfx", "--rank", 2, *sides)
    a = answer("archive", "runs")[1] | {"rank": 2}
    assert part(document["a"], a) == a
    assert part(document["b"], a) == a | {"words": 2, "neighbours": None, "sparseness_h": None}


def test_a_projects_settings_are_the_defaults(saved):
    expected = {"method": "nmfsc", "rank": 4, "sparseness": 0.6, "neighbours": 2, "repeats": 2}
    (row,) = run_json("evaluate", saved / "sparse.nmfx")["results"]
    assert part(row, expected) == expected
    assert nmfexplorer.evaluate(saved / "sparse.nmfx") == [row]


def test_a_rejected_keyword_is_not_predicted(saved, tmp_path):
    tagged = keywords_of(run_json("annotate", saved / "archive.nmfx", "--out", tmp_path / "a.csv"))
    assert "Tree" in tagged["forest/08.png"] and "grass" not in tagged["forest/08.png"]
    assert "grass" in tagged["forest/07.png"]


def test_an_absent_basis_returns_with_its_name(own, tmp_path):
    shutil.copy(own / "deleted/gone.png", own / "photos/forest")
    bases = run_json("discover", own / "archive.nmfx", "--rank", 6, "--out", tmp_path / "out")
    assert "Absent" in [basis["name"] for basis in bases["bases"]]


def test_answers_follow_a_photo_that_is_renamed_or_returns(own):
    shutil.copy(own / "deleted/gone.png", own / "photos/back.png")
    (own / "photos/street/07.png").rename(own / "photos/renamed.png")
    keywords = keywords_of(run_json("inspect", own / "archive.nmfx"))
    assert keywords["back.png"] == ["Größe", "deer"]
    assert keywords["renamed.png"] == ["Places|Japan", "東京"]


def test_saving_anew_loses_nothing(own, tmp_path):
    again = own / "again.nmfx"
    run_json("discover", own / "archive.nmfx", "--out", tmp_path / "first", "--save", again)
    bases = run_json("discover", again, "--out", tmp_path / "second")["bases"]
    assert_same_bases(bases, answer("archive", "discover")["bases"])
    compared, runs = run_json("compare", again, "--b", "run=2"), answer("archive", "runs")
    assert part(compared["b"], runs[1]) == runs[1]
    shutil.copy(own / "deleted/gone.png", own / "photos/back.png")
    expected = answer("archive", "keywords") | {"back.png": ["Größe", "deer"]}
    assert keywords_of(run_json("inspect", again)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "inspect",
        "discover --out out",
        "evaluate",
        "annotate --out out.csv",
        "advise --highest 2",
        "compare --b neighbours=1",
        "export --format xmp --out out",
    ],
)
def test_photos_says_where_a_lost_folder_is(saved, photos, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    project = shutil.copy(saved / "sparse.nmfx", tmp_path)
    lost = run(*line.split(), project)
    assert lost.status == 2 and "--photos" in lost.err
    assert run_json(*line.split(), project, "--photos", photos)


def test_commands_change_neither_a_project_nor_its_photos(own, tmp_path):
    project = own / "archive.nmfx"
    for command in (
        ("inspect", project),
        ("discover", project, "--rank", 2, "--out", tmp_path / "bases"),
        ("evaluate", project),
        ("annotate", project, "--out", tmp_path / "own.csv"),
        ("annotate", own / "new", "--model", project, "--out", tmp_path / "new.csv"),
        ("advise", project, "--highest", 2),
        ("compare", project, "--b", "method=vsm"),
        ("export", project, "--format", "csv", "--accept", 0.5, "--out", tmp_path / "all.csv"),
    ):
        run_json(*command)
    nmfexplorer.annotate(project)
    assert files_in(own) == files_in(RELEASE_1)
    for name in files_in(own):
        assert (own / name).read_bytes() == (RELEASE_1 / name).read_bytes(), name


def test_a_damaged_or_newer_project_is_refused_untouched(own):
    damaged, newer = own / "damaged.nmfx", own / "newer.nmfx"
    damaged.write_bytes((own / "sparse.nmfx").read_bytes()[:3000])
    with zipfile.ZipFile(own / "sparse.nmfx") as old, zipfile.ZipFile(newer, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "manifest.json":
                content = json.dumps(json.loads(content) | {"version": 1000})
            new.writestr(name, content)
    for project, cause in ((damaged, "is damaged"), (newer, "newer NMF Explorer")):
        before, outcome = project.read_bytes(), run("inspect", project)
        assert outcome.status == 2 and cause in outcome.err
        assert project.read_bytes() == before
