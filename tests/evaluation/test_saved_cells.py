"""Sweep cells that release 1 saved are found again. A change of `cells.VERSION` ends that."""

import shutil

import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation import cells
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.evaluation.sweep import sweep
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.session import Session
from tests.compatibility.support import RELEASE_1
from tests.support.studies import photos_of

#: As release 1 (a053d5b) computed them for `study`: key → method, its settings, the decision.
KEYS = {
    "a9ef838f2951cc26ce8f70b66040082f": ("auto", {}, {"words": 2}),
    "7851815d0d75e0557a7b70486064e9f1": ("nmf", {}, {"words": 2}),
    "4e2c1dfc6e139b8048b1314643bd01ff": ("nmfsc", {}, {"words": 2}),
    "ab3718bf05bb0113c0094240a01732d6": ("vsm", {}, {"words": 2}),
    "f1fa6e9a4fbecf7e58117b509b6229ef": ("lsi", {}, {"words": 2}),
    "da64721781c5abe7567d426ecc67c29c": ("kcca", {}, {"words": 2}),
    "2160fae78e7cd0ba27bd354b166adc94": ("mmr", {}, {"words": 2}),
    "273e765af3d9dd367b1dc37ea4ce1e76": ("prior", {}, {"words": 2}),
    "ee88cf3a01cb0072ac62b7a5b54a881c": ("random", {}, {"words": 2}),
    "08bb4a37344c0c822d047bf1590fb6be": (
        "auto",
        {"rarity": 0.5, "weighting": "none"},
        {"threshold": 0.25},
    ),
    "66c8947bda564b3038b224313b62818b": (
        "nmf",
        {"rank": 2, "solver": "multiplicative", "projection": "nnls"},
        {"neighbours": 3},
    ),
    "1556ace152b60c45474005bccf3bb2fa": (
        "nmfsc",
        {"sparseness": 0.6, "sparseness_h": 0.4},
        {"neighbours": 1},
    ),
    "fb31ffec86ae222e9f188ec797348ac8": (
        "nmfsc",
        {"sparseness_h": 0.4, "solver": "hoyer"},
        {"words": 1},
    ),
    "1a11848008720de71f54402635f1daf4": (
        "vsm",
        {"weighting": "tfidf", "rank": 3, "tau": 0.9},
        {"words": "truth"},
    ),
    "3e6a1503dc72d18aa59b8f64b1c4ff3c": ("lsi", {"variant": "whitened", "seed": 3}, {"words": 1}),
    "8b480848e82eb43bdb32e9c6d4981a4b": (
        "kcca",
        {"variant": "printed", "tau": 1.0, "kernel": "rbf"},
        {"words": 1},
    ),
    "0e91174a3b329e90a9ce26676db6deca": (
        "mmr",
        {"variant": "bias", "cost": 2.0},
        {"words": 2, "threshold": 0.0},
    ),
    "dd674990199b54f19a05702fb34d7ce8": ("prior", {"seed": 3}, {}),
    "fd5ef922a2f68b4ea0eb34f9f58ac3bc": ("random", {"seed": 3}, {"words": 1}),
}


@pytest.fixture(scope="module")
def study():
    counts = (np.arange(96).reshape(8, 12) ** 2 % 7).astype(np.float32)
    photos = photos_of(np.arange(12)[:, None] % np.array([1, 2, 3]) == 0)
    labels = LabelMatrix.of([photo.keywords for photo in photos])
    observations = Observations(sparse.csc_array(counts), counts.T / 8)
    return make_study(photos, observations, labels, SplitSettings(repeats=1))


@pytest.fixture(autouse=True)
def _no_fits(monkeypatch):
    monkeypatch.setattr(cells, "score_split", lambda *_: pytest.fail("a saved cell was run again"))


@pytest.mark.parametrize("key", KEYS)
def test_each_method_finds_its_own_cell(study, key):
    method, settings, decision = KEYS[key]
    store = {each: (float(each == key),) * 9 for each in KEYS}
    point = AnnotationSettings(method, **settings)
    (result,) = sweep(study, [point], [Decision(**decision)], store, Progress()).results
    assert result.mean.e_ns == 1


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_runs_of_a_saved_project_are_scored_from_its_cells(tmp_path, number):
    saved = shutil.copytree(RELEASE_1, tmp_path / "release-1")
    session, scored = Session.open(saved / "archive.nmfx", Progress()), []
    run = session.project.runs[number]
    session.results.experiments.score_runs([run.settings])(Progress(on_partial=scored.append))
    assert [each.scores for each in scored if hasattr(each, "scores")] == [run.scores]
