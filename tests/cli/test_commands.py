import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import nmfexplorer
from nmfexplorer.cli import COMMANDS
from tests.support.cli import run, run_json
from tests.support.collections import synthetic_folder, washington_part
from tests.support.label_files import photos, write


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("cli") / "scenes", 24)


@pytest.fixture
def partly_tagged(scenes, tmp_path):
    """No outlines, and six photos without keywords."""
    folder = tmp_path / "partly"
    shutil.copytree(scenes / "images", folder / "images")
    lines = (scenes / "labels.csv").read_text().splitlines()
    (folder / "labels.csv").write_text("\n".join(lines[:-4]))
    return folder


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_inspect_lists_what_was_read_and_what_was_skipped(partly_tagged):
    (partly_tagged / "broken.jpg").write_bytes(b"not a photo")
    document = run_json("inspect", partly_tagged)
    paths = [image["path"] for image in document["images"]]
    assert len(paths) == 24 and paths == sorted(paths)
    assert sum(bool(image["keywords"]) for image in document["images"]) == 18
    assert [each["path"] for each in document["skipped"]] == ["broken.jpg"]
    assert "Skipped broken.jpg" in run("inspect", partly_tagged).out


def test_discover_writes_montages_and_coco_segments(scenes, tmp_path):
    document = run_json("discover", scenes, "--out", tmp_path, "--rank", 5, "--top", 3)
    assert len(list(tmp_path.glob("*.png"))) == document["settings"]["rank"] == 5
    weights = [basis["weight"] for basis in document["bases"]]
    assert weights == sorted(weights, reverse=True)
    assert 1 <= document["overlap"]["sky"]["basis"] <= 5
    coco = COCO(tmp_path / "segments.json")
    assert sorted(coco.cats) == [1, 2, 3, 4, 5] and len(coco.anns) == 15


def test_the_python_functions_give_the_commands_numbers(scenes, tmp_path):
    photos = nmfexplorer.open_collection(scenes)
    document = run_json("evaluate", scenes, "--method", "nmf", "--rank", 4, "--neighbours", "1,3")
    assert [row["neighbours"] for row in document["results"]] == [1, 3]
    assert (
        nmfexplorer.evaluate(photos, method="nmf", rank=4, neighbours=[1, 3]) == document["results"]
    )
    bases = nmfexplorer.discover(photos, method="nmf", rank=4)
    flags = "--method", "nmf", "--rank", 4, "--unexplained"
    found = run_json("discover", scenes, "--out", tmp_path, *flags)
    assert [image["unexplained"] for image in found["images"]] == bases.unexplained.tolist()
    assert bases.overlap() == found["overlap"]
    members = bases.members(2)
    members |= {key: [each.path for each in members[key]] for key in ("typical", "weak")}
    assert members["typical"] and members.items() <= found["bases"][1].items()
    with Image.open(tmp_path / "basis-02.png") as drawn:
        assert drawn.tobytes() == bases.montage(2).tobytes()
    run_json("discover", scenes, "--out", tmp_path / "some", "--rank", 4, "--bases", "1,3")
    assert sorted(f.stem for f in (tmp_path / "some").glob("*.png")) == ["basis-01", "basis-03"]
    assert bases.H.shape == (4, len(photos)) and np.asarray(bases.montage(4)).std() > 10
    with pytest.raises(nmfexplorer.InputError, match="no setting 'rnak'"):
        nmfexplorer.discover(photos, rnak=3)


def test_results_depend_on_neither_jobs_nor_the_cache(scenes, tmp_path, monkeypatch):
    usual = run_json("evaluate", scenes, "--repeats", 2, "--words", 3, "--jobs", 2)
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path))
    assert run_json("evaluate", scenes, "--repeats", 2, "--words", 3, "--jobs", 1) == usual
    assert (usual["results"][0]["neighbours"], usual["results"][0]["words"]) == (None, 3)


def test_annotate_tags_only_untagged_photos_and_reads_back_as_suggestions(partly_tagged, tmp_path):
    out = tmp_path / "tags.csv"
    assert run("annotate", partly_tagged, "--out", out, "--words", 3).status == 0
    rows = rows_of(out)
    assert [row["source"] for row in rows] == ["predicted"] * 6
    confidences = [float(each) for each in rows[0]["confidences"].split(";")]
    assert len(confidences) == 3 and confidences == sorted(confidences, reverse=True)
    direct = nmfexplorer.annotate(nmfexplorer.open_collection(partly_tagged), words=3)
    assert [word for word, _ in direct[rows[0]["image"]]] == rows[0]["keywords"].split(";")
    images = run_json("inspect", partly_tagged, "--labels", out)["images"]
    assert sum(bool(image["suggestions"]) for image in images) == 6
    assert not any(image["keywords"] for image in images)


@pytest.mark.parametrize(
    "name", ["labels.csv", "aliases.csv", "notes.csv", "../other/labels.csv", "../work.nmfx"]
)
def test_output_never_replaces_the_users_files(partly_tagged, name):
    write(partly_tagged / "aliases.csv", "written,keywords\nskies,sky")
    file = partly_tagged / name
    before = (file if file.exists() else write(file, "the,only\ncopy,there is")).read_bytes()
    for command in (["annotate"], ["export", "--format", "csv"]):
        outcome = run(*command, partly_tagged, "--out", file)
        assert outcome.status == 2 and "Choose a new name" in outcome.err
    assert file.read_bytes() == before


def test_annotate_replaces_its_predictions_until_one_is_confirmed(partly_tagged):
    out = partly_tagged / "tags.csv"
    for words in (3, 2):
        document = run_json("annotate", partly_tagged, "--out", out, "--words", words)
        assert rows_of(out)[0]["keywords"].count(";") == words - 1
    assert document["settings"]["terms"] > 0
    out.write_text(out.read_text().replace("predicted", "confirmed", 1))
    assert run("annotate", partly_tagged, "--out", out).status == 2


def test_a_saved_model_heeds_a_new_least_count(partly_tagged, tmp_path):
    model, out = tmp_path / "model.nmfx", tmp_path / "a.csv"
    assert run("annotate", partly_tagged, "--out", out, "--save", model).status == 0
    assert run("annotate", partly_tagged, "--out", out, "--min-count", 12).status == 0
    expected = rows_of(out)
    run_json("annotate", partly_tagged, "--out", out, "--min-count", 12, "--model", model)
    assert rows_of(out) == expected


def test_discover_again_leaves_no_stale_montage(partly_tagged):
    out = partly_tagged / "out"
    assert run("discover", partly_tagged, "--out", out, "--rank", 4).status == 0
    (out / "basis-09.png").write_text("the user's")
    outcome = run("discover", partly_tagged, "--out", out, "--rank", 2)
    assert sorted(file.stem for file in out.glob("*.png")) == ["basis-01", "basis-02", "basis-09"]
    assert "montage or chart" not in outcome.err


def test_the_python_functions_take_paths_and_numpy_numbers(partly_tagged):
    tagged = nmfexplorer.annotate(partly_tagged, words=np.int64(2), rarity=1)
    assert {len(words) for words in tagged.values()} == {2}
    rows = nmfexplorer.evaluate(partly_tagged, neighbours=np.int64(2), repeats=1)
    assert json.loads(json.dumps(rows))[0]["neighbours"] == 2
    for wrong in ({"terms": 2.5}, {"features": ["sift"]}, {"seed": None}, {"projection": 1}):
        with pytest.raises(
            nmfexplorer.InputError, match=f"{next(iter(wrong))}( must be| 1. Choose)"
        ):
            nmfexplorer.discover(partly_tagged, **wrong)


def test_open_collection_takes_folder_names_and_warns_of_problems(tmp_path):
    photos(tmp_path, "cat/1.jpg")
    write(tmp_path / "broken.jpg", "not a photo")
    with pytest.warns(UserWarning, match="Skipped broken"):
        opened = nmfexplorer.open_collection(tmp_path, folder_keywords=True)
    assert opened.keywords == {"cat/1.jpg": ["cat"]}


def test_a_saved_model_tags_another_folder_without_its_own_photos(partly_tagged, tmp_path):
    model, first, second = tmp_path / "model.nmfx", tmp_path / "a.csv", tmp_path / "b.csv"
    assert run("annotate", partly_tagged, "--out", first, "--save", model).status == 0
    other = tmp_path / "elsewhere" / "other"
    for row in rows_of(first):
        (other / row["image"]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(partly_tagged / row["image"], other / row["image"])
    shutil.rmtree(partly_tagged)
    assert run("annotate", other, "--model", model, "--out", second).status == 0
    assert rows_of(second) == rows_of(first)


@pytest.mark.parametrize("sizes", [[(64, 48)], [(1, 1), (2, 900), (900, 1), (40, 40)]])
@pytest.mark.parametrize("features", ["colour-texture", "sift"])
def test_flat_and_tiny_photos_give_a_result_or_a_reason(tmp_path, sizes, features):
    for number, size in enumerate(sizes):
        Image.new("RGB", size, (number * 40, 90, 90)).save(tmp_path / f"{number}.png")
    outcome = run("discover", tmp_path, "--out", tmp_path / "out", "--features", features, "--json")
    if outcome.status == 0:
        assert json.loads(outcome.out)["bases"]
    else:
        assert outcome.status == 2 and "Error: " in outcome.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "magic"], "no annotation method 'magic'"),
        (["--method", "nmf", "--rank", "500"], "too high"),
        (["--rank", "500"], "too high"),
        (["--source", "lables.csv"], "Found: labels.csv"),
        (["--labels", "x" * 300], "xxx"),
        (["--rank", "0"], "rank"),
        (["--sparseness", "nan"], "from 0 to 1"),
        (["--terms", "50001"], "50,000"),
        (["--features", "sift+"], "no feature type"),
        (["--neighbours", "1,x"], "among the neighbours"),
        (["--neighbours", "1", "--words", "3"], "not both"),
        (["--words", "many"], "or truth"),
        (["--split", "given"], "split"),
        (["--labels", "nowhere.csv"], "nowhere.csv"),
        (["--min-count", "999"], "999 photos"),
        (["--jobs", "0"], "at least 1"),
    ],
)
def test_a_mistake_names_its_cause_and_exits_with_2(scenes, options, cause):
    outcome = run("evaluate", scenes, *options, "--json")
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    outcome = run(name, "--help")
    assert outcome.status == 0 and f"nmfexplorer {name}" in outcome.out


def test_commands_never_import_qt(scenes, tmp_path):
    script = """
import sys
from nmfexplorer.cli import main
for arguments in (["--help"], ["discover", sys.argv[1], "--out", sys.argv[2]]):
    try:
        main(arguments)
    except SystemExit as ended:
        assert ended.code == 0
assert "PySide6" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, scenes, tmp_path], check=True)


def test_on_real_photos_the_default_beats_the_keyword_frequency(data, tmp_path):
    folder = washington_part(data, tmp_path / "washington", per_folder=10)
    auto, prior = (
        run_json("evaluate", folder, "--method", method, "--words", 5, "--repeats", 3)["results"][0]
        for method in ("auto", "prior")
    )
    assert auto["e_ns"] > prior["e_ns"] + 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry_starts_this_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert run("desktop").status == 0
    entry = (tmp_path / "applications" / "nmfexplorer.desktop").read_text()
    assert f'Exec="{sys.executable}" -m nmfexplorer %f' in entry
    assert list(tmp_path.rglob("nmfexplorer.svg"))


def test_labels_displace_the_sources_saved_in_a_project(partly_tagged, tmp_path):
    model, labels = tmp_path / "model.nmfx", tmp_path / "mine.csv"
    saving = ("--source", "labels.csv", "--out", tmp_path / "a.csv", "--save", model)
    first = run_json("annotate", partly_tagged, *saving)["images"][0]["path"]
    write(labels, f"image,keywords\n{first},mine")
    images = run_json("inspect", model, "--labels", labels)["images"]
    assert [image["keywords"] for image in images if image["keywords"]] == [["mine"]]
