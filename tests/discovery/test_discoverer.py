from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy.stats import entropy
from sklearn.metrics.pairwise import cosine_similarity

from nmfexplorer.discovery.cuts import normalized_cuts
from nmfexplorer.discovery.cuts.segments import select, tabulate
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.methods import topics
from nmfexplorer.discovery.scores import overlap_scores
from nmfexplorer.discovery.settings import DISCOVERY_METHODS
from nmfexplorer.factorisation.matching import match_bases
from nmfexplorer.factorisation.model import sparseness
from nmfexplorer.features.index import index_matrix, index_photos
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import facade_part, read
from tests.support.discovery import chosen, indexed

QUIET = Progress()


@pytest.fixture(autouse=True)
def _short_lda(monkeypatch):
    monkeypatch.setattr(topics, "_BATCHES", 15)


def found(discoverer, settings, top=5):
    bases = discoverer.fit(settings, QUIET)
    return bases, discoverer.rank(bases, top, QUIET)


def places(ranking):
    return [[(segment.photo, segment.mask.tobytes()) for segment in ranked] for ranked in ranking]


@pytest.mark.parametrize("method", DISCOVERY_METHODS)
def test_every_method_finds_the_sky(discoverer, scenes, method):
    bases, ranking = found(discoverer, chosen(method))
    assert np.linalg.norm(bases.W, axis=0) == pytest.approx(1, abs=1e-4)
    assert bases.H.shape == (8, len(scenes))
    assert bases.W.min() >= 0 <= bases.H.min()
    assert (np.diff(bases.H.sum(axis=1)) <= 1e-3).all()
    for ranked in ranking:
        scores = [segment.score for segment in ranked]
        assert scores[-1] > 0 and scores == sorted(scores, reverse=True)
        assert len({segment.photo for segment in ranked}) == 5
    assert overlap_scores(scenes, ranking, QUIET).best["sky"].score > 0.4


def test_the_papers_ranking_is_each_photos_best_cosine(discoverer, index):
    bases, ranking = found(discoverer, chosen("nmf"), top=99)
    table = select(tabulate(index, range(len(index.photos)), QUIET), "multiple")
    cosines = cosine_similarity(table.counts.sqrt().T, bases.W.T)
    for basis, ranked in enumerate(ranking):
        expected = {p: cosines[table.photos == p, basis].max() for p in table.maps}
        expected = {photo: cosine for photo, cosine in expected.items() if cosine > 0}
        assert {s.photo: s.score for s in ranked} == pytest.approx(expected, abs=1e-5)


def test_topics_rank_by_kullback_leibler_divergence(discoverer, index):
    bases, ranking = found(discoverer, chosen("plsa"))
    counts = select(tabulate(index, range(len(index.photos)), QUIET), "multiple").counts.toarray()
    topic = 0.99 * bases.W[:, :1] / bases.W[:, 0].sum() + 0.01 / len(bases.W)
    assert -np.log(ranking[0][0].score) == pytest.approx(entropy(counts, topic).min(), abs=1e-4)


def test_a_single_segmentation_is_seven_segments_at_100_pixels(discoverer):
    _, ranking = found(discoverer, chosen("nmf", segmentations="single"))
    for segment in sum(ranking, ()):
        labels = normalized_cuts.segmentations(discoverer.index.photos[segment.photo])[8]
        assert np.array_equal(segment.mask, labels == labels[segment.mask][0])


def test_sparseness_is_honoured_by_auto_and_nmfsc_and_not_by_nmf(discoverer):
    for method, asked, expected in (("auto", 0.6, 0.6), ("nmfsc", 0.6, 0.6), ("nmfsc", None, 0.8)):
        bases = discoverer.fit(chosen(method, sparseness=asked), QUIET)
        assert sparseness(bases.W.T) == pytest.approx(expected, abs=1e-3)
    assert discoverer.fit(chosen(sparseness_h=0.7), QUIET).sparseness[1] == pytest.approx(0.7, 1e-3)
    free, asked = (discoverer.fit(chosen("nmf", sparseness=s), QUIET) for s in (None, 0.9))
    assert np.array_equal(free.W, asked.W)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"solver": "multiplicative"}, {"weighting": "none"}]
)
def test_auto_follows_its_settings(discoverer, change):
    usual, changed = (discoverer.fit(each, QUIET) for each in (chosen(), chosen(**change)))
    assert not np.array_equal(usual.W, changed.W)


def test_results_depend_on_neither_history_cache_nor_jobs(index, tmp_path, monkeypatch):
    used = Discoverer(index)
    earlier, _ = found(used, chosen("nmf", 5, "tfidf", segmentations="single"))
    used.rank(used.fit(chosen(), QUIET, start=earlier), 3, QUIET)
    bases, ranking = found(used, chosen())

    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path))
    monkeypatch.setattr(pool, "_requested_jobs", 3)
    fresh_bases, fresh_ranking = found(Discoverer(index), chosen())
    assert np.array_equal(bases.W, fresh_bases.W)
    assert places(ranking) == places(fresh_ranking)


def test_threads_may_share_a_discoverer(discoverer, index):
    requests = [chosen(weighting=name) for name in ("sqrt", "none", "tfidf")] * 2
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(partial(found, discoverer), requests))
    for settings, (_, ranking) in zip(requests, results, strict=True):
        assert places(ranking) == places(found(Discoverer(index), settings)[1])


@pytest.mark.parametrize("method", ["auto", "nmf", "plsa"])
def test_a_quick_answer_stays_near_its_start(discoverer, method):
    start = discoverer.fit(chosen(method), QUIET)
    quick = discoverer.fit(chosen(method, rank=9), QUIET, start)
    assert (start.settled, quick.settled, quick.rank) == (True, False, 9)
    assert sum(cosine > 0.9 for cosine in match_bases(start.W, quick.W).cosines) >= 6


def test_other_photos_adopt_the_same_bases(discoverer, index):
    bases = discoverer.fit(chosen(weighting="tfidf"), QUIET)
    few = Discoverer(index_photos(index.photos[3:6], index.vocabulary, QUIET))
    adopted = few.adopt(bases, QUIET)
    assert pytest.approx(bases.H[:, 3:6], abs=1e-3) == adopted.H
    assert {segment.photo for segment in sum(few.rank(adopted, 5, QUIET), ())} == {0, 1, 2}
    with pytest.raises(InputError, match="other visual terms"):
        few.adopt(replace(bases, W=bases.W[1:]), QUIET)


def test_the_photo_coloured_by_basis_agrees_with_the_montages(discoverer):
    bases, ranking = found(discoverer, chosen(), top=1)
    maps = discoverer.basis_maps(bases, 0)
    assert maps.shape == (8, *normalized_cuts.segmentations(discoverer.index.photos[0])[-1].shape)
    assert maps.min() >= 0
    assert maps.sum(axis=0) == pytest.approx(1, abs=1e-4)
    covered = []
    for basis, (best,) in enumerate(ranking):
        labels = discoverer.basis_labels(bases, best.photo)
        covered.append(np.mean(labels[best.mask_at(labels.shape)] == basis))
    assert np.mean(covered) > 0.6


@pytest.mark.parametrize("method", ["auto", "nmf"])
def test_a_large_collection_is_only_partly_segmented(index, method, monkeypatch):
    cut = set()
    photo_cuts = normalized_cuts.photo_cuts
    monkeypatch.setattr(
        normalized_cuts, "photo_cuts", lambda photo: cut.add(photo) or photo_cuts(photo)
    )
    discoverer = Discoverer(index, most_segmented=8)
    bases, ranking = found(discoverer, chosen(method, rank=4), top=2)
    assert 8 <= len(cut) <= 12
    assert bases.H.any(axis=0).all()
    assert [len(ranked) for ranked in ranking] == [2] * 4

    cut.clear()
    discoverer.rank(discoverer.fit(chosen(method, rank=7), QUIET, bases), 2, QUIET)
    assert not cut


@pytest.mark.parametrize("features", ["sift", "sift+colour-texture"])
def test_auto_serves_other_features(scenes, features):
    _, ranking = found(Discoverer(indexed(scenes[:8], features)), chosen(rank=4), top=3)
    assert [len(ranked) for ranked in ranking] == [3] * 4


@pytest.mark.parametrize("method", DISCOVERY_METHODS)
def test_a_matrix_without_positions_gives_bases_and_no_segments(index, method):
    discoverer = Discoverer(index_matrix(index.photos, index.counts))
    bases, ranking = found(discoverer, chosen(method))
    assert bases.H.any(axis=0).all()
    assert ranking == ((),) * 8
    assert (discoverer.basis_labels(bases, 0) == -1).all()


@pytest.mark.parametrize("method", DISCOVERY_METHODS)
@pytest.mark.parametrize("features", ["colour-texture", "sift"])
@pytest.mark.parametrize("sizes", [[(64, 48)], [(1, 1), (900, 2), (2, 900)]])
def test_flat_tiny_and_thin_photos_give_finite_results(tmp_path, scenes, method, features, sizes):
    for number, size in enumerate(sizes):
        Image.new("RGB", size, (90 * number, 120, 30)).save(tmp_path / f"{number}.png")
    vocabulary = indexed(scenes[:8], features).vocabulary
    discoverer = Discoverer(index_photos(read(tmp_path).photos, vocabulary, QUIET))
    bases, ranking = found(discoverer, chosen(method, discoverer.max_rank))
    scores = [segment.score for segment in sum(ranking, ())]
    for values in (bases.W, bases.H, scores, discoverer.basis_maps(bases, 0)):
        assert np.isfinite(values).all()


def test_a_photo_that_has_gone_is_skipped_with_a_warning(index, tmp_path):
    gone = replace(index.photos[0], file=tmp_path / "gone.jpg", digest="never cached")
    discoverer = Discoverer(replace(index, photos=(gone, *index.photos[1:])))
    warnings = []
    bases = discoverer.fit(chosen(), Progress(on_warning=warnings.append))
    assert all(segment.photo for segment in sum(discoverer.rank(bases, 99, QUIET), ()))
    assert len(warnings) == 1 and gone.path in warnings[0]


@pytest.mark.parametrize("method", DISCOVERY_METHODS)
def test_a_fit_can_be_cancelled_and_tried_again(discoverer, method):
    progress = Progress(on_status=lambda status: "Finding" in status.label and progress.cancel())
    with pytest.raises(Cancelled):
        discoverer.fit(chosen(method), progress)
    assert discoverer.fit(chosen(method), QUIET).rank == 8


def test_too_high_a_rank_is_refused_with_the_limit(discoverer):
    with pytest.raises(InputError, match="at most 24"):
        discoverer.fit(chosen(rank=25), QUIET)


def test_auto_beats_the_papers_method_on_real_streets(data, tmp_path):
    photos = read(facade_part(data, tmp_path, count=60)).photos
    discoverer = Discoverer(indexed(photos, terms=200))

    def mean_rho(method):
        best = overlap_scores(photos, found(discoverer, chosen(method, 16))[1], QUIET).best
        return np.mean([best[name].score for name in ("building", "road", "sky")])

    assert mean_rho("auto") > max(mean_rho("nmf") + 0.03, 0.65)
