"""Whether names stay on their things, and what seeding gains, on a collection with outlines.

    python -m tests.benchmarks.steering FOLDER [FEATURES]

Every basis is named. One that overlaps a class well stands for that class, and its name has gone
to a stranger if it lands on a basis that clearly shows another.
"""

import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.session import Session

STEPS = 20
MOVES = {
    "rank": [5, 10, 20, 28, 45, 60],
    "sparseness": [None, None, 0.6, 0.9, 1],
    "sparseness_h": [None, None, 0.5, 0.9],
}
CLEAR, OTHER = 0.3, 0.6  # the ρ at which a basis stands for a class; a share of a basis's best ρ


def settle(session):
    session.keep_bases(session.results.bases.tracked()(Progress()))
    return session.project.tracker


def overlaps(session):
    """For each basis, class → ρ."""
    found = session.results.bases.overlaps(settle(session).discovery)(Progress())
    return [dict(zip(found.classes, column, strict=True)) for column in found.rho.T]


def name_all(session, named=True):
    """Returns identity → class, for the bases that stand for one."""
    things = {}
    for identity, rho in zip(settle(session).identities, overlaps(session), strict=True):
        if named:
            session.name_basis(identity, f"name {identity}")
        if max(rho.values()) >= CLEAR:
            things[identity] = max(rho, key=rho.get)
    return things


def fates(session, things):
    shown = dict(zip(settle(session).identities, overlaps(session), strict=True))

    def fate(identity, thing):
        if identity not in shown:
            return "absent"
        rho = shown[identity]
        return "kept" if rho.get(thing, 0) >= OTHER * max(rho.values()) else "on a stranger"

    return Counter(fate(*each) for each in things.items())


def walk(session, named):
    """Follow names over the sliders, or if not `named`, the numbers of unnamed bases."""
    start, things = session.project.settings, name_all(session, named)
    before, random, total = settle(session).identities, np.random.default_rng(0), Counter()
    for _ in range(STEPS):
        slider = list(MOVES)[random.integers(len(MOVES))]
        value = MOVES[slider][random.integers(len(MOVES[slider]))]
        session.set_options({slider: value}, "discovery")
        total += fates(session, things)
    session.set_settings(start)
    back = sum(np.equal(before, settle(session).identities))
    what = "names" if named else "numbers"
    print(
        f"Walk of {STEPS} steps: {dict(total)}. Back at its start: {back} of {len(before)} {what}"
    )


def growth(folder, options):
    with tempfile.TemporaryDirectory() as scratch:
        copy, project = shutil.copytree(folder, Path(scratch, "photos")), Path(scratch, "work.nmfx")
        for each in (copy, *copy.rglob("*")):
            each.chmod(0o700)
        later = [photo.file for photo in Session.open(copy, Progress()).photos[::3]]
        for number, file in enumerate(later):
            file.rename(Path(scratch, str(number)))
        session = Session.open(copy, Progress())
        session.set_options(options, "discovery")
        things = name_all(session)
        save_project(session, project, Progress())
        for number, file in enumerate(later):
            Path(scratch, str(number)).rename(file)
        session = Session.open(project, Progress())
        print(f"Reopened with {len(later)} more photos: {dict(fates(session, things))}")
        session = Session(*session.carried_over(session.reread(refit=True)(Progress())))
        print(f"Refitted, with new terms: {dict(fates(session, things))}")


def seeds(session):
    """Some classes, each seeded at a low rank from its name alone."""
    session.set_options({"rank": 12}, "discovery")
    free = overlaps(session)
    best = {thing: max(rho[thing] for rho in free) for thing in free[0]}
    keywords = {word for photo in session.photos for word in photo.keywords}
    keyword_edits.rename_keywords(session, dict.fromkeys(keywords, ()))  # they would tell where
    for thing in ("car", "water", "chair", "road", "face", "body", "boat"):
        step = session.results.bases.steerer(settle(session)).seed_word(thing, Progress())
        session.steer(step)
        rho = overlaps(session)[settle(session).identities.index(step.added[0].identity)]
        print(f"Seeding {thing} at r = 12: ρ {best.get(thing, 0):.2f} → {rho.get(thing, 0):.2f}")
        session.undo()


def pins(session):
    """Every other basis of a low rank is pinned, and must hold its own among many free ones."""
    session.set_options({"rank": 12}, "discovery")
    tracker = settle(session)
    pinned = list(zip(tracker.identities, overlaps(session), strict=True))[::2]
    session.steer(session.results.bases.steerer(tracker).pin(range(0, 12, 2)))
    session.set_options({"rank": 60}, "discovery")
    shown = dict(zip(settle(session).identities, overlaps(session), strict=True))
    for identity, rho in pinned:
        thing = max(rho, key=rho.get)
        print(f"Pinned {thing}, r = 12 → 60: ρ {rho[thing]:.2f} → {shown[identity][thing]:.2f}")
    session.undo()


def main(folder, features="dinov2+siglip2"):
    options = {"features": features, "rank": 35}
    session = Session.open(Path(folder), Progress())
    session.set_options(options, "discovery")
    walk(session, named=False)
    walk(session, named=True)
    pins(session)
    seeds(session)
    growth(folder, options)
    print(f"{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
