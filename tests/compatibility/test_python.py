"""The Python functions, as the manual of release 2 shows them."""

import pickle

import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import nmfexplorer
from nmfexplorer import NMF, InputError, annotate, discover, evaluate, open_collection
from tests.compatibility.support import (
    DEFAULTS,
    RESULT,
    UNTAGGED,
    flags,
    keywords_of,
    names,
    part,
    run_json,
)

each_function = pytest.mark.parametrize("function", [discover, annotate, evaluate])


@pytest.fixture(scope="module")
def collection(photos):
    return open_collection(photos)


def comparable(result):
    return result.H.tolist() if hasattr(result, "H") else result


def test_the_names():
    public = names("NMF InputError annotate discover evaluate open_collection")
    assert set(nmfexplorer.__all__) >= public and set(dir(nmfexplorer)) >= public
    assert issubclass(InputError, ValueError)
    assert not hasattr(nmfexplorer, "magic")


def test_a_collection(collection, photos):
    expected = keywords_of(run_json("inspect", photos))
    assert (collection.paths, collection.keywords) == (list(expected), expected)
    assert (len(collection), collection.skipped) == (30, {})
    assert "30 photos" in repr(collection)
    assert open_collection(path=str(photos)).paths == collection.paths


def test_where_keywords_come_from(photos, tmp_path, monkeypatch):
    (tmp_path / "mine.csv").write_text("image,keywords\nbeach/01.png,one;two\n")
    (tmp_path / "clean.csv").write_text("written,keywords\none,uno\ntwo,\n")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    opened = open_collection(
        photos, labels="~/mine.csv", aliases=tmp_path / "clean.csv", folder_keywords=True
    )
    assert set(opened.keywords["beach/01.png"]) == {"uno", "beach"}


def test_problems_are_warnings_and_mistakes_are_errors(own):
    (own / "new/broken.jpg").write_bytes(b"not a photo")
    with pytest.warns(UserWarning, match=r"broken\.jpg"):
        opened = open_collection(own / "new")
    assert list(opened.skipped) == ["broken.jpg"] and opened.skipped["broken.jpg"]
    with pytest.raises(InputError, match="keyword"):
        annotate(opened)
    with pytest.raises(InputError, match="no-such-folder"):
        open_collection(own / "no-such-folder")


def test_discover(collection, photos, tmp_path):
    bases = discover(photos=collection, terms=24, rank=3)
    assert (len(bases), bases.W.shape, bases.H.shape) == (3, (24, 3), (3, 30))
    assert "3 bases" in repr(bases)
    assert isinstance(bases.montage(1), Image.Image)
    assert bases.montage(basis=3).tobytes() != bases.montage(1).tobytes()
    for number in (0, 4):
        with pytest.raises(InputError):
            bases.montage(number)
    document = run_json("discover", photos, *flags(terms=24, rank=3, out=tmp_path))
    assert bases.H.sum(axis=1) == pytest.approx([basis["weight"] for basis in document["bases"]])
    assert bases.overlap() == document["overlap"]
    bases.W[:] = bases.H[:] = 0
    again = discover(collection, terms=24, rank=3)
    assert again.W.any() and again.H.any()


def test_method_names_the_discovery_method(collection):
    def bases(**settings):
        return discover(collection, terms=24, rank=3, segmentations="single", **settings).W

    assert not np.allclose(bases(method="nmf"), bases())
    W = bases(method="nmfsc", sparseness=0.6)
    assert hoyer(W.T) == pytest.approx(0.6, abs=0.01)


def test_annotate(collection, photos, tmp_path):
    tagged = annotate(photos=collection, terms=24, words=2)
    assert list(tagged) == UNTAGGED
    document = run_json("annotate", photos, *flags(terms=24, words=2, out=tmp_path / "tags.csv"))
    for image in document["images"]:
        pairs = list(zip(image["keywords"], image["confidences"], strict=True))
        assert tagged[image["path"]] == pairs and len(pairs) == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"features": "sift", "terms": 8, "method": "vsm", "weighting": "none", "split": "given"},
        {"method": "nmfsc", "rank": 3, "sparseness": 0.5, "sparseness_h": 0.4, "solver": "hoyer"}
        | {"projection": "nnls", "seed": 3, "min_count": 2, "neighbours": 2},
        {"method": "kcca", "variant": "printed", "tau": 0.5, "kernel": "rbf", "words": "truth"},
        {"method": "mmr", "cost": 2, "threshold": 0.1},
        {"rarity": 1},
    ],
)
def test_evaluate_gives_the_rows_of_the_command(collection, photos, settings):
    settings = {"terms": 24, "repeats": 2} | settings
    rows = evaluate(photos=collection, **settings)
    assert rows == run_json("evaluate", photos, *flags(**settings))["results"]
    assert rows[0].keys() >= RESULT


@pytest.mark.parametrize(
    ("neighbours", "expected"),
    [
        (None, [1, 2, 3]),
        (2, [2]),
        (np.int64(2), [2]),
        ([1, 3], [1, 3]),
        ((1, 3), [1, 3]),
        (range(1, 3), [1, 2]),
        (np.array([1, 3]), [1, 3]),
    ],
)
def test_neighbours_are_a_number_or_a_sequence(collection, neighbours, expected):
    rows = evaluate(collection, terms=24, method="vsm", repeats=1, neighbours=neighbours)
    assert [row["neighbours"] for row in rows] == expected


@each_function
def test_a_path_serves_as_a_collection_and_every_default_may_be_spelt_out(
    collection, photos, function
):
    small = {"terms": 24, "rank": 3, "repeats": 1}
    expected = comparable(function(collection, **small))
    assert comparable(function(photos, **small)) == expected
    assert comparable(function(str(photos), **DEFAULTS | small)) == expected


@pytest.mark.parametrize(
    ("function", "unused"),
    [
        (discover, {"variant": "printed", "projection": "nnls", "tau": 0.3, "cost": 2}),
        (discover, {"kernel": "rbf", "rarity": 0.5, "neighbours": 2, "min_count": 2}),
        (discover, {"words": "truth", "threshold": 0.5, "split": "folder", "repeats": 3}),
        (annotate, {"segmentations": "single", "split": "given", "repeats": 3}),
        (annotate, {"sparseness": 0.5, "solver": "hoyer", "tau": 0.3, "variant": "printed"}),
        (evaluate, {"segmentations": "single", "cost": 2, "kernel": "rbf"}),
    ],
)
def test_a_setting_of_no_use_to_a_function_changes_nothing(collection, function, unused):
    small = {"terms": 24, "rank": 3, "repeats": 1}
    expected = comparable(function(collection, **small))
    assert comparable(function(collection, **small | unused)) == expected


@each_function
def test_numpy_scalars_and_whole_numbers_for_fractions(collection, function):
    plain = {"terms": 24, "rank": 3, "repeats": 1, "weighting": "none", "tau": 0.5, "rarity": 1.0}
    other = {"terms": np.int64(24), "rank": np.int32(3), "repeats": np.uint8(1), "rarity": 1}
    other |= {"weighting": np.str_("none"), "tau": np.float32(0.5)}
    assert comparable(function(collection, **other)) == comparable(function(collection, **plain))


@each_function
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("magic", 1, "magic"),
        ("rank", "3", "rank"),
        ("rank", 3.0, "rank"),
        ("rank", True, "rank"),
        ("rank", 0, "rank"),
        ("seed", None, "seed"),
        ("sparseness", "0.5", "sparseness"),
        ("sparseness", 1.5, "0 (and|to) 1"),
        ("features", ["sift"], "features"),
        ("method", "magic", "magic"),
        ("words", "magic", "magic"),
        ("neighbours", 1.5, "neighbours"),
        ("neighbours", 31, "neighbours"),
        ("tau", 2, "2"),
    ],
)
def test_an_unknown_or_mistyped_setting_is_an_input_error(collection, function, name, value, cause):
    with pytest.raises(InputError, match=cause):
        function(collection, **{name: value})


def hoyer(rows):
    root = np.sqrt(rows.shape[1])
    return (root - rows.sum(axis=1) / np.linalg.norm(rows, axis=1)) / (root - 1)


@pytest.fixture(scope="module")
def X():
    random = np.random.default_rng(0)
    return random.random((20, 3)) ** 3 @ random.random((3, 12)) ** 3


def test_the_estimators_parameters():
    defaults = dict.fromkeys(
        names("n_components sparseness_components sparseness_weights max_iter tol random_state")
    ) | {"solver": "hals"}
    assert part(NMF().get_params(), defaults) == defaults
    assert clone(NMF(3).set_params(tol=0.1)).get_params() == NMF(3, tol=0.1).get_params()


@pytest.mark.parametrize(
    "solver", ["hals", "projected-gradient", "hoyer", "multiplicative", "multiplicative-kl"]
)
def test_the_estimator_factorises(X, solver):
    model = NMF(n_components=3, solver=solver, random_state=0)
    weights = model.fit_transform(X)
    assert (weights.shape, model.components_.shape) == ((20, 3), (3, 12))
    assert (model.n_components_, model.n_features_in_) == (3, 12)
    assert model.errors_.shape == (model.n_iter_,)
    assert np.linalg.norm(model.components_, axis=1) == pytest.approx(1)
    assert model.transform(X) == pytest.approx(weights)
    error = np.linalg.norm(X - model.inverse_transform(weights))
    assert error < 0.1 * np.linalg.norm(X) and weights.min() >= 0
    if solver != "multiplicative-kl":
        assert model.reconstruction_err_ == pytest.approx(error, abs=1e-4)
    assert list(model.get_feature_names_out()) == ["nmf0", "nmf1", "nmf2"]


def test_the_estimator_constrains_sparseness(X):
    model = NMF(3, sparseness_components=0.6, sparseness_weights=0.4, random_state=0)
    assert hoyer(model.fit_transform(X).T) == pytest.approx(0.4, abs=0.01)
    assert hoyer(model.components_) == pytest.approx(0.6, abs=0.01)


def test_the_estimator_takes_sparse_rows_and_keeps_float32(X):
    model = NMF(3, max_iter=7, tol=0, random_state=0)
    assert model.fit(X, y=None) is model and model.n_iter_ == 7
    assert clone(model).fit(sparse.csr_array(X)).components_ == pytest.approx(
        model.components_, abs=1e-4
    )
    assert clone(model).fit_transform(X.astype(np.float32)).dtype == np.float32
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(X), model.transform(X))
    assert NMF(max_iter=2, random_state=np.random.RandomState(0)).fit(X).n_components_ == 12


def test_the_estimator_refuses_mistakes(X):
    with pytest.raises(NotFittedError):
        NMF(3).transform(X)
    with pytest.raises(ValueError, match="Negative"):
        NMF(3).fit(-X)
    for model in (
        NMF(13),
        NMF(3, solver="magic"),
        NMF(3, sparseness_weights=2),
        NMF(3, solver="multiplicative", sparseness_components=0.5),
    ):
        with pytest.raises(InputError):
            model.fit(X)
