"""Keywords from names, in a planted space where each word has a direction of its own."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.zero_shot import with_new_words
from nmfexplorer.evaluation.evaluation import evaluate, fit_split, run_trial
from nmfexplorer.evaluation.learning import learning_curve
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.evaluation.study import make_study
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import examples, photos_of

WORDS, WIDTH = 20, 64
AUTO, TWO = AnnotationSettings(), Decision(words=2)
NAMES = np.eye(WORDS, WIDTH, dtype=np.float32)
KEYWORDS = np.random.default_rng(0).random((160, WORDS)).argsort(axis=1) < 2
NOISE = np.random.default_rng(1).normal(0, 0.25, (160, WIDTH))
VECTORS = unit_rows((KEYWORDS @ NAMES + NOISE).astype(np.float32))
SEEN = Observations(sparse.csc_array(np.abs(VECTORS.T)), VECTORS)


def lexicon(names=NAMES):
    return Lexicon.of(names, slice(0, WIDTH), VECTORS, np.zeros(WIDTH, np.float32), 30.0)


def study(names=NAMES, **splits):
    words = None if names is None else lexicon(names)
    settings = SplitSettings(repeats=3, **splits)
    return make_study(photos_of(KEYWORDS), SEEN, examples(SEEN, KEYWORDS).labels, settings, words)


def e_ns(data):
    return evaluate(data, AUTO, [TWO], Progress())[0].mean.e_ns


def scores(data):
    split = data.splits[0]
    model = fit_split(data, split, AUTO, Progress())
    return run_trial(data, split, model, Progress()).response.scores


def test_names_work_alone_and_help_few_photos():
    assert e_ns(study(train_size=0)) > 0.8
    without, closed = e_ns(study(None, train_size=8)), e_ns(study(train_size=8))
    assert without + 0.05 < closed < e_ns(study(train_size=8, open_vocabulary=True)) - 0.1


@pytest.mark.parametrize("names", [np.eye(WORDS, WIDTH, 30), np.roll(NAMES, 1, axis=0)])
def test_nonsense_and_misleading_names_do_no_harm(names):
    assert e_ns(study(names.astype(np.float32))) > e_ns(study(None)) - 0.02


@pytest.mark.parametrize("opened", [False, True])
def test_no_keyword_outside_the_training_sample_reaches_the_model(opened):
    data = study(train_size=8, open_vocabulary=opened)
    train = data.splits[0].train
    hidden = ~KEYWORDS
    hidden[train] = KEYWORDS[train]
    other = replace(data, labels=replace(data.labels, confirmed=hidden))
    np.testing.assert_array_equal(scores(data), scores(other))


def test_a_closed_model_is_not_told_the_other_names():
    data = study(train_size=4)
    unseen = ~KEYWORDS[data.splits[0].train].any(axis=0)
    renamed = study(np.where(unseen[:, None], -NAMES, NAMES), train_size=4)
    np.testing.assert_array_equal(scores(data), scores(renamed))
    assert np.isneginf(scores(data)[:, unseen]).all()


def test_samples_are_nested_in_the_training_half_and_leave_the_test_half():
    whole, more, few = (study(train_size=size).splits[1] for size in (None, 20, 5))
    assert len(few.train) == 5 and set(few.train) < set(more.train) < set(whole.train)
    np.testing.assert_array_equal(few.test, whole.test)
    with pytest.raises(InputError, match="only 80 photos"):
        study(train_size=81)


def test_the_learning_curve_agrees_with_evaluate_and_is_kept_under_the_names():
    store, methods = {}, [AUTO, AnnotationSettings("lsi")]

    def curve(data):
        found = learning_curve(data, methods, [0, 8], TWO, store, Progress()).results
        return {(r.settings.method, r.train_size, r.open_vocabulary): r.mean.e_ns for r in found}

    points = curve(study())
    assert list(points) == [
        ("auto", 0, True),
        ("auto", 8, True),
        ("auto", 8, False),
        ("lsi", 8, False),
    ]
    assert points["auto", 8, True] == e_ns(study(train_size=8, open_vocabulary=True))
    assert curve(study()) == points and len(store) == 4 * 3
    curve(study(-NAMES))
    assert len(store) == (4 + 3) * 3


def new_words(names, rejected=()):
    nothing = LabelMatrix.of([()] * len(VECTORS))
    words = [Keyword(f"word {number}") for number in range(len(names))]
    rejections = [["word 0"] * (photo in rejected) for photo in range(len(VECTORS))]
    labels = nothing.with_words(words, rejections)
    return with_new_words(Suggestions.none(nothing), labels, lexicon(names), SEEN, Decision())


def test_only_one_of_several_synonyms_is_offered():
    found = new_words(np.vstack([NAMES, unit_rows(NAMES + np.float32(0.01))]))
    first, second = np.hsplit(found.offered, 2)
    assert not (first & second).any()
    assert (first | second)[KEYWORDS].mean() > 0.8
    asked = [found.plausible(photo) for photo in range(len(VECTORS))]
    assert all(len(set(words % WORDS)) == len(words) for words in asked)
    assert sum(map(len, asked)) > found.offered.sum()


def test_rejections_lower_a_word_most_on_photos_like_the_rejected_ones():
    # The user means only one of the two things that this name fits.
    names = np.vstack([unit_rows(NAMES[:1] + NAMES[1:2]), NAMES[2:]])
    unwanted, wanted = (np.flatnonzero(KEYWORDS[:, a] & ~KEYWORDS[:, 1 - a]) for a in (0, 1))
    before, after = (new_words(names, each).confidences for each in ((), unwanted[:6]))
    kept = after[:, 0] / before[:, 0]
    assert kept[unwanted[6:]].mean() < kept[wanted].mean() - 0.03 < 1
    np.testing.assert_array_equal(after[:, 1:], before[:, 1:])
    np.testing.assert_allclose(before, expit(lexicon(names).logits(SEEN)))


def test_a_shortlist_keeps_the_words_that_fit():
    names = np.vstack([np.eye(30, WIDTH, 30, np.float32), NAMES])
    assert lexicon(names).shortlist(SEEN, WORDS).tolist() == list(range(30, 50))
