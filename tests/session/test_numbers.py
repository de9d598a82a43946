"""The number on a card means one basis: through steering, in commands, and in exported files."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.file import save_new
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.session import Session
from tests.session.test_steering import BLUE, GREEN, GREY, RED, colours, reopened, settle, steerer
from tests.support import text_space
from tests.support.cli import run, run_json
from tests.support.projects import rewrite


@pytest.fixture
def session(tmp_path, monkeypatch):
    text_space.install(monkeypatch)
    session = Session.open(text_space.painted_folder(tmp_path / "bands"), Progress())
    session.set_options({"features": "paint", "rank": 5, "discovery": "nmf"}, "discovery")
    return session


def cards(session):
    return dict(zip(settle(session).numbers, colours(session), strict=True))


def row(session, colour):
    return colours(session).index({colour})


def test_numbers_last_through_steering_undo_sliders_and_reopening(session, tmp_path):
    first = cards(session)
    assert list(first) == [1, 2, 3, 4, 5]
    session.steer(steerer(session).merge([row(session, RED), row(session, GREEN)]))
    merged = cards(session)
    assert all(merged[n] == shown for n, shown in first.items() if not shown & {RED, GREEN})
    session.undo()
    assert cards(session) == first
    session.change("rank", 2)
    settle(session)
    session = reopened(session, tmp_path / "work.nmfx")
    session.change("discovery.rank", 5)
    assert cards(session) == first


def test_the_parts_of_a_merge_get_their_numbers_and_name_back(session):
    first, grey = cards(session), settle(session).identities[row(session, GREY)]
    session.name_basis(grey, "cloud")
    session.steer(steerer(session).merge([row(session, BLUE), row(session, GREY)]))
    session.steer(steerer(session).split(settle(session).identities.index(grey), Progress()))
    assert cards(session) == first and session.edits.names == {grey: "cloud"}


def test_commands_take_and_give_card_numbers_and_python_gives_both(session, tmp_path):
    settle(session)
    session.steer(steerer(session).merge([3, 4]))
    tracker, project, out = settle(session), tmp_path / "work.nmfx", tmp_path / "out"
    save_project(session, project, Progress())
    basis, number = next((b, n) for b, n in enumerate(tracker.numbers) if n != b + 1)
    options = "--out", out, "--label-maps", "--outlines", "coco"
    told = run_json("discover", project, *options, "--bases", number)
    assert tuple(each["basis"] for each in told["bases"]) == tracker.numbers
    assert sorted(int(each.stem[6:]) for each in out.glob("basis-*")) == sorted(tracker.numbers)
    (category,) = json.loads((out / "outlines.json").read_text())["categories"]
    segments = json.loads((out / "segments.json").read_text())
    assert category["bases"] == [number] == [segments["categories"][basis]["id"]]
    assert {each["category_id"] for each in segments["annotations"]} <= set(tracker.numbers)
    gone = min(set(range(1, 9)) - set(tracker.numbers))
    assert f"There is no basis {gone}" in run("discover", project, *options, "--bases", gone).err

    photos = nmfexplorer.open_collection(project)
    bases = nmfexplorer.discover(photos)
    assert tuple(bases.card_numbers) == tracker.numbers
    for path in photos.paths:
        written = np.array(Image.open(out / f"maps/{path}.png"))
        assert np.array_equal(written, np.array([0, *bases.card_numbers])[bases.label_map(path)])
    photos.export("montages", tmp_path / "python")
    assert sorted(int(each.stem[6:]) for each in tmp_path.glob("python/*")) == [1, 2, 3, 4, 5]


def test_two_windows_that_mean_different_bases_by_one_number_keep_both(session, tmp_path):
    save_project(session, project := tmp_path / "work.nmfx", Progress())
    ours, theirs = Session.open(project, Progress()), Session.open(project, Progress())
    ours.name_basis(identity := settle(ours).identities[row(ours, RED)], "tomato")
    tracker = settle(theirs)
    swapped = list(tracker.identities)
    green = row(theirs, GREEN)
    swapped[swapped.index(identity)], swapped[green] = swapped[green], identity
    theirs.keep_bases(replace(tracker, identities=tuple(swapped)))
    theirs.steer(steerer(theirs).pin([green]))
    assert theirs.edits.marked == {identity}
    for each in (theirs, ours):
        save_project(each, project, Progress())
    assert cards(ours)[identity + 1] == {RED} and ours.edits.names == {identity: "tomato"}
    assert [cards(ours)[each.identity + 1] for each in ours.edits.steering] == [{GREEN}]


def test_a_project_of_release_2_opens_with_the_numbers_that_its_cards_had(tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[1] / "project/version-2.nmfx", tmp_path))
    identities = [310, 7, 95, 12]

    def change(member, **keys):
        rewrite(path, member, lambda content: json.dumps(json.loads(content) | keys))

    change("bases/index.json", identities=identities, places=sorted(identities))
    change("traces/index.json", identities=identities)
    change("project.json", names={95: "third", 400: "gone"}, hidden=[310], anchors={})
    project, _ = read_project(path)
    for each in (project, read_project(save_new(project, tmp_path / "new.nmfx"))[0]):
        assert each.tracker.numbers == (1, 2, 3, 4) and each.tracker.order == [1, 3, 2, 0]
        assert (each.edits.names, each.edits.hidden) == ({2: "third", 4: "gone"}, {0})
