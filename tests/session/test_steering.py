"""Steering and names, through the session, on photos of two bands of plain colour."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.discovery.steering import steps
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.session import Session
from tests.support import colour_models, text_space
from tests.support.cli import run_json
from tests.support.collections import synthetic_folder

BLUE, GREY, GREEN, RED = (70, 130, 240), (190, 190, 190), (40, 170, 40), (220, 30, 30)


def settle(session):
    session.keep_bases(session.results.bases.tracked()(Progress()))
    return session.project.tracker


def steerer(session):
    return session.results.bases.steerer(settle(session))


def colours(session):
    """For each basis, the colours of its best segments."""

    def colour(segment):
        pixels = np.array(Image.open(session.photos[segment.photo].file))
        return tuple(np.median(pixels[segment.mask_at(pixels.shape[:2])], axis=0).astype(int))

    ranking = settle(session).discovery.ranking
    return [{colour(s) for s in ranked if s.score > ranked[0].score / 2} for ranked in ranking]


def basis_named(session, name):
    names = settle(session).names(session.edits.names)
    return names.index(name) if name in names else None


def reopened(session, path, refit=False):
    save_project(session, path, Progress())
    session = Session.open(path, Progress())
    return Session(*session.carried_over(session.reread(refit=refit)(Progress())))


@pytest.fixture
def bands(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    session = Session.open(text_space.painted_folder(tmp_path / "bands"), Progress())
    session.set_options({"features": "paint", "rank": 5, "discovery": "nmf"}, "discovery")
    tracker = settle(session)
    for name, colour in {"blue": BLUE, "grey": GREY, "green": GREEN}.items():
        session.name_basis(tracker.identities[colours(session).index({colour})], name)
    return session


def test_a_merge_makes_one_basis_of_both_and_undo_parts_them(bands):
    before = settle(bands)
    bands.steer(steerer(bands).merge([basis_named(bands, "blue"), basis_named(bands, "grey")]))
    merged = settle(bands).discovery.bases.W[:, basis_named(bands, "blue")]
    assert np.sort(merged)[-2:] == pytest.approx(0.5**0.5, abs=0.02)
    assert sorted(bands.edits.names.values()) == ["blue", "green"]
    bands.undo()
    assert settle(bands).discovery is before.discovery
    assert colours(bands)[basis_named(bands, "grey")] == {GREY}
    assert colours(bands)[basis_named(bands, "blue")] == {BLUE}


def test_splitting_a_merged_basis_gives_its_parts_back(bands):
    bands.steer(steerer(bands).merge([basis_named(bands, "blue"), basis_named(bands, "grey")]))
    bands.steer(steerer(bands).split(basis_named(bands, "blue"), Progress()))
    assert colours(bands)[basis_named(bands, "blue")] == {BLUE} and {GREY} in colours(bands)


def test_a_split_parts_what_a_low_rank_had_mixed(bands):
    bands.change("rank", 3)
    W = settle(bands).discovery.bases.W
    mixed = int(W.max(axis=0).argmin())
    step = steerer(bands).split(mixed, Progress())
    bands.steer(step)
    tracker = settle(bands)
    halves = tracker.discovery.bases.W[
        :, [tracker.identities.index(e.identity) for e in step.added]
    ]
    assert set(halves.argmax(axis=0)) == set(np.argsort(W[:, mixed])[-2:])
    assert tracker.discovery.bases.rank == 3 and all(e.parts[0].examples for e in step.added)


def test_a_pin_outlasts_sliders_other_terms_and_reopening(bands, tmp_path):
    column = settle(bands).discovery.bases.W[:, basis_named(bands, "green")]
    bands.steer(steerer(bands).pin([basis_named(bands, "green")]))
    bands.set_options({"rank": 2, "discovery": "nmfsc", "sparseness": 0.1}, "discovery")
    assert np.array_equal(settle(bands).discovery.bases.W[:, basis_named(bands, "green")], column)
    back = reopened(bands, tmp_path / "work.nmfx")
    assert back.results.bases.discovery()(Progress()) is back.project.tracker.discovery
    back.set_options({"features": "colour-texture", "terms": 20, "discovery": "nmf"}, "discovery")
    assert colours(back)[basis_named(back, "green")] == {GREEN}
    back.steer(steps.release([each.identity for each in back.edits.steering]))
    assert not settle(back).discovery.steered


def test_pinning_a_saved_basis_does_not_refit(bands, tmp_path):
    back = reopened(bands, tmp_path / "work.nmfx")
    before = settle(back).discovery.bases
    back.steer(steerer(back).pin([1, 3]))
    assert settle(back).discovery.bases is before
    assert sorted(settle(back).discovery.steered.values()) == [1, 3]


def test_seeds_from_a_region_a_word_and_a_keyword(bands):
    bands.change("rank", 3)
    tops = [Image.open(photo.file).getpixel((0, 0)) for photo in bands.photos]
    step = steerer(bands).seed_region(
        tops.index(RED), steps.region_mask((0, 0, 1, 0.4)), Progress()
    )
    bands.steer(step)
    assert colours(bands)[settle(bands).identities.index(step.added[0].identity)] == {RED}
    with pytest.raises(InputError, match="already held"):
        steerer(bands).seed_word("tomato", Progress())
    bands.steer(steerer(bands).seed_word("<b>lawn</b>", Progress()))
    assert colours(bands)[basis_named(bands, "<b>lawn</b>")] == {GREEN}
    bands.set_options({"features": "colour-texture", "terms": 20}, "discovery")
    with pytest.raises(InputError, match="No photo has the keyword “cloud”"):
        steerer(bands).seed_word("cloud", Progress())
    bands.tag([photo for photo, top in enumerate(tops) if top == GREY], ["cloud"])
    bands.steer(steerer(bands).seed_word("Cloud", Progress()))
    assert colours(bands)[basis_named(bands, "Cloud")] == {GREY}


def test_python_steers_and_a_command_uses_what_it_saved(bands, tmp_path):
    photos = nmfexplorer.open_collection(tmp_path / "bands")
    first = nmfexplorer.discover(photos, features="paint", method="nmf", rank=5)
    with pytest.raises(InputError, match="Choose one by its number"):
        first.split("sky")
    merged = first.merge("sky")
    ((number, kind),) = merged.steered.items()
    bases = merged.rename(number, "heaven").pin("tomato")
    assert kind == "merged" and sorted(bases.steered.values()) == ["merged", "pinned"]
    with pytest.raises(InputError, match="before a later step"):
        first.pin(1)
    with pytest.raises(InputError, match="fractions"):
        bases.seed(photos.paths[0], (0, 0, 64, 40))
    photos.save(tmp_path / "work.nmfx")
    told = run_json("discover", tmp_path / "work.nmfx", "--rank", 2, "--out", tmp_path / "out")
    assert {(b["name"], b["steered"]) for b in told["bases"]} == {
        ("heaven", "merged"),
        ("", "pinned"),
    }

    assert bases.export_label_maps(tmp_path / "maps") == 20
    written = np.array(Image.open(tmp_path / f"maps/{photos.paths[3]}.png"))
    assert np.array_equal(written, bases.label_map(photos.paths[3]))
    assert bases.export_outlines(tmp_path / "set", "yolo", ["tomato"]) == 8
    assert np.array_equal(bases.release().W, first.W)
    photos.undo()
    assert nmfexplorer.discover(photos).steered == bases.steered


def test_a_matrix_without_positions_is_steered_by_its_terms(tmp_path):
    folder = text_space.painted_folder(tmp_path / "bands")
    paths = sorted(file.name for file in folder.iterdir())
    np.savez(
        folder / "terms.npz", V=np.eye(4).repeat(5, axis=1) * [[9], [7], [5], [1]], paths=paths
    )
    photos = nmfexplorer.open_collection(folder)
    photos.tag(paths[15:], "rare")
    bases = nmfexplorer.discover(photos, method="nmf", rank=2).seed("rare")
    reweighted = nmfexplorer.discover(photos, weighting="none")
    for each in (bases, reweighted):
        assert each.W[:, each.names.index("rare")] == pytest.approx([0, 0, 0, 1])
    with pytest.raises(InputError, match="all of one kind"):
        bases.split("rare")
    for refused in (
        lambda: bases.seed(paths[0], (0, 0, 1, 1)),
        lambda: bases.export_outlines(tmp_path),
    ):
        with pytest.raises(InputError, match="your own matrix"):
            refused()


def test_steering_and_names_follow_photos_that_are_saved_again(bands, tmp_path):
    bands.steer(steerer(bands).pin([basis_named(bands, "green")]))
    back = reopened(bands, tmp_path / "work.nmfx")
    for photo in bands.photos:
        Image.open(photo.file).copy().save(photo.file, compress_level=0)
    back = reopened(back, tmp_path / "work.nmfx", refit=True)
    assert {photo.digest for photo in back.photos}.isdisjoint(p.digest for p in bands.photos)
    back.set_options({"features": "colour-texture", "terms": 20}, "discovery")
    assert [colours(back)[basis_named(back, n)] for n in ("green", "blue")] == [{GREEN}, {BLUE}]


def test_a_seed_in_a_saved_fit_is_carried_to_the_terms_of_the_next(bands):
    tracker = settle(bands)
    older = replace(tracker, discovery=replace(tracker.discovery, space="other terms"))
    bands.steer(bands.results.bases.steerer(older).seed_word("tomato", Progress()))
    assert colours(bands)[basis_named(bands, "tomato")] == {RED}


def test_a_name_goes_absent_rather_than_to_a_mixture(bands):
    bands.change("rank", 1)
    assert not any(settle(bands).names(bands.edits.names))


def test_names_follow_their_things_through_added_photos_and_a_refit(bands, tmp_path):
    for number, colour in enumerate([RED, RED, GREY, BLUE, (0, 0, 0)]):
        Image.new("RGB", (128, 96 + number), colour).save(tmp_path / f"bands/0-{number}.png")
    bands.set_options({"features": "colour-texture", "terms": 20, "rank": 6}, "discovery")
    back = reopened(bands, tmp_path / "work.nmfx", refit=True)
    assert len(settle(back).discovery.digests) == 25
    for name, colour in {"blue": BLUE, "grey": GREY, "green": GREEN}.items():
        assert colours(back)[basis_named(back, name)] == {colour}


@pytest.fixture
def _networks(monkeypatch):
    colour_models.install(monkeypatch).here.update(["dinov2", "siglip2"])
    monkeypatch.setattr("nmfexplorer.discovery.regions.region_set._DOCUMENTS", 1500)


@pytest.mark.usefixtures("_networks")
def test_steering_over_region_terms_outlasts_new_terms_and_reopening(tmp_path):
    folder = text_space.painted_folder(tmp_path / "bands")
    session = Session.open(folder, Progress())
    session.set_options({"features": "dinov2+siglip2", "rank": 6}, "discovery")
    photo = [Image.open(each.file).getpixel((0, 0)) for each in session.photos].index(RED)
    step = steerer(session).seed_region(photo, steps.region_mask((0, 0, 1, 0.4)), Progress())
    session.steer(replace(step, name="red"))
    session.steer(steerer(session).seed_word("green", Progress()))
    before = settle(session).discovery
    Image.new("RGB", (128, 97), BLUE).save(folder / "new.png")
    back = reopened(session, tmp_path / "work.nmfx")
    back.change("discovery.rank", 7)
    assert before.bases.region_terms and settle(back).discovery.space != before.space
    assert [colours(back)[basis_named(back, n)] for n in ("red", "green")] == [{RED}, {GREEN}]


@pytest.mark.usefixtures("_networks")
@pytest.mark.parametrize(("seed", "features"), [(0, "colour-texture"), (1, "dinov2+siglip2")])
def test_a_walk_over_the_sliders_finds_every_name_where_it_was(tmp_path, seed, features):
    session = Session.open(synthetic_folder(tmp_path / "scenes"), Progress())
    session.set_options({"features": features, "terms": 80, "rank": 10}, "discovery")
    start, first = session.project.settings, settle(session)
    for basis, identity in enumerate(first.identities):
        session.name_basis(identity, f"name {basis}")
    random = np.random.default_rng(seed)
    moves = {"rank": range(1, 21), "sparseness": [None, None, 0.3, 0.9, 1]}
    moves["sparseness_h"] = moves["sparseness"]
    for step in range(16):
        slider = list(moves)[random.integers(3)]
        session.set_options(
            {slider: moves[slider][random.integers(len(moves[slider]))]}, "discovery"
        )
        tracker = settle(session)
        if unnamed := set(tracker.identities).difference(session.edits.names):
            session.name_basis(min(unnamed), f"rival {step}")
        if step == 8:
            session = reopened(session, tmp_path / "work.nmfx")
    session.set_settings(start)
    assert settle(session).names(session.edits.names) == [f"name {basis}" for basis in range(10)]
