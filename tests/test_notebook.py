"""Research from Python: the matrices, one's own features and classifiers, and the notebook."""

import csv
import io
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from tqdm import tqdm

import nmfexplorer
from nmfexplorer import InputError, annotate, discover, evaluate, explain, sweep
from nmfexplorer.api import progress
from tests.support.cli import run_json
from tests.support.collections import synthetic_folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("scenes") / "scenes", 24)


@pytest.fixture(scope="module")
def photos(folder):
    return nmfexplorer.open_collection(folder)


def layout(image):
    return np.asarray(image.resize((3, 3))).ravel() / 255 - 0.5


@pytest.fixture(scope="module")
def X(photos, folder):
    images = (Image.open(io.BytesIO((folder / path).read_bytes())) for path in photos.paths)
    return np.array([layout(image) for image in images], np.float32)


def test_bases_give_what_the_window_and_the_command_show(photos, folder, tmp_path):
    bases = discover(photos, rank=4, terms=24)
    options = "--rank", 4, "--terms", 24, "--out", tmp_path, "--label-maps"
    listed = run_json("discover", folder, *options)["bases"][0]["photos"]
    assert np.linalg.norm(bases.V - bases.W @ bases.H) < 0.8 * np.linalg.norm(bases.V)
    segments = bases.segments(1)
    assert [each.path for each in segments][: len(listed)] == listed
    assert [each.score for each in segments] == sorted((s.score for s in segments), reverse=True)
    best = segments[0]
    labels = bases.label_map(folder / best.path)
    with Image.open(tmp_path / "maps" / f"{best.path}.png") as written:
        assert np.array_equal(labels, written)
    assert best.mask.shape == labels.shape and (labels[best.mask] == 1).mean() > 0.5
    exported = COCO(tmp_path / "segments.json")
    assert np.array_equal(best.mask, exported.annToMask(exported.dataset["annotations"][0]))
    for mistake in (lambda: bases.segments(0), lambda: bases.label_map("absent.jpg")):
        with pytest.raises(InputError):
            mistake()


def test_without_positions_a_montage_shows_the_top_photos(photos, X):
    bases = discover(photos, features=X + 0.5, rank=3)
    assert np.allclose(bases.V, X.T + 0.5) and bases.segments(1) == []
    top = photos.paths[np.argmax(bases.H[0] / bases.H.sum(axis=0))]
    with Image.open(photos._session.collection.root / top) as image:
        left = (image.width - image.height) // 2
        square = image.crop((left, 0, left + image.height, image.height))
    tile = bases.montage(1).crop((4, 4, 164, 164))
    assert np.abs(layout(tile) - layout(square)).max() < 0.03
    with pytest.raises(InputError, match="does not say where"):
        bases.label_map(top)


def test_own_features_find_the_neighbours_of_their_cosines(photos, X):
    rows = evaluate(photos, features=X, method="vsm", neighbours=1, repeats=2)
    assert rows.splits == evaluate(photos, method="prior", terms=24, repeats=2).splits
    for number, (train, test) in enumerate(rows.splits, 1):
        ours, theirs = (X[[photos.paths.index(path) for path in side]] for side in (test, train))
        nearest = [photos.keywords[train[at]] for at in cosine_similarity(ours, theirs).argmax(1)]
        found = rows.predictions(number)
        assert [{word for word, _ in found[path]} for path in test] == list(map(set, nearest))
    for same in (layout, X.tolist(), sparse.csr_array(X)):
        again = evaluate(photos, features=same, method="vsm", neighbours=1, repeats=2)
        assert again[0]["e_ns"] == rows[0]["e_ns"]
    assert np.mean([each["e_ns"] for each in rows.split_scores]) == pytest.approx(rows[0]["e_ns"])
    assert pickle.loads(pickle.dumps(rows)) == rows


@pytest.mark.parametrize("method", ["auto", "lsi", "kcca", "mmr"])
def test_negative_values_in_any_unit_suit_the_methods_without_nmf(photos, X, method):
    def e_ns(features, name):
        return evaluate(photos, features=features, method=name, words=3, repeats=2)[0]["e_ns"]

    assert (
        e_ns(X, method) == pytest.approx(e_ns(X / 4096, method))
        and e_ns(X, method) > e_ns(X, "random") + 0.1
    )


@pytest.mark.filterwarnings("ignore:Label .* is present in all")
@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(3),
        OneVsRestClassifier(LogisticRegression(C=100)),
        RidgeClassifier(0.1),
        RandomForestClassifier(5, random_state=0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_classifier_predicts_as_in_scikit_learn(photos, X, estimator):
    rows = evaluate(photos, features=X, method=estimator, repeats=2)
    assert not hasattr(estimator, "n_features_in_") and len(rows) == 1
    assert rows[0]["method"] == type(estimator).__name__
    for number, (train, test) in enumerate(rows.splits, 1):
        ours, theirs = (X[[photos.paths.index(path) for path in side]] for side in (test, train))
        words = MultiLabelBinarizer()
        estimator.fit(theirs, words.fit_transform([photos.keywords[path] for path in train]))
        expected, found = words.inverse_transform(estimator.predict(ours)), rows.predictions(number)
        assert [{word for word, _ in found[path]} for path in test] == list(map(set, expected))
        both = words.fit_transform([*(photos.keywords[path] for path in test), *expected])
        recall = recall_score(*np.split(both, 2), average="samples")
        assert rows.split_scores[number - 1]["recall"] == pytest.approx(recall)


def test_a_classifier_annotates_from_the_built_in_features_and_is_seeded(photos):
    first, again, other = (
        annotate(photos, method=RandomForestClassifier(trees), terms=24, words=2)
        for trees in (3, 3, 7)
    )
    assert first and first == again != other and {len(words) for words in first.values()} == {2}
    path, ((word, _), _) = next(iter(first.items()))
    why = explain(photos, path, word, method=RandomForestClassifier(3), terms=24, words=2)
    assert why["given"] and "RandomForestClassifier gives no reason" in why["verdict"]


def spoilt(X):
    X = X.copy()
    X[3, 0] = np.nan
    return X


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda p, X: evaluate(p, features=X, method="nmfsc"), "Sparse NMF .* negative"),
        (lambda p, X: evaluate(p, features=X, method="vsm", weighting="sqrt"), "sqrt .* negative"),
        (lambda p, X: discover(p, features=X), "negative"),
        (lambda p, X: sweep(p, features=X), "negative"),
        (lambda p, X: evaluate(p, features=X.T), r"shape \(27, 24\)"),
        (lambda p, X: evaluate(p, features=spoilt(X)), r"features of .*\.jpg hold missing"),
        (lambda p, X: evaluate(p, features=X.astype(float) * 1e300), "infinite"),
        (lambda p, X: evaluate(p, features=0 * X), "all zero"),
        (lambda p, X: evaluate(p, features=np.ravel), "50,000|one vector"),
        (lambda p, X: evaluate(p, features=lambda image: None), "returns numbers"),
        (
            lambda p, X: evaluate(p, features=lambda i: [1] * (1 + i.getpixel((0, 0))[0])),
            "same len",
        ),
        (lambda p, X: evaluate(p, features=X, method=LogisticRegression()), "OneVsRest"),
        (lambda p, X: evaluate(p, features=X, method=LogisticRegression), "instance"),
        (lambda p, X: evaluate(p, features=X, repeats=2).predictions(3), "no split 3"),
        (lambda p, X: sweep(p, rank=[2.5]), "whole numbers"),
    ],
)
def test_a_mistake_names_its_cause(photos, X, mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake(photos, X)


def test_a_sweep_gives_the_rows_of_its_table(photos, folder, tmp_path):
    options = {"terms": 24, "repeats": 2, "neighbours": 2}
    references = ["vsm", KNeighborsClassifier(3)]
    sparseness = np.arange(0.5, 0.75, 0.1)[::2]
    rows = sweep(
        photos, rank=range(2, 5, 2), sparseness=sparseness, reference=references, **options
    )
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    flags += ["--rank", "2,4", "--sparseness", "0.5,0.7", "--reference", "vsm", "--out", tmp_path]
    assert rows[:-1] == run_json("sweep", folder, *flags)["results"]
    with (tmp_path / "sweep.csv").open(newline="") as table:
        assert {frozenset(line) for line in csv.DictReader(table)} == set(map(frozenset, rows))
    assert (rows[-1]["method"], rows[-1]["neighbours"]) == ("KNeighborsClassifier", 2)
    by_vsm = rows.predictions(row=0)
    rows.reverse()
    assert rows.predictions(row=-1) == by_vsm != rows.predictions(row=1)


def test_the_commands_explain_and_list_errors_as_python_does(photos, folder):
    rows = evaluate(photos, method="lsi", rank=4, terms=24, neighbours=2, repeats=2)
    flags = "--method", "lsi", "--rank", 4, "--terms", 24, "--neighbours", 2, "--only-split", 2
    path, ((word, share), *_) = next(iter(rows.predictions(2).items()))
    why = rows.explain(path, word, 2)
    assert why["sums"][0]["total"] == pytest.approx(share)
    assert why["sums"][0]["parts"][0]["photo"] in rows.splits[1].train
    assert run_json("explain", folder, path, word, *flags).items() >= why.items()
    assert run_json("errors", folder, *flags).items() >= rows.errors(2).items()


def test_names_stay_text_in_a_notebook(folder):
    photos = nmfexplorer.open_collection(folder)
    photos.tag(photos.paths[0], add='<b>"R&D"</b>')
    page = photos._repr_html_()
    assert page.count("<img") == 12 and "&lt;b&gt;&quot;R&amp;D" in page and '<b>"R' not in page


def test_a_long_call_shows_progress_in_a_notebook_and_not_in_a_pipe(photos, monkeypatch, capsys):
    monkeypatch.setattr(
        progress, "tqdm", lambda **given: tqdm(**given | {"delay": 0, "mininterval": 0})
    )
    for in_notebook in (False, True):
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        if in_notebook:
            monkeypatch.setitem(sys.modules, "ipykernel", sys)
        evaluate(photos, features=layout, method="vsm", repeats=1)
        assert ("Describing photos" in capsys.readouterr().err) == in_notebook


def test_the_example_notebook_runs(folder, tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(Path(__file__).parents[1] / "docs" / "example.ipynb", 4)
    (parameters,) = (cell for cell in notebook.cells if cell.metadata.get("tags"))
    parameters.source = f"FOLDER, RANK, REPEATS = {str(folder)!r}, 4, 2"
    NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    drawn = [output.get("data", {}) for output in outputs]
    assert [each["text/html"].count("<img") for each in drawn if "text/html" in each] == [12, 4]
    assert sum("image/png" in each for each in drawn) == 2
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Our classifier: E_ns 0." in printed and "Given: " in printed and "Basis " in printed
