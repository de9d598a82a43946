"""Results from some of the photos. The oracle is a collection that holds those photos alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import dense
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.subset import Subset
from nmfexplorer.search.query import Query
from nmfexplorer.session.search.photo_search import SearchQuery
from nmfexplorer.session.session import Session
from nmfexplorer.session.workspace import Workspace
from tests.support.slow_reading import MODELS, Gate, albums

COUNT = 36
SOME = Subset([p for p in range(COUNT) if p % 3 and p < 30], COUNT)
OUTSIDE = [p for p in range(COUNT) if SOME.row(p) is None]


def run(request):
    return request(Progress())


@pytest.fixture
def gate(monkeypatch, tmp_path):
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "cache"))
    return Gate(monkeypatch)


@pytest.fixture
def session(gate, tmp_path):
    session = Session.open(albums(tmp_path / "photos", COUNT), Progress())
    session.tag(range(7), ["sea"])
    session.tag(range(24, 29), ["fire"])
    session.tag([33], ["only outside"])
    return session


def both(session, features, **options):
    session.set_options({"features": features, "rank": 3, "terms": 20, **options}, "discovery")
    alone = Workspace(replace(session.collection, photos=SOME.pick(session.collection.photos)))
    return session.results.within(SOME), replace(session.results, workspace=alone)


@given(st.sets(st.integers(0, 6)), st.integers(0, 1))
def test_spreading_undoes_taking_and_leaves_the_rest_blank(chosen, axis):
    subset, table = Subset(chosen, 7), np.arange(49).reshape(7, 7)
    inside = np.expand_dims(np.isin(range(7), list(chosen)), 1 - axis)
    back = subset.spread(subset.take(table, axis), axis, blank=-1)
    assert np.array_equal(back, np.where(inside, table, -1))
    assert subset.pick(range(7)) == tuple(sorted(chosen))
    assert [subset.row(p) for p in sorted(chosen)] == list(range(len(chosen)))
    assert all(subset.row(p) is None for p in set(range(7)) - chosen)


@pytest.mark.parametrize(
    ("features", "method"),
    [(MODELS, "auto"), ("colour-texture", "auto"), ("colour-texture", "nmf")],
)
def test_bases_are_those_of_the_photos_alone_numbered_as_in_the_whole(session, features, method):
    part, alone = both(session, features, method=method)
    found, expected = run(part.bases.tracked()).discovery, run(alone.bases.discovery())
    assert found.stage == "settled" and np.array_equal(found.seen, SOME.positions)
    assert np.array_equal(found.bases.W, expected.bases.W)
    assert np.array_equal(found.bases.H, SOME.spread(expected.bases.H, axis=1))
    for ranked, same in zip(run(part.bases.ranking(found, 5)), expected.ranking, strict=True):
        assert [s.photo for s in ranked] == [SOME.positions[s.photo] for s in same[:5]]
    V, own = dense(run(part.bases.matrix(found))), dense(run(alone.bases.matrix(expected)))
    assert np.array_equal(V, SOME.spread(own, axis=1))
    last = int(SOME.positions[-1])
    assert np.array_equal(
        run(part.photo.label_map(found, last)), run(alone.photo.label_map(expected, SOME.count - 1))
    )
    assert (run(part.photo.label_map(found, OUTSIDE[1])) == -1).all()
    shown = {photo for term in run(part.bases.top_terms(found, 0)) for photo, *_ in term.examples}
    assert shown and shown.isdisjoint(OUTSIDE)
    part, alone = both(session, features, method=method, rank=4)
    quick, same = (
        run(part.bases.tracked(found)).discovery,
        run(alone.bases.tracked(expected)).discovery,
    )
    assert quick.stage == "quick" and np.array_equal(quick.bases.W, same.bases.W)


def test_keywords_and_searches_are_those_of_the_photos_alone_and_read_no_other(session, gate):
    part, alone = both(session, MODELS)
    found, expected = run(part.keywords.suggestions()), run(alone.keywords.suggestions())
    assert found.subset == SOME and found.labels.column("only outside") is None
    assert np.array_equal(found.confidences, SOME.spread(expected.confidences))
    whole = session.results  # suggestions know their own photos
    queue = run(whole.keywords.photo_queue(found, True))
    assert queue == SOME.positions[run(alone.keywords.photo_queue(expected, True))].tolist()
    asked, same = (
        run(results.keywords.keyword_queue(learnt, "green", False))
        for results, learnt in ((whole, found), (alone, expected))
    )
    assert asked and asked == [each._replace(photo=SOME.positions[each.photo]) for each in same]
    assert [p.path for p, _ in run(part.keywords.predictions())] == [
        p.path for p, _ in run(alone.keywords.predictions())
    ]
    for row in (1, 9):  # one that was learnt from, and one that was not
        photo = int(SOME.positions[row])
        why, same = (
            run(part.keywords.explanation(photo, "sea")),
            run(alone.keywords.explanation(row, "sea")),
        )
        assert why == replace(same.with_photos(SOME.positions), measure=why.measure)
        alike, same = (
            run(results.search.find(SearchQuery(Query(), example=example)))
            for results, example in ((part, photo), (alone, row))
        )
        assert alike.photos == SOME.positions[same.photos].tolist()
        assert (alike.photos_searched, same.photos_searched) == (SOME.count, None)
    assert gate.photos == SOME.count
    with pytest.raises(InputError, match="no suggestions"):
        run(part.keywords.explanation(OUTSIDE[0], "sea"))


def test_equal_subsets_share_their_results_and_all_photos_are_the_whole(session):
    results = session.results
    part = results.within(SOME)
    assert (
        part.bases.discovery()
        == results.within(Subset(SOME.positions[::-1], COUNT)).bases.discovery()
    )
    assert part.bases.discovery() != results.bases.discovery()
    assert part.within(Subset.whole(COUNT)).bases.discovery() == results.bases.discovery()
    assert part.experiments.splits() == results.experiments.splits()
    with pytest.raises(InputError, match="No photo is chosen"):
        run(results.within(Subset([], COUNT)).bases.discovery())


def test_a_subset_of_ones_own_matrix_takes_its_columns(session):
    matrix = np.random.default_rng(0).random((12, COUNT), np.float32)
    whole = Workspace(replace(session.collection, matrix=matrix))
    results = replace(session.results, workspace=whole).within(SOME)
    assert np.array_equal(dense(run(results.index()).counts), matrix[:, SOME.positions])
    H = run(results.bases.discovery()).bases.H
    assert np.array_equal(np.flatnonzero(H.any(axis=0)), SOME.positions)
