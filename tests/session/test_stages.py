from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.settings import DISCOVERY, Settings
from nmfexplorer.project.tracking import track_bases
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating, discovering
from nmfexplorer.session.workspace import Workspace

CONTROLS = {
    "method": list(ANNOTATORS),
    "discovery": list(DISCOVERY),
    "solver": list(SOLVERS),
    "sparseness": [None, 0.5],
    "sparseness_h": [None, 0.3],
    "neighbours": [None, 2],
    "words": [None, 5, "truth"],
    "threshold": [None, 0.4],
}
moves = st.one_of(st.tuples(st.just(name), st.sampled_from(v)) for name, v in CONTROLS.items())


@given(st.lists(moves, max_size=12))
def test_any_control_can_be_moved_at_any_time(sequence):
    settings = Settings()
    for name, value in sequence:
        settings = settings.changed(**{name: value})
        assert getattr(settings, name) == value
        sparse = settings.sparseness is not None or settings.sparseness_h is not None
        assert ("nmf" if sparse else "nmfsc") not in (settings.method, settings.discovery)


def test_a_change_reruns_only_the_stages_that_read_it(worked):
    workspace, project = worked
    settings, labelling = project.settings.changed(method="nmf"), project.edits.labelling
    index = workspace.index(settings, Progress())
    found = discovering.discover(workspace, settings, Progress())
    trial = annotating.split_trial(workspace, settings, labelling, 0, Progress())
    more_neighbours = settings.changed(neighbours=3)
    assert discovering.discover(workspace, more_neighbours, Progress()) is found
    assert annotating.split_trial(workspace, more_neighbours, labelling, 0, Progress()) is trial
    higher = settings.changed(rank=5)
    assert workspace.index(higher, Progress()) is index
    assert discovering.discover(workspace, higher, Progress()).bases.rank == 5
    assert annotating.split_trial(workspace, higher, labelling, 0, Progress()) is not trial


def test_the_settled_fit_ignores_the_path_that_the_slider_took(worked):
    workspace, project = worked
    found = project.tracker.discovery
    for rank in (7, 2, 5):
        settings = project.settings.changed(rank=rank)
        found = discovering.quick_discovery(workspace, settings, found, Progress())
        assert (found.stage, found.bases.rank) == ("quick", rank)
    settled = discovering.discover(workspace, settings, Progress())
    direct = discovering.discover(Workspace(workspace.collection), settings, Progress())
    assert np.array_equal(settled.bases.W, direct.bases.W)


@pytest.fixture
def only(worked):
    """Fits whose bases are some of six that have nothing in common."""
    found = worked[1].tracker.discovery

    def fit(*bases, space="same"):
        W, H = np.eye(24)[:, list(bases)], np.eye(6).repeat(2, axis=1)[list(bases)]
        return replace(found, space=space, bases=replace(found.bases, W=W, H=H))

    return fit


def test_bases_keep_identity_and_place_while_their_numbers_change(only):
    second = track_bases(track_bases(None, only(0, 1, 2), ()), only(2, 5, 0), ())
    assert (second.identities, second.order) == ((2, 3, 0), [2, 1, 0])
    assert (second.changes, second.vanished) == ({1: "new"}, (1,))


def test_a_named_basis_gets_its_name_back_when_it_returns(only):
    without = track_bases(track_bases(None, only(0, 1, 2), ()), only(0), {2})
    assert list(without.absent) == [2]
    back = track_bases(without, only(2, 1, 0), {2})
    assert back.names({2: "car"}) == ["car", "", ""] and not back.absent


def test_with_other_features_bases_are_matched_by_their_photos(only):
    other = only(1, 0, space="other")
    other = replace(other, bases=replace(other.bases, W=np.eye(9)[:, :2]))
    assert track_bases(track_bases(None, only(0, 1), ()), other, ()).identities == (1, 0)


def test_keyword_edits_build_on_each_other(worked):
    photo = replace(worked[0].collection.photos[0], keywords=("Trees", "tree", "car"))
    edits = Edits().renaming({"trees": ("tree",)}).renaming({"Tree": ("plant",), "car": ()})
    assert edits.labelling.keywords(photo) == ("plant",)
