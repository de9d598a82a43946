"""What the commands print as JSON and write, as the manual of release 2 shows it."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.compatibility.support import (
    DEFAULTS,
    RESULT,
    UNTAGGED,
    files_in,
    flags,
    keywords_of,
    names,
    part,
    rows_of,
    run,
    run_json,
)

SMALL = ("--terms", 24)
FIT = {"features": "colour-texture", "terms": 24, "weighting": "tfidf", "seed": 3, "rank": 3}
FIT |= {"method": "nmfsc", "sparseness": 0.5, "sparseness_h": 0.4, "solver": "hoyer"}
#: Between them, every option of an annotator, each with a method that reads it.
ANNOTATORS = [
    FIT | {"projection": "nnls", "min_count": 2},
    {"terms": 24, "method": "kcca", "rank": 3, "variant": "printed", "tau": 0.5, "kernel": "rbf"},
    {"terms": 24, "method": "mmr", "cost": 2.0, "words": 2, "threshold": 0.01},
    {"terms": 24, "method": "auto", "rarity": 0.5},
]
each_annotator = pytest.mark.parametrize("given", ANNOTATORS, ids=lambda given: given["method"])


def assert_repeats(settings, given):
    assert settings.keys() >= DEFAULTS.keys()
    assert part(settings, given) == given


def charts(*stems):
    return {f"{stem}.{suffix}" for stem in stems for suffix in ("png", "svg")}


def test_inspect(own):
    photos = own / "photos"
    (photos / "broken.jpg").write_bytes(b"not a photo")
    with (photos / "labels.csv").open("a") as table:
        table.write("missing.png,sky,test\n")
    document = run_json("inspect", photos, "--jobs", 1)
    first = document["images"][0]
    expected = {"path": "beach/01.png", "width": 64, "height": 48, "split": "train"}
    expected |= {"keywords": ["sky", "sea", "boat", "ocean"], "suggestions": []}
    assert part(first, expected) == expected
    assert {region["label"]: region["area"] for region in first["regions"]}["boat"] == 22 * 16
    assert (len(document["images"]), document["dataset"]) == (30, None)
    for key, path in (("skipped", "broken.jpg"), ("unmatched", "labels.csv")):
        (problem,) = document[key]
        assert problem["path"] == path and problem["reason"]
    assert any("missing.png" in warning for warning in document["warnings"])
    sources = {source["name"]: source for source in document["sources"]}
    assert sources.keys() >= {"labels.csv", "outlines.json"}
    table = sources["labels.csv"]
    assert table.keys() >= names("name description matched unmatched examples used")
    assert (table["matched"], table["unmatched"], table["used"]) == (30, 1, True)


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "mine.csv").write_text("image,keywords\nbeach/01.png,one;two\nforest/01.png,two\n")
    (tmp_path / "clean.csv").write_text("written,keywords\none,1;uno\ntwo,\n")
    return flags(labels=tmp_path / "mine.csv", aliases=tmp_path / "clean.csv")


def test_options_choose_where_keywords_come_from(photos, tables):
    def keywords(*options):
        return set(keywords_of(run_json("inspect", photos, *options))["beach/01.png"])

    assert keywords(*tables[:2]) == {"one", "two"}
    assert keywords(*tables) == {"1", "uno"}
    assert keywords("--folder-keywords") == names("sky sea boat ocean beach")
    assert keywords("--source", "outlines.json") == names("sky sea boat")
    assert "ocean" in keywords("--source", "outlines.json", "--source", "labels.csv")


def test_other_commands_read_keywords_likewise(photos, tables, tmp_path):
    quick = (*SMALL, "--method", "prior", "--repeats", 1)
    assert run_json("evaluate", photos, *quick, *tables, "--folder-keywords")["dictionary"] == 5
    assert run_json("evaluate", photos, *quick, "--source", "outlines.json")["dictionary"] == 9
    out = tmp_path / "out.csv"
    run_json("export", photos, *tables, *flags(format="csv", suggestions="none", out=out))
    assert rows_of(out)[0]["keywords"] == "1;uno"


def test_a_matrix_takes_the_place_of_features(own):
    paths = sorted(files_in(own / "new"))
    np.savez(own / "new/terms.npz", V=np.eye(3).repeat(2, axis=1) + 0.1, paths=paths)
    document = run_json("discover", own / "new", "--rank", 2, "--out", own / "out")
    assert (document["settings"]["terms"], len(document["bases"])) == (3, 2)


def test_discover(photos, tmp_path):
    out, project = tmp_path / "bases", tmp_path / "work.nmfx"
    given = FIT | {"segmentations": "single"}
    document = run_json("discover", photos, *flags(**given, out=out, top=4, save=project, jobs=1))
    assert_repeats(document["settings"], given)
    bases = document["bases"]
    assert [(basis["basis"], basis["name"]) for basis in bases] == [(1, ""), (2, ""), (3, "")]
    assert bases[0]["weight"] >= bases[1]["weight"] >= bases[2]["weight"] > 0
    for basis in bases:
        assert 0 <= basis["prevalence"] <= 1
        assert [(photos / path).is_file() for path in basis["photos"]] == [True] * 4
    for key in ("overlap", "pixel_iou"):
        assert len(document[key]) == 9
        assert document[key]["sea"].keys() >= {"score", "basis"}
    assert 0 < document["mean_iou"] <= 1
    assert files_in(out) >= {"basis-01.png", "basis-02.png", "basis-03.png", "segments.json"}
    with Image.open(out / "basis-01.png") as montage:
        assert montage.format == "PNG"
    assert len(json.loads((out / "segments.json").read_bytes())["annotations"]) == 3 * 4

    again = run_json("discover", project, "--out", out, "--rank", 2)
    assert_repeats(again["settings"], given | {"rank": 2})
    assert "basis-03.png" not in files_in(out)


@pytest.mark.parametrize(("features", "terms"), [("sift", 8), ("colour-texture+sift", 16)])
def test_terms_count_those_of_all_feature_types(photos, features, terms):
    given = flags(features=features, terms=8, method="vsm", repeats=1)
    settings = run_json("evaluate", photos, *given)["settings"]
    assert (set(settings["features"].split("+")), settings["terms"]) == (
        set(features.split("+")),
        terms,
    )


def test_evaluate_by_default(photos):
    document = run_json("evaluate", photos, *SMALL)
    assert_repeats(document["settings"], DEFAULTS | {"terms": 24, "neighbours": [None]})
    (row,) = document["results"]
    assert row.keys() >= RESULT
    assert (row["method"], row["neighbours"], row["repeats"]) == ("auto", None, 10)
    assert 0.7 < row["e_ns"] <= 1
    assert document["dictionary"] == 12


@each_annotator
def test_evaluate_uses_its_options(photos, given):
    document = run_json("evaluate", photos, *flags(**given, split="folder", repeats=2))
    assert_repeats(document["settings"], given | {"split": "folder", "repeats": 2})
    assert document["dictionary"] == (9 if "min_count" in given else 12)
    row, used = document["results"][0], given.keys() & RESULT - {"words"}
    assert part(row, used) == part(given, used)
    assert row["word_count"] == given.get("words")
    assert row["recall"] < 0.1  # the folders share no keyword


@pytest.mark.parametrize(
    ("option", "method", "values"),
    [
        ("solver", "nmf", "hals projected-gradient hoyer multiplicative multiplicative-kl"),
        ("projection", "nmf", "pinv nnls"),
        ("weighting", "vsm", "sqrt none tfidf"),
        ("kernel", "kcca", "linear rbf quadratic"),
        ("variant", "kcca", "regression printed"),
        ("variant", "lsi", "cosine whitened"),
        ("variant", "mmr", "centred uncentred bias"),
    ],
)
def test_every_named_value_works_and_the_first_is_the_default(photos, option, method, values):
    shared = ("evaluate", photos, *flags(terms=24, method=method, rank=4, repeats=1, neighbours=1))
    assert run_json(*shared)["results"][0][option] == values.split()[0]
    for value in values.split():
        (row,) = run_json(*shared, f"--{option}", value)["results"]
        assert row[option] == value and row["e_ns"] > 0.4


def test_evaluate_gives_a_row_for_each_number_of_neighbours(photos):
    shared = ("evaluate", photos, *SMALL, "--method", "vsm", "--repeats", 2)
    for given, expected in (((), [1, 2, 3]), (("--neighbours", "2,4"), [2, 4])):
        document = run_json(*shared, *given)
        assert document["settings"]["neighbours"] == expected
        assert [row["neighbours"] for row in document["results"]] == expected
    assert run_json(*shared, "--neighbours", "1:3", "--jobs", 1) == run_json(*shared, "--jobs", 2)


def test_evaluate_on_the_given_split_with_the_true_word_count(photos):
    document = run_json("evaluate", photos, *flags(terms=24, split="given", words="truth"))
    (row,) = document["results"]
    assert (document["settings"]["repeats"], row["word_count"]) == (1, "truth")
    assert row["precision"] == pytest.approx(row["recall"])


def test_the_settings_show_a_methods_own_defaults(photos):
    given = flags(terms=24, method="nmfsc", repeats=1)
    assert_repeats(
        run_json("evaluate", photos, *given)["settings"], {"rank": 12, "sparseness": 0.8}
    )


def test_annotate(saved, photos, tmp_path):
    out, model = tmp_path / "tags.csv", tmp_path / "model.nmfx"
    document = run_json("annotate", photos, *flags(terms=24, words=2, out=out, save=model))
    assert_repeats(document["settings"], DEFAULTS | {"terms": 24, "words": 2})
    assert document["out"] == str(out)
    assert list(keywords_of(document)) == UNTAGGED
    assert set(keywords_of(document)["beach/08.png"]) == {"sea", "sky"}
    for row, image in zip(rows_of(out), document["images"], strict=True):
        assert list(row)[:4] == ["image", "keywords", "confidences", "source"]
        assert (row["image"], row["source"]) == (image["path"], "predicted")
        assert row["keywords"].split(";") == image["keywords"]
        written = [float(each) for each in row["confidences"].split(";")]
        assert written == pytest.approx(image["confidences"], abs=0.01)
        assert 1 >= written[0] >= written[1] >= 0

    read_back = run_json("inspect", photos, "--labels", out)["images"][7]
    assert (read_back["keywords"], set(read_back["suggestions"])) == ([], {"sea", "sky"})
    other = run_json("annotate", saved / "new", "--model", model, "--out", tmp_path / "new.csv")
    assert set(keywords_of(other)["beach-2.png"]) == {"sea", "sky"}


@each_annotator
def test_annotate_uses_its_options(photos, tmp_path, given):
    given = given if "words" in given else given | {"neighbours": 2}
    document = run_json("annotate", photos, *flags(**given, out=tmp_path / "tags.csv"))
    assert_repeats(document["settings"], given)
    assert list(keywords_of(document)) == UNTAGGED


def test_annotate_all_lists_every_photo(photos, tmp_path):
    images = run_json("annotate", photos, *SMALL, "--all", "--out", tmp_path / "a.csv")["images"]
    assert len(images) == 30
    assert all(len(image["keywords"]) == len(image["confidences"]) for image in images)


def test_reproduce_writes_a_report(photos, tmp_path):
    given = flags(terms=24, repeats=1, min_count=3, split="given", out=tmp_path)
    run_json("reproduce", "hardoon", photos, *given)
    assert "report.html" in files_in(tmp_path)


@each_annotator
def test_compare_gives_its_options_to_both_sides(photos, given):
    given = {"rank": 3, "split": "given", "repeats": 1} | given
    given = given if "words" in given else given | {"neighbours": 2}
    document = run_json("compare", photos, *flags(**given, b="segmentations=single"))
    assert_repeats(document["a"], DEFAULTS | given)
    assert_repeats(document["b"], DEFAULTS | given | {"segmentations": "single"})


def test_compare_takes_every_setting_by_name(photos):
    a = FIT | {"discovery": "nmfsc", "segmentations": "single", "projection": "nnls"}
    a |= {"neighbours": 2, "min_count": 2, "split": "folder", "repeats": 2}
    b = {"terms": 24, "rank": 2, "method": "kcca", "variant": "printed", "tau": 0.5, "cost": 2.0}
    b |= {"kernel": "rbf", "rarity": 0.5, "words": 2, "threshold": 0.1}
    assert a.keys() | b.keys() >= DEFAULTS.keys()
    given = [f"--a={name}={value}" for name, value in a.items()]
    given += [f"--b={name}={value}" for name, value in b.items()]
    document = run_json("compare", photos, *given)
    assert_repeats(document["a"], DEFAULTS | a)
    assert_repeats(document["b"], DEFAULTS | b)


def test_compare_takes_hyphens_and_none_and_needs_no_keywords(saved):
    given = flags(terms=24, rank=2, sparseness=0.5, a="sparseness=none", b="sparseness-h=0.4")
    document = run_json("compare", saved / "new", *given, "--a", "weighting=none")
    assert_repeats(document["a"], {"sparseness": None, "sparseness_h": None, "weighting": "none"})
    assert_repeats(document["b"], {"sparseness": 0.5, "sparseness_h": 0.4})
    assert document["keywords"] is None and document["bases"]


def test_sweep(photos, tmp_path):
    shared = {"features": "colour-texture", "terms": 24, "weighting": "tfidf", "seed": 3}
    shared |= {"solver": "hoyer", "projection": "nnls", "min_count": 2, "repeats": 2}
    grid = flags(rank="2:4:2", sparseness="0.5,0.8", sparseness_h=0.4, reference="vsm")
    document = run_json("sweep", photos, *flags(**shared, neighbours=2, out=tmp_path), *grid)
    expected = {"ranks": [2, 4], "sparseness": [0.5, 0.8], "sparseness_h": [0.4]}
    expected |= {"methods": ["nmf", "nmfsc"], "references": ["vsm"]}
    assert_repeats(document["settings"], shared)
    assert part(document["settings"]["grid"], expected) == expected
    assert document["failures"] == []
    drawn = charts("curves-m2", "heat-map-m2", "precision-recall")
    assert files_in(tmp_path) >= {"sweep.csv", "cells.jsonl", *drawn}
    rows, results = rows_of(tmp_path / "sweep.csv"), document["results"]
    assert len(rows) == len(results) == 1 + 2 + 2 * 2
    assert rows[0].keys() >= RESULT and results[0].keys() >= RESULT
    assert [float(row["e_ns"]) for row in rows] == pytest.approx([row["e_ns"] for row in results])
    point = flags(method="nmfsc", rank=4, sparseness=0.8, sparseness_h=0.4, neighbours=2)
    (evaluated,) = run_json("evaluate", photos, *flags(**shared), *point)["results"]
    assert evaluated in results


def test_a_sweep_that_generates_keywords(photos, tmp_path):
    shared = {"terms": 24, "tau": 0.5, "cost": 2.0, "kernel": "rbf", "rarity": 0.5, "words": 2}
    shared |= {"threshold": 0.01, "split": "given", "variant": "printed"}
    grid = flags(method="kcca", rank=3, out=tmp_path)
    document = run_json("sweep", photos, *flags(**shared), *grid)
    assert_repeats(document["settings"], shared)
    expected = part(shared, names("tau kernel threshold variant")) | {"word_count": 2, "repeats": 1}
    assert part(document["results"][0], expected) == expected
    assert files_in(tmp_path) >= charts("curves-generated")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("inspect", "30 photos"),
        ("evaluate --terms 24 --repeats 1", "E_ns"),
        ("advise --terms 24 --highest 2", "Suggested rank"),
        ("advise --terms 24 --bases --rank 2", "stability"),
        ("compare --terms 24 --repeats 2 --a rank=2 --b rank=3", "E_ns"),
    ],
)
def test_without_json_the_answer_is_text_on_standard_output(photos, line, said):
    outcome = run(*line.split(), photos)
    assert outcome.status == 0
    assert said in outcome.out
