import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from skimage.filters import threshold_otsu
from sklearn.linear_model import Ridge

from nmfexplorer.audits import doubts
from nmfexplorer.audits.backdrops import misnamed_backdrops
from nmfexplorer.audits.findings import run_audit, train_and_test
from nmfexplorer.audits.groups import named
from nmfexplorer.audits.statistics import contrast_table, presence_thresholds
from nmfexplorer.discovery.model import RankedSegment, SuggestedName
from nmfexplorer.runtime.progress import Progress


def table_of(hits, size, other_hits, other_size, level):
    counts = hits, size, other_hits, other_size
    return contrast_table(*(np.array([[each]], float) for each in counts), level)


def grouped(labels):
    return named([[str(each)] for each in labels])


def audit_of(weights, labels, copies=None, sides=None):
    copies = np.arange(len(labels)) if copies is None else copies
    groups, splits = grouped(labels), named([[]] * len(labels)) if sides is None else grouped(sides)
    pair = train_and_test(splits)
    return run_audit(weights, copies, groups, classes=groups, splits=splits, sides=pair)


def scenes(random, photos, bases=30):
    return random.dirichlet(np.full(bases, 0.15), photos).T


def looks(random, labels, noise=1.0):
    centres = random.normal(size=(labels.max() + 1, 40))
    return (centres[labels] + noise * random.normal(size=(len(labels), 40))).astype(np.float32)


@pytest.mark.parametrize(
    ("counts", "interval"),
    [  # Newcombe 1998, Statistics in Medicine 17, table II, method 10
        ((56, 70, 48, 80), (0.0524, 0.3339)),
        ((9, 10, 3, 10), (0.1705, 0.8090)),
        ((5, 56, 0, 29), (-0.0381, 0.1926)),
        ((10, 10, 0, 20), (0.6791, 1.0)),
    ],
)
def test_the_intervals_are_newcombes(counts, interval):
    assert table_of(*counts, 0.05).at(0, 0)[2:] == pytest.approx(interval, abs=1e-4)


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4), st.sampled_from([0.05, 1e-4]))
def test_significance_is_by_fishers_exact_test(cells, level):
    a, b, c, d = cells
    tails = (stats.fisher_exact([[a, b], [c, d]], side).pvalue for side in ("less", "greater"))
    table = table_of(a, a + b, c, c + d, level)
    excludes_zero = table.low[0, 0] > 0 or table.high[0, 0] < 0
    assert table.significant[0, 0] == (2 * min(tails) <= level and excludes_zero)


def test_the_thresholds_are_otsus():
    weights = scenes(np.random.default_rng(0), 400, 5)
    for row, threshold in zip(weights, presence_thresholds(weights), strict=True):
        expected = threshold_otsu(hist=(np.ones(len(row)), np.sort(np.sqrt(row))))
        assert np.sqrt(threshold) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("copied", [1, 5])
def test_groups_drawn_by_lot_rarely_give_a_finding_even_with_copies(copied):
    reported = 0
    for seed in range(100):
        random, copies = np.random.default_rng(seed), np.arange(120 * copied) // copied
        labels = random.integers(0, 2 + seed % 5, 120)[copies]
        sides = random.choice(["train", "test"], 120)[copies]
        found = audit_of(scenes(random, 120)[:, copies], labels, copies, sides)
        summaries = looks(random, random.integers(0, 40, 120), 0.3)[copies]
        doubted = doubts.doubtful_labels(summaries, found.classes, copies, Progress())
        reported += any([found.associations, found.differences, found.shortcuts, doubted])
    assert reported <= 5


@pytest.mark.parametrize(("in_test", "verdict"), [(0.0, "fails"), (1.0, "holds")])
def test_a_small_mark_on_one_class_is_a_shortcut_that_the_test_photos_check(in_test, verdict):
    random, labels = np.random.default_rng(1), np.arange(400) % 4
    sides = np.where(np.arange(400) < 280, "train", "test")
    marked = (labels == 2) & (random.random(400) < np.where(sides == "train", 0.85, in_test))
    weights = np.vstack([scenes(random, 400), 0.015 * marked + 0.0005 * random.random(400)])
    found = audit_of(weights, labels, sides=sides)
    (basis, group, contrast), *others = found.associations
    assert (basis, group, contrast[:2]) == (30, 2, pytest.approx((marked.sum() / 100, 0)))
    assert all(each.contrast.effect < 0 for each in others)
    assert [(each.basis, each.group, each.verdict) for each in found.shortcuts] == [
        (30, 2, verdict)
    ]
    assert ((30, 2) in [each[:2] for each in found.differences]) == (verdict == "fails")


def test_leaks_are_the_copies_in_more_than_one_split():
    sides = ["train", "train", "test", "train", "train", "validation", "test", "test"]
    copies = np.array([0, 0, 0, 1, 2, 2, 3, 3])
    found = audit_of(scenes(np.random.default_rng(0), 8), [0, 1] * 4, copies, sides)
    assert found.leaks == ((0, 1, 2), (4, 5))


@pytest.mark.parametrize(("photos", "copied"), [(300, 1), (300, 3), (3500, 1)])
def test_planted_wrong_labels_come_first_even_when_copied(photos, copied):
    random, copies = np.random.default_rng(2), np.arange(photos * copied) // copied
    truth = random.integers(0, 6, photos)
    wrong = np.arange(photos) % 15 == 0
    given = np.where(wrong, (truth + random.integers(1, 6, photos)) % 6, truth)[copies]
    found = doubts.doubtful_labels(looks(random, truth)[copies], grouped(given), copies, Progress())
    planted = np.flatnonzero(wrong[copies])
    mended = [each.photo for each in found if each.instead == str(truth[copies[each.photo]])]
    assert np.isin(planted, mended[: 2 * len(planted)]).mean() >= 0.9
    assert len(found) <= 2 * len(planted)


def test_a_keyword_added_to_the_right_ones_is_doubted_with_nothing_in_its_place():
    random = np.random.default_rng(3)
    has = random.random((300, 5)) < 0.3
    summaries = has @ random.normal(size=(5, 40)) + 0.3 * random.normal(size=(300, 40))
    photo = int(np.flatnonzero(has[:, 0] & ~has[:, 4])[0])
    has[photo, 4] = True
    classes = named([map(str, np.flatnonzero(row)) for row in has])
    found = doubts.doubtful_labels(summaries, classes, np.arange(300), Progress())
    assert [each[:3] for each in found] == [(photo, "4", None)]


def test_the_scores_of_many_photos_are_those_of_leaving_each_out(monkeypatch):
    monkeypatch.setattr(doubts, "_MOST_FOR_A_KERNEL", 0)
    random, classes = np.random.default_rng(4), np.arange(90) % 3
    summaries, labels = looks(random, classes), np.eye(3, dtype=bool)[classes]
    scores = doubts.held_out_scores(summaries, np.arange(90), labels, Progress())
    rows = summaries - summaries.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    expected = Ridge(1.0).fit(rows[1:], labels[1:].astype(float)).predict(rows[:1])
    assert scores[:1] == pytest.approx(expected, abs=0.02)


def test_only_a_backdrop_that_is_named_after_its_subject_needs_another_name():
    middle = np.pad(np.ones((4, 4), bool), 3)
    subject, backdrop = (RankedSegment(0, 1.0, middle),), (RankedSegment(0, 1.0, ~middle),)
    ranking = subject, backdrop, backdrop, subject, backdrop, backdrop, subject, ()
    words = "person", "person", "crowd", "sky", "sky", "", "", ""
    names = [SuggestedName(word, (word,) if word else ()) for word in words]
    assert misnamed_backdrops(ranking, names) == [1, 5]
