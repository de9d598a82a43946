"""Typical and weak members, mixtures, and the count of a basis's photos."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.discovery import survey as surveying
from nmfexplorer.discovery.discoverer import Discoverer
from nmfexplorer.discovery.model import FittedBases, RankedSegment
from nmfexplorer.discovery.result import Discovery, Inside
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.runtime.progress import Progress
from tests.support import colour_models
from tests.support.collections import synthetic_folder
from tests.support.discovery import chosen, indexed

PHOTOS = 60
LEFT = np.linspace(0.2, 0.9, PHOTOS, dtype=np.float32)  # unexplained outside the mark, by photo
MARK = np.pad(np.ones((3, 3), bool), ((2, 15), (2, 15)))


class Painter:
    """Basis 0 is a small mark in every photo, 1 shares the rest with 2, and 2 never wins."""

    index = SimpleNamespace(has_positions=True)

    def region_painting(self, bases, photo):
        return None

    def basis_maps(self, bases, photo):
        return np.array([MARK, 0.8 * ~MARK, 0.2 * ~MARK], np.float32)

    def unexplained_map(self, bases, photo):
        return LEFT[photo] * ~MARK


@pytest.fixture
def found():
    H = np.repeat([[0.02], [0.8], [0.18]], PHOTOS, axis=1)
    ranking = ((RankedSegment(0, 1, MARK),), (), (RankedSegment(3, 1, MARK),))
    digests = tuple(f"{photo * 7 % PHOTOS:02}" for photo in range(PHOTOS))
    bases = FittedBases(DiscoverySettings(), np.eye(3), H, {})
    return Discovery(None, None, "", digests, bases, ranking)


def test_a_small_thing_is_counted_wherever_it_is_and_a_catch_all_is_a_mixture(found):
    mark, rest, hidden = surveying.survey(Painter(), found, np.arange(PHOTOS), Progress())
    assert (mark.extent, mark.size, mark.fit) == ("60 of 60 photos", MARK.mean(), pytest.approx(1))
    assert rest.fit == pytest.approx(0.8 * (1 - LEFT.mean())) and rest.is_mixture
    assert not mark.is_mixture and not hidden.is_mixture
    assert hidden.extent == "1 of 60 photos"  # never fewer than its montage shows
    fits = 0.8 * (1 - LEFT)
    assert rest.typical[0].score == pytest.approx(np.median(fits), abs=0.06)
    assert rest.weak[0].score == pytest.approx(np.quantile(fits, 0.1), abs=0.02)
    assert all((each.mask == ~MARK).all() for each in rest.typical + rest.weak)


def test_kinds_have_weak_members_but_are_not_called_mixtures(found):
    kinds = replace(found, inside=Inside(found, 0, "kinds"))
    _, rest, _ = surveying.survey(Painter(), kinds, np.arange(PHOTOS), Progress())
    assert rest.weak and rest.fit is None and not rest.is_mixture


def test_a_count_from_a_sample_says_so(found, monkeypatch):
    monkeypatch.setattr(surveying, "MOST_SURVEYED", 7)
    mark, *_ = surveying.survey(Painter(), found, np.arange(PHOTOS), Progress())
    assert mark.extent == "about 60 of 60 photos" and len(mark.typical + mark.weak) == 7


def test_a_photos_shares_leave_room_for_what_is_unexplained(found):
    shares = surveying.photo_shares(Painter(), found, PHOTOS - 1)
    rest = 1 - MARK.mean()
    assert shares.bases == pytest.approx([MARK.mean(), 0.08 * rest, 0.02 * rest], abs=1e-6)
    assert shares.bases.sum() + shares.unexplained == pytest.approx(1)


def test_copies_are_shown_once_and_still_ranked(tmp_path):
    folder = synthetic_folder(tmp_path / "photos", 12)
    for number, file in enumerate(sorted(folder.rglob("*.jpg"))):
        shutil.copyfile(file, file.with_name(f"{file.stem}-copy.jpg"))
        if number % 2:
            with Image.open(file) as picture:
                picture.save(file.with_name(f"{file.stem}-again.jpg"), quality=60)
    bases = nmfexplorer.discover(folder, rank=4, terms=60)

    def originals(segments):
        return [each.path.replace("-copy", "").replace("-again", "") for each in segments]

    assert len(set(originals(bases.segments(1)))) < len(bases.segments(1))
    for number in range(1, 5):
        members, best = bases.members(number), bases._members[number - 1].best
        for shown in (members["typical"] + members["weak"], bases._segments(best)):
            assert len(set(originals(shown))) == len(shown) > 0
        assert members["found_in"] >= len(bases.segments(number))


def test_python_says_which_bases_a_step_of_steering_cost(scenes):
    photos = nmfexplorer.open_collection(scenes[0].file.parents[1])
    before = nmfexplorer.discover(photos, rank=3, terms=60).rename(3, "third")
    assert before.merge(1, 2).displaced.keys() <= {3}
    photos.undo()
    after = before.split(1)
    gone = [n for n, card in enumerate(before.card_numbers, 1) if card not in after.card_numbers]
    assert gone and after.displaced == {number: before.names[number - 1] for number in gone}


def test_a_networks_bases_paint_as_their_maps_do_and_fit_better_at_a_higher_rank(
    scenes, monkeypatch
):
    colour_models.install(monkeypatch).here.add("dinov2")
    finder, fits = Discoverer(indexed(scenes, "dinov2", 40)), []
    for rank in (1, 8):
        bases = finder.fit(chosen(rank=rank), Progress())
        painters, fit = finder.region_painting(bases, 0)
        assert (painters == finder.basis_labels(bases, 0)).all()
        fits.append(fit.mean())
    assert 0 < fits[0] + 0.1 < fits[1] <= 1


def test_each_of_many_parts_that_every_photo_has_is_found_in_all_of_them(found):
    bases = replace(found.bases, W=np.eye(25), H=np.ones((25, PHOTOS)), picture_shape=(5, 5, 1))
    parts = replace(found, bases=bases, ranking=((),) * 25)
    first, *_ = surveying.survey(Painter(), parts, np.arange(PHOTOS), Progress())
    assert (first.photos, first.size, first.is_mixture) == (PHOTOS, pytest.approx(0.04), False)
