import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Prediction, Response
from nmfexplorer.annotation.scores import photo_scores, score
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.runtime.errors import InputError

KEYWORDS = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 0]], bool)
NEIGHBOURS = np.array([[1, 0, 2]])
SCORES = np.array([[0.2, 0.9, 0.5, -0.1, -np.inf]])


def words(decision, true_counts=None, **response):
    prediction = decide(Response(NEIGHBOURS, **response), KEYWORDS, decision, true_counts)
    return [word for word, _ in prediction.ranked(0)]


def test_propagation_is_the_union_with_shared_and_nearer_words_first():
    assert words(Decision()) == [1, 2]
    assert words(Decision(neighbours=2)) == [1, 2, 0]
    assert words(Decision(neighbours=30)) == [1, 2, 0, 3]


def test_generation_by_count_truth_threshold_or_the_methods_own_count():
    assert words(Decision(words=2), scores=SCORES) == [1, 2]
    assert words(Decision(words="truth"), np.array([3]), scores=SCORES) == [1, 2, 0]
    assert words(Decision(threshold=0.3), scores=SCORES) == [1, 2]
    assert words(Decision(words=1, threshold=0.3), scores=SCORES) == [1]
    assert words(Decision(), scores=SCORES, word_counts=np.array([3])) == [1, 2, 0]


def test_a_threshold_applies_to_confidences_where_there_are_some():
    confidences = np.array([[0.6, 0.9, 0.7, 0.1, 0]])
    assert words(Decision(threshold=0.55), scores=SCORES, confidences=confidences) == [1, 2, 0]


def test_a_word_that_no_training_photo_has_is_never_predicted():
    assert 4 not in words(Decision(words=10**12), scores=SCORES)
    assert 4 not in words(Decision(words=5))


def test_the_true_count_needs_true_keywords():
    with pytest.raises(InputError, match="Give a number"):
        words(Decision(words="truth"), scores=SCORES)


@pytest.mark.parametrize(
    "fields",
    [
        {"neighbours": 0},
        {"neighbours": 31},
        {"words": 0},
        {"words": "all"},
        {"threshold": float("nan")},
        {"neighbours": 1, "words": 5},
    ],
)
def test_impossible_decisions_are_refused(fields):
    with pytest.raises(InputError):
        Decision(**fields)


def test_the_normalised_score_has_the_papers_landmarks():
    truth = KEYWORDS[:1]
    for chosen, expected in ((truth, 1), (~truth, -1), (truth & False, 0), (truth | True, 0)):
        assert photo_scores(chosen, truth).e_ns == [expected]
    assert photo_scores(KEYWORDS[1:2], truth).e_ns == pytest.approx([1 / 2 - 1 / 3])


@given(st.integers(0, 10_000))
def test_scores_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, chosen = random.random((2, 12, 7)) < 0.3
    truth[:, 0], truth[:, 6] = True, False
    strengths = random.integers(0, 4, truth.shape).astype(float)  # with many ties
    ours = score(Prediction(chosen, strengths, strengths, None), truth)
    present = np.flatnonzero(truth.any(axis=0))

    def theirs(**how):
        return metrics.precision_recall_fscore_support(truth, chosen, zero_division=0, **how)[:2]

    precision, recall = theirs(average="macro", labels=present)
    assert (ours.precision, ours.recall) == pytest.approx(theirs(average="samples"))
    assert (ours.keyword_precision, ours.keyword_recall) == pytest.approx((precision, recall))
    assert ours.keyword_f1 * (precision + recall) == pytest.approx(2 * precision * recall)
    assert ours.n_plus == (truth & chosen).any(axis=0).sum()
    assert ours.mean_average_precision == pytest.approx(
        np.mean([metrics.average_precision_score(truth[:, w], strengths[:, w]) for w in present])
    )
