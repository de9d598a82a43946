"""What every method must do, whichever file it comes from."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.scores import score
from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision
from nmfexplorer.annotation.training import train
from nmfexplorer.evaluation.evaluation import fit_split, run_trial
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import examples, photos_of, planted

every_variant = pytest.mark.parametrize(
    "settings",
    [
        pytest.param(
            AnnotationSettings(name, weighting="tfidf", variant=variant), id=f"{name}-{variant}"
        )
        for name, method in ANNOTATORS.items()
        for variant in next((p.choices for p in method.parameters if p.name == "variant"), [None])
    ],
)
BOTH_WAYS = (Decision(neighbours=1), Decision(words=2))


@every_variant
def test_learns_planted_keywords_both_ways(settings):
    observations, keywords = planted(photos=160)
    seen, unseen = np.arange(100), np.arange(100, 160)
    settings = settings.using(rank=8, weighting=AnnotationSettings().weighting)
    model = train(examples(observations.take(seen), keywords[seen]), settings, Progress())
    response = model.respond(observations.take(unseen), Progress())
    for decision in BOTH_WAYS:
        e_ns = score(decide(response, model.keywords, decision), keywords[unseen]).e_ns
        assert abs(e_ns) < 0.2 if settings.method in ("random", "prior") else e_ns > 0.5


@every_variant
def test_changing_test_keywords_changes_no_prediction(settings):
    observations, keywords = planted()
    photos = photos_of(keywords)
    lists = [photo.keywords for photo in photos]

    def predictions():
        study = make_study(photos, observations, LabelMatrix.of(lists), SplitSettings(repeats=1))
        (split,) = study.splits
        trial = run_trial(study, split, fit_split(study, split, settings, Progress()), Progress())
        named = [
            [(study.labels.words[word], sure) for word, sure in trial.predict(way).ranked(row)]
            for way in (*BOTH_WAYS, Decision(words=50), Decision())
            for row in range(len(split.test))
        ]
        return split, named

    split, before = predictions()
    for photo in split.test:
        lists[photo] = ("a new word", "word 7", f"word 3 and {photo}")
    assert predictions()[1] == before


@every_variant
@pytest.mark.parametrize("counts", [np.zeros((5, 4)), np.ones((5, 4)), np.ones((1, 1)), np.eye(3)])
def test_empty_identical_and_single_photos_give_finite_answers(settings, counts):
    observations = Observations(sparse.csc_array(counts.astype(np.float32)), counts.T.astype("f4"))
    keywords = np.arange(len(observations))[:, None] % 2 == np.arange(2)
    model = train(examples(observations, keywords), settings, Progress())
    response = model.respond(observations, Progress())
    assert np.isfinite(response.similarities).all()
    for decision in (Decision(), Decision(neighbours=9), Decision(words=9)):
        prediction = decide(response, keywords, decision)
        assert np.isfinite([*score(prediction, keywords), *prediction.confidences.flat]).all()


@every_variant
def test_no_queries_give_no_predictions(settings):
    observations, keywords = planted(photos=20)
    model = train(examples(observations, keywords), settings, Progress())
    response = model.respond(observations.take(np.arange(0)), Progress())
    for decision in (Decision(), *BOTH_WAYS):
        assert decide(response, keywords, decision).chosen.shape == (0, 8)


@every_variant
def test_can_be_cancelled(settings):
    observations, keywords = planted()
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        train(examples(observations, keywords), settings, progress).respond(observations, progress)


def test_resolving_fills_defaults_and_forgets_what_a_method_ignores():
    assert AnnotationSettings("nmfsc").resolve(500, 30) == AnnotationSettings(
        "nmfsc", rank=30, sparseness=0.8, projection="pinv"
    )
    assert AnnotationSettings("nmfsc", sparseness_h=0.5).resolve(500, 300).sparseness is None
    assert AnnotationSettings("vsm", rank=999, tau=0.9).resolve(5, 5) == AnnotationSettings("vsm")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "Choose auto"),
        ({"method": "lsi", "rank": 31}, "30 or less"),
        ({"method": "kcca", "variant": "bias"}, "regression, printed"),
        ({"method": "nmfsc", "solver": "multiplicative"}, "cannot constrain"),
        ({"tau": float("nan")}, "tau must be a number from 0 to 1"),
        ({"cost": 0}, "cost must be a number of at least"),
        ({"kernel": "cubic"}, "linear, rbf"),
    ],
)
def test_bad_settings_are_refused_with_the_remedy(settings, message):
    with pytest.raises(InputError, match=message):
        Settings().with_options(settings, "annotation").annotation.resolve(500, 30)


def test_training_needs_a_keyword():
    observations, keywords = planted()
    with pytest.raises(InputError, match="No training photo has a keyword"):
        train(examples(observations, keywords & False), AnnotationSettings("vsm"), Progress())


def test_listing_the_methods_loads_no_heavy_library():
    script = (
        "import sys; from nmfexplorer.annotation.settings import ANNOTATORS;"
        "print(*ANNOTATORS, *sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "kcca" in loaded
    assert not {"scipy", "numba", "sklearn", "cv2"} & set(loaded)
