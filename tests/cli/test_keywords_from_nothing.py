"""Suggesting and evaluating with words, through the commands and Python."""

import csv
import shutil

import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.annotation.settings import ANNOTATORS
from tests.support import text_space
from tests.support.cli import run, run_json

PAINT = "--features", "paint"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    (tmp_path / "words.txt").write_text("grass\ntomato\n", "utf-16")
    return text_space.painted_folder(tmp_path / "photos")


@pytest.fixture
def tagged(folder):
    rows = []
    for file in sorted(folder.glob("*.png")):
        colours = [colour for _, colour in Image.open(file).getcolors()]
        words = [w for w in ("grass", "tomato", "blue") if text_space.LOOKS[w][0] in colours]
        rows.append(f"{file.name},{';'.join(words)}")
    (folder / "labels.csv").write_text("\n".join(["image,keywords", *rows]))
    return folder


def annotate(folder, *options):
    document = run_json("annotate", folder, "--out", folder.parent / "out.csv", *options)
    return {image["path"]: image["keywords"] for image in document["images"]}


def having(found, word):
    return {path for path, words in found.items() if word in words}


def test_the_built_in_list_serves_until_there_is_ones_own(folder):
    built_in = annotate(folder, *PAINT)
    own = annotate(folder, *PAINT, "--keywords", folder.parent / "words.txt", "--threshold", 0.1)
    assert len(having(own, "grass")) == 8 and having(own, "grass") == having(built_in, "grass")
    assert {word for words in own.values() for word in words} == {"grass", "tomato"}
    assert max(map(len, built_in.values())) <= 4


@pytest.mark.parametrize("keywords", [None, ["grass", "tomato"]])
@pytest.mark.filterwarnings("ignore:.*unsure")
def test_the_first_tag_leaves_the_other_suggestions(folder, keywords):
    photos = nmfexplorer.open_collection(folder)

    def suggested():
        found = nmfexplorer.annotate(photos, features="paint", keywords=keywords)
        return {path: [word for word, fit in words if fit > 0.1] for path, words in found.items()}

    grass = having(suggested(), "grass")
    photos.tag(first := min(having(suggested(), "tomato") - grass), add="Gran")
    assert len(grass) == 8 and having(suggested(), "grass") == grass and first not in suggested()


def test_a_word_that_no_photo_has_gets_no_probability(folder):
    photos, out = nmfexplorer.open_collection(folder), folder.parent / "out.csv"
    photos.tag("00.png", add="Gran")
    photos.save(project := folder.parent / "first.nmfx")
    run("annotate", project, *PAINT, "--out", out, "--save", model := folder.parent / "model.nmfx")
    run(
        "export",
        model,
        "--format",
        "csv",
        "--accept",
        0.001,
        "--out",
        kept := out.with_stem("kept"),
    )
    for row in csv.DictReader(out.read_text("utf-8-sig").splitlines()):
        pairs = zip(row["keywords"].split(";"), row["confidences"].split(";"), strict=False)
        assert all(bool(confidence) == (word == "Gran") for word, confidence in pairs)
    rows = list(csv.DictReader(kept.read_text("utf-8-sig").splitlines()))
    assert {row["keywords"] for row in rows if row["source"] == "confirmed"} == {"Gran"}
    assert any("grass" in row["keywords"] for row in rows)


def test_a_saved_model_keeps_its_list_and_takes_another(tagged):
    model, words = tagged.parent / "model.nmfx", tagged.parent / "words.txt"
    words.write_text("grey")
    annotate(tagged, *PAINT, "--keywords", words, "--save", model)
    other = text_space.painted_folder(tagged.parent / "other")
    tagged.rename(tagged.with_name("gone"))
    found = annotate(other, "--model", model, "--words", 4)
    assert all(set(each) == {"grass", "tomato", "blue", "grey"} for each in found.values())
    words.write_text("sky")
    assert "sky" in annotate(other, "--model", model, "--words", 4, "--keywords", words)["00.png"]


def test_a_model_with_no_tagged_photo(folder):
    model = folder.parent / "model.nmfx"
    found = annotate(folder, *PAINT, "--keywords", folder.parent / "words.txt", "--save", model)
    assert annotate(folder, "--model", model) == found


def test_what_needs_words_says_so(tagged):
    words, out = tagged.parent / "words.txt", tagged.parent / "out.csv"
    for arguments in (
        ("annotate", tagged, "--keywords", words, "--out", out),
        ("evaluate", tagged, "--train-size", 0),
        ("evaluate", tagged, *PAINT, "--train-size", 0, "--method", "lsi"),
    ):
        outcome = run(*arguments)
        assert outcome.status == 2 and "--features siglip2" in outcome.err
    with pytest.raises(nmfexplorer.InputError, match="20,000"):
        nmfexplorer.annotate(tagged, features="paint", keywords=map(str, range(20_001)))


def test_evaluate_open_and_from_nothing(tagged):
    shared = "evaluate", tagged, *PAINT, "--repeats", 2, "--words", "truth"
    (nothing,) = run_json(*shared, "--train-size", 0)["results"]
    (closed,) = run_json(*shared, "--train-size", 1)["results"]
    (opened,) = run_json(*shared, "--train-size", 1, "--open-vocabulary")["results"]
    assert nothing["e_ns"] == 1 and nothing["open_vocabulary"] and not closed["open_vocabulary"]
    assert opened["e_ns"] > closed["e_ns"]
    settings = {"features": "paint", "repeats": 2, "words": "truth", "train_size": 1}
    assert nmfexplorer.evaluate(tagged, open_vocabulary=True, **settings) == [opened]


def test_every_method_has_a_learning_curve(tagged):
    out, methods = tagged.parent / "curve.csv", ",".join(ANNOTATORS)
    options = "--repeats", 1, "--train-size", "1,5", "--method", methods, "--out", out
    outcome = run("curve", tagged, *PAINT, *options)
    assert outcome.status == 0 and "Automatic, open" in outcome.out and "failed" not in outcome.err
    with out.open(encoding="utf-8-sig") as stream:
        points = {(row["method"], row["train_size"]) for row in csv.DictReader(stream)}
    assert points == {(method, size) for method in ANNOTATORS for size in "15"}


def test_the_real_model_tags_an_untagged_folder(data, tmp_path):
    for album in ("football", "cherries"):
        for number, file in enumerate(sorted((data / "washington" / album).glob("*.jpg"))[5:8]):
            shutil.copyfile(file, tmp_path / f"{album}{number}.jpg")
    (words := tmp_path / "words.txt").write_text("stadium\ncherry tree\nkitchen")
    options = "--features", "siglip2", "--keywords", words, "--words", 1
    document = run_json("annotate", tmp_path, *options, "--out", tmp_path / "out.csv")
    found = [image["keywords"] for image in document["images"]]
    assert found == [["cherry tree"]] * 3 + [["stadium"]] * 3
