"""A basis keeps its number from fit to fit. Each fit here has some of many unrelated things."""

from dataclasses import replace

import numpy as np

from nmfexplorer.discovery.identity import match, track_bases
from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.discovery.snapshots import bare_snapshot

THINGS = 300
DIGESTS = tuple(map(str, range(THINGS)))


def fit(*things, stage="settled", space="terms"):
    """Thing n is made of term n, and occurs in photo n."""
    H = np.eye(THINGS)[list(things)]
    bases = FittedBases(DiscoverySettings(), H.T, H, {})
    return Discovery(None, None, space, DIGESTS, bases, (), stage)


def after(*fits):
    tracker = None
    for found in fits:
        tracker = track_bases(tracker, found)
    return tracker


def test_a_first_fit_is_numbered_by_its_rows():
    assert after(fit(7, 3, 5)).numbers == (1, 2, 3)


def test_a_basis_that_has_gone_finds_its_number_again():
    assert after(fit(0, 1, 2), fit(3, 0), fit(4, 5), fit(2, 3, 1, 0)).numbers == (3, 4, 2, 1)


def test_a_quick_answer_hands_on_its_numbers_but_leaves_none_reserved():
    sliding = fit(0, 1), fit(0, 1, 2, stage="quick"), fit(3, 0, 1, stage="quick")
    settled = after(*sliding, fit(4, 3, 1, 0))
    assert settled.numbers == (3, 4, 2, 1)
    assert settled.changes == {0: "new", 1: "new"}  # since the last settled fit


def test_a_provisional_fit_is_compared_only_in_the_photos_that_it_has_seen():
    early = replace(fit(1, 0, stage="provisional", space="few"), read=np.arange(10))
    final = fit(0, 1)
    final.bases.H[0, 100:200] = 5
    assert after(early, final).numbers == (2, 1)


def test_numbers_stay_small_and_none_passes_straight_to_another_thing():
    random, tracker, before = np.random.default_rng(0), None, {}
    for _ in range(200):
        kept = [thing for thing in before.values() if random.random() < 0.6][:8]
        things = list(dict.fromkeys([*kept, *random.integers(THINGS, size=10).tolist()]))[:10]
        random.shuffle(things)
        tracker = track_bases(tracker, fit(*things))
        now = dict(zip(tracker.numbers, things, strict=True))
        assert len(now) == len(things) and max(now) <= 30
        assert all(
            now.get(n) == (thing if thing in things else None) for n, thing in before.items()
        )
        before = now


def test_a_marked_identity_is_never_given_away():
    tracker = after(fit(0, 1))
    for start in range(2, 100, 2):
        tracker = track_bases(tracker, fit(start, start + 1), marked={1})
        assert 1 not in tracker.identities
    assert track_bases(tracker, fit(1), marked={1}).identities == (1,)


def test_an_anchor_takes_its_number_back_from_a_stranger():
    anchor = bare_snapshot(fit(9), 0)
    assert track_bases(after(fit(0, 1)), fit(0, 1), {0}, {0: anchor}).numbers == (3, 2)


def test_the_same_look_in_other_photos_is_another_basis():
    sky, pool = fit(0), fit(1)
    W = sky.bases.W * 0.9 + pool.bases.W * 0.1
    candidates = [(5, bare_snapshot(sky, 0))]
    assert match(candidates, replace(sky, bases=replace(sky.bases, W=W))) == {0: 5}
    assert match(candidates, replace(pool, bases=replace(pool.bases, W=W))) == {}


def test_a_drift_through_mixtures_is_undone_on_returning():
    def mixed(share):
        H = (1 - share) * fit(0).bases.H + share * fit(1).bases.H
        return replace(fit(0), bases=replace(fit(0).bases, W=H.T, H=H))

    drifted = fit(0, 1), mixed(0.3), mixed(0.6), mixed(0.75)
    assert after(*drifted).numbers == (1,)
    assert after(*drifted, fit(1, 0)).numbers == (2, 1)
