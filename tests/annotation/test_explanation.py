"""Explanations against the numbers that the methods really gave."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.explanations.explanation import explain
from nmfexplorer.annotation.explanations.occlusion import Occlusions
from nmfexplorer.annotation.model import Observations
from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision
from nmfexplorer.annotation.training import train
from nmfexplorer.features.summaries import summarise
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.photo.inspection import index_alone
from nmfexplorer.session.session import Session
from tests.support import text_space
from tests.support.studies import examples, planted

EXPLAINING = [name for name, method in ANNOTATORS.items() if method.explain]
VARIANTS = [
    *({"method": name} for name in EXPLAINING),
    {"method": "nmf", "projection": "nnls", "weighting": "tfidf"},
    {"method": "lsi", "variant": "whitened"},
    {"method": "kcca", "variant": "printed", "kernel": "rbf"},
    {"method": "mmr", "variant": "bias"},
]
UNSEEN = 2


def trained(**settings):
    """A model in whose dictionary one word is on no training photo, its examples and a query."""
    observations, keywords = planted(photos=50)
    keywords[:, UNSEEN] = False
    training = examples(observations, keywords).take(np.arange(1, 50))
    model = train(training, AnnotationSettings(rank=6, **settings), Progress())
    return model, training, observations.take(np.array([0]))


def explanations(model, training, query, decision):
    response, explainer = model.respond(query, Progress()), model.explainer(training, Progress())
    shown = decide(response, model.keywords, decision)
    words = range(model.keywords.shape[1])
    found = [explain(model, explainer, query, w, decision, shown, Progress()) for w in words]
    return response, shown, found


@pytest.mark.parametrize("decision", [Decision(neighbours=3), Decision(words=2)], ids=str)
@pytest.mark.parametrize("settings", VARIANTS, ids=lambda each: "-".join(each.values()))
def test_the_parts_add_up_to_the_score_of_every_word_given_or_not(settings, decision):
    model, training, query = trained(**settings)
    response, shown, found = explanations(model, training, query, decision)
    similarities = dict(zip(response.neighbours[0], response.similarities[0], strict=True))
    assert not found[UNSEEN].breakdowns and "no training photo has" in found[UNSEEN].verdict
    assert {each.given for each in found} == {True, False}
    for word, each in enumerate(found):
        assert each.verdict.startswith("Given" if shown.chosen[0, word] else "Not given")
        if word == UNSEEN:
            continue
        first, *others = each.breakdowns
        assert f"on {model.keywords[:, word].sum()} of 49 training" in each.verdict
        if first.title == "Log odds":
            assert expit(first.total) == pytest.approx(response.confidences[0, word], abs=1e-4)
        else:
            assert first.total == pytest.approx(shown.strengths[0, word], abs=1e-4)
        for part in (part for sums in each.breakdowns for part in sums.parts):
            if part.photo is not None:
                assert model.keywords[part.photo, word] == ("has it" in part.title.lower())
        if first.title == "Share of the vote":
            voters = {p.title.partition(":")[0].lower(): p.photo for p in first.parts}
            assert bool(others) == bool(model.explainer(training, Progress()).similarity)
            for other in others:
                photo = voters[other.title.partition(" with the ")[2]]
                assert other.total == pytest.approx(similarities[photo], abs=1e-4)
        if decision.neighbours and each.measure:
            assert (each.measure.of(query, Progress())[0] >= 0) or not each.given
            assert (each.measure.of(query, Progress())[0] <= 0) or each.given


def test_the_photos_behind_the_regression_are_those_of_kernel_ridge():
    from sklearn.kernel_ridge import KernelRidge

    model, training, query = trained()
    (local,), word = model.annotator.models, 0
    regression = explanations(model, training, query, Decision())[2][word].breakdowns[1]
    answers = np.diag(training.labels.confirmed[:, word] - local.mean[word])
    gamma, penalty = local.hyperparameters.gamma, local.hyperparameters.penalty
    oracle = KernelRidge(alpha=penalty, kernel="rbf", gamma=gamma)
    (values,) = oracle.fit(training.observations.summaries, answers).predict(query.summaries)
    named = {part.photo: part.value for part in regression.parts if part.photo is not None}
    assert named == pytest.approx({p: values[p] for p in np.argsort(-abs(values))[:4]}, abs=1e-3)
    assert regression.total == pytest.approx(values.sum() + local.mean[word], abs=1e-3)


def test_a_basis_is_named_by_the_keyword_that_was_planted_in_it():
    observations, keywords = planted(photos=120)
    training = examples(observations, keywords)
    model = train(training, AnnotationSettings("nmf", rank=8, weighting="none"), Progress())
    query = observations.take(np.array([0]))
    largest = model.explainer(training, Progress()).similarity(query, 0).parts[0].title
    assert largest.startswith("Basis ")
    assert keywords[0, int(largest.partition(": word ")[2][0])]


@pytest.mark.parametrize("method", [name for name in ANNOTATORS if name not in EXPLAINING])
def test_a_baseline_says_that_it_has_no_reason(method):
    for decision in (Decision(neighbours=1), Decision(words=2)):
        found = explanations(*trained(method=method), decision)[2][0]
        assert "gives no reason" in found.verdict and not found.breakdowns and not found.measure


def test_a_plug_in_that_declares_no_explanation_has_no_reason(monkeypatch):
    silent = replace(ANNOTATORS["vsm"], name="mine", title="Mine", explain=None)
    monkeypatch.setattr(ANNOTATORS, "_loaded", ({**ANNOTATORS, "mine": silent}, []))
    found = explanations(*trained(method="mine"), Decision())[2][0]
    assert found.verdict == "Mine gives no reason for its keywords."


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    """Noisy photos, each with two of four coloured squares in its corners."""
    folder, random = tmp_path_factory.mktemp("squares"), np.random.default_rng(0)
    colours = {"red": (220, 0, 0), "lime": (0, 220, 0), "blue": (0, 0, 220), "gold": (230, 200, 0)}
    lines, corners = ["image,keywords"], {}
    for number in range(36):
        pixels = random.normal(128, 12, (100, 100, 3))
        words = random.choice(list(colours), 2, replace=False).tolist()
        for word, corner in zip(words, random.permutation(4), strict=False):
            y, x = corners[number, word] = 6 * (corner // 2), 6 * (corner % 2)
            pixels[10 * y : 10 * y + 40, 10 * x : 10 * x + 40] = colours[word]
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number:02}.png")
        lines.append(f"{number:02}.png,{';'.join(words)}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return Session.open(folder, Progress()), corners


@pytest.mark.parametrize("method", EXPLAINING)
def test_removing_the_region_lowers_the_score_more_than_removing_as_much_at_random(squares, method):
    (session, corners), random, progress = squares, np.random.default_rng(0), Progress()
    options = {"method": method, "terms": 16, "rank": 6}
    options |= {"words": 2} if method in ("kcca", "mmr") else {}
    results = session.results.using(session.settings.with_options(options, "annotation"))
    (found,) = results.experiments.split_predictions(0)(progress)
    vocabulary, on_target = results.index()(progress).vocabulary, 0
    for row, photo in enumerate(found.photos[:3].tolist()):
        word = next(word for word, mark, _ in found.marked(row) if mark == "right")
        named = results.keywords.removal_map(photo, word, split=0)(progress)
        alone = index_alone(vocabulary, session.photos[photo], progress)
        whole = found.tried.study.observations.take(np.array([photo]))
        shuffled = [random.permutation(named.region.ravel()).reshape(10, 10) for _ in range(5)]
        versions = Occlusions(alone, whole, progress).without(np.array(shuffled), progress)
        assert named.has_region and named.after < named.measure.of(versions, progress).mean()
        y, x = corners[photo, word]
        on_target += named.falls[y : y + 4, x : x + 4].max() == named.falls.max()
    assert on_target >= 2


def test_painting_over_an_even_texture_leaves_its_summary_as_it_was(tmp_path):
    random, progress = np.random.default_rng(0), Progress()
    for name in ("one", "other"):
        noise = random.normal(128, 40, (200, 200, 3)).clip(0, 255)
        Image.fromarray(noise.astype(np.uint8)).save(tmp_path / f"{name}.png")
    session = Session.open(tmp_path, progress)
    index = session.results.index()(progress)
    summaries = summarise(index, progress)
    alone = index_alone(index.vocabulary, session.photos[0], progress)
    whole = Observations(index.counts[:, :1], summaries[:1])
    moves = np.linalg.norm(
        Occlusions(alone, whole, progress).windows.summaries - summaries[0], axis=1
    )
    assert moves.mean() < np.linalg.norm(summaries[1] - summaries[0])


def confidence_of(results, photo, word):
    found = results.keywords.suggestions()(Progress())
    return found.confidences[photo, found.labels.column(word)]


def test_a_tagged_photo_is_explained_by_the_model_that_never_saw_it(squares):
    session = squares[0]
    results = session.results.using(session.settings.with_options({"terms": 16}))
    for photo in (0, 4):
        log_odds, regression = results.keywords.explanation(photo, "RED")(Progress()).breakdowns
        assert expit(log_odds.total) == pytest.approx(confidence_of(results, photo, "red"), 1e-3)
        sources = [part.photo for part in regression.parts if part.photo is not None]
        assert sources and all(source % 3 != photo % 3 for source in sources)


def test_a_keyword_of_a_branch_is_explained_by_that_branch_alone(squares):
    session = Session.open(squares[0].collection.root, Progress())
    session.tag(range(0, 24, 2), ["Places|Here"], [])
    session.tag(range(1, 24, 2), ["Places|There"], [])
    results = session.results.using(session.settings.with_options({"terms": 16}))
    # Some squares count as copies and share a fold, so the folds are not quite thirds.
    for photo, training in ((3, range(14, 19)), (30, [24])):
        found = results.keywords.explanation(photo, "Places|Here")(Progress())
        expected = confidence_of(results, photo, "Places|Here")
        assert expit(found.breakdowns[0].total) == pytest.approx(expected, 1e-3)
        assert any(f" of {count} training photos" in found.verdict for count in training)


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("listed", [False, True])
def test_a_word_without_examples_is_explained_by_its_text_score(
    tmp_path, monkeypatch, tagged, listed
):
    text_space.install(monkeypatch)
    monkeypatch.setattr("nmfexplorer.session.keywords.annotation.everyday_words", lambda: words)
    words = tuple(map(Keyword, ("ladder", "grass", "tomato", "spoon")))
    session, progress = (
        Session.open(text_space.painted_folder(tmp_path / "p"), Progress()),
        Progress(),
    )
    session.change("features", "paint")
    if tagged:
        session.tag([4, 5, 6, 7], ["sky"], [])

    def explained():
        results = session.results.listing(["grass", "tomato"]) if listed else session.results
        found = results.keywords.explanation(0, "grass")(progress)
        (log_odds,) = found.breakdowns
        assert expit(log_odds.total) == pytest.approx(confidence_of(results, 0, "grass"), 1e-3)
        return results, found, {part.title: part.value for part in log_odds.parts}

    results, found, parts = explained()
    assert "No training photo has it" in found.verdict or "text score alone" in found.verdict
    assert parts["Text score of its name"] > 1
    assert "Your rejections of it" not in parts
    region = results.keywords.removal_map(0, "grass")(progress).region  # its upper half is green
    assert region[:4].any() and not region[4:].any()
    session.tag([1], [], ["grass"])
    after = explained()[2]
    assert sum(after.values()) < sum(parts.values())
    assert after.get("Your rejections of it", 0) < 0 or "Correction for few examples" in after
